"""The crawls that a DAG runs, for the API server. It has the DAG's stored form, and may have no checkout."""

import time
from functools import lru_cache
from typing import Any

from airflow.models.serialized_dag import SerializedDagModel

from crawlround.config.model import Settings
from crawlround.errors import CrawlError

_REMEMBERED_FOR = 10  # seconds; an open dashboard asks every two


def crawls_of(dag_id: str) -> dict[str, Settings]:
    """By name; none for any other DAG. Raises CrawlError if a crawl file is broken."""
    return _crawls_of(dag_id, int(time.monotonic() / _REMEMBERED_FOR))


@lru_cache(maxsize=64)
def _crawls_of(dag_id: str, _period: int) -> dict[str, Settings]:
    dag: Any = SerializedDagModel.get_dag(dag_id)
    tasks = dag.tasks if dag else []
    if any(task.task_type == "BrokenCrawlOperator" for task in tasks):
        raise CrawlError(dag.description)
    try:
        crawls = [Settings.model_validate_json(task.doc_json) for task in tasks if task.task_type == "MergeOperator"]
    except ValueError:
        raise CrawlError(
            f"The DAG {dag_id} was parsed by another version of crawlround than the API server's. "
            "Install the same one for both, and wait for the next parse."
        ) from None
    return {crawl.name: crawl for crawl in sorted(crawls, key=lambda crawl: crawl.name)}
