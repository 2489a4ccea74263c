"""The crawls that a DAG runs, as the API server can tell: it has the DAG's stored form, and runs no DAG file."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from airflow.models.serialized_dag import SerializedDagModel

from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.orchestration.catalogue import FOLDER_VARIABLE, Broken, read_catalogue

_REMEMBERED_FOR = 10  # seconds; an open dashboard asks every two
_ADVICE = f"The API server must be able to read the crawl files. Name their folder in {FOLDER_VARIABLE} there."


def crawls_of(dag_id: str) -> dict[str, Settings]:
    """By name; none for any other DAG. Raises CrawlError if their files are out of reach or broken."""
    return _crawls_of(dag_id, int(time.monotonic() / _REMEMBERED_FOR))


@lru_cache(maxsize=64)
def _crawls_of(dag_id: str, _period: int) -> dict[str, Settings]:
    dag: Any = SerializedDagModel.get_dag(dag_id)
    tasks = dag.tasks if dag else []
    if any(task.task_type == "BrokenCrawlOperator" for task in tasks):
        raise CrawlError(dag.description)
    # A round updates its crawl's asset, which has the name of that crawl's own DAG.
    assets = {outlet.name for task in tasks if task.task_type == "MergeOperator" for outlet in task.outlets}
    if not assets:
        return {}
    folder = _folder(dag)
    try:
        entries = read_catalogue(folder)
    except OSError as error:
        raise CrawlError(f"{error}. {_ADVICE}") from error
    crawls = {}
    for entry in (entry for entry in entries if entry.dag_id in assets):
        if isinstance(entry.crawl, Broken):
            raise CrawlError(entry.crawl.problem)
        crawls[entry.crawl.name] = entry.crawl
    if not crawls:
        raise CrawlError(f"No file in {folder} describes the crawl of the DAG {dag_id}. {_ADVICE}")
    return crawls


def _folder(dag: Any) -> Path:
    if named := os.environ.get(FOLDER_VARIABLE):
        return Path(named)
    if described := re.search(r"the crawl in `(.+?)`", dag.doc_md or ""):
        return Path(described[1]).parent
    candidates = [folder / "include" / "crawls" for folder in Path(dag.fileloc).parents]
    return next(filter(Path.is_dir, candidates), candidates[:2][-1])
