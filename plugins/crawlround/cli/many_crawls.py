"""`status FOLDER`."""

import json
from dataclasses import asdict
from pathlib import Path

from crawlround.cli.terminal import counted, show
from crawlround.config.loading import crawl_files, load
from crawlround.config.model import Settings
from crawlround.errors import CrawlError, UsageError
from crawlround.reports.many_crawls import CrawlRow, read_crawls, worst_first
from crawlround.reports.status import iso_time

_HEADINGS = ("crawl", "last run (UTC)", "pages", "changes in 24 h", "needs attention")


def show_folder(folder: Path, as_json: bool) -> None:
    crawls = {file.name: _load(file) for file in crawl_files(folder)}
    if not crawls:
        raise UsageError(f"The folder {folder} has no crawl file. Their names end in .yaml or .yml.")
    rows = worst_first(read_crawls(crawls))
    if as_json:
        for row in rows:
            name = getattr(crawls[row.name], "name", None)
            facts = asdict(row) | {"file": row.name, "name": name, "last_run_at": iso_time(row.last_run_at)}
            show(json.dumps({key: value for key, value in facts.items() if key != "run_failed"}))
        return
    table = [_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        show("  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip())


def _load(file: Path) -> Settings | CrawlError:
    try:
        return load(file)
    except CrawlError as error:
        return error


def _cells(row: CrawlRow) -> tuple[str, ...]:
    if row.problem:
        return row.name, "-", "-", "-", " ".join(row.problem.split())
    troubles = [f"{row.held:,} held"] if row.held else []
    troubles += [counted(row.failing_hosts, "failing host")] if row.failing_hosts else []
    troubles += [f"sink {sink} failed" for sink in row.failed_sinks]
    troubles += [f"sink {sink} lags" for sink in row.lagging_sinks]
    changes = ", ".join(f"{count:,} {op}" for op, count in sorted(row.changes.items()))
    last_run = (iso_time(row.last_run_at) or "never")[:16].replace("T", " ")
    return row.name, last_run, f"{row.documents:,}", changes or "none", ", ".join(troubles)
