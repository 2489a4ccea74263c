"""A row for each of many crawls, the worst first."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from crawlround.config.model import Settings
from crawlround.config.values import DAY
from crawlround.errors import CrawlError
from crawlround.reports.sink_lag import read_receipt
from crawlround.reports.summary import read_summary
from crawlround.store.commits import Store

_READERS = 16  # a remote store's time goes on round trips


@dataclass
class CrawlRow:
    name: str
    problem: str | None = None  # why its crawl file or its store cannot be read
    run_failed: bool = False  # only Airflow knows
    last_run_at: float | None = None  # the last commit of a run
    documents: int = 0
    changes: dict[str, int] = field(default_factory=dict)  # in the last 24 hours, by op
    held: int = 0
    failing_hosts: int | None = None
    failed_sinks: list[str] = field(default_factory=list)
    lagging_sinks: list[str] = field(default_factory=list)

    @property
    def urgency(self) -> tuple[int, ...]:
        sinks = len(self.failed_sinks), len(self.lagging_sinks)
        return bool(self.problem), self.run_failed, self.held, sinks[0], self.failing_hosts or 0, sinks[1]


def read_crawls(
    crawls: Mapping[str, Settings | CrawlError], open_store: Callable[[Settings], Store] = Store.of
) -> list[CrawlRow]:
    """In the order of `crawls`, whose keys become the rows' names. A crawl that cannot be read is one bad row."""

    def read(name: str) -> CrawlRow:
        crawl = crawls[name]
        if isinstance(crawl, CrawlError):
            return CrawlRow(name, str(crawl))
        try:
            return _row(name, crawl, open_store(crawl))
        except (CrawlError, OSError, ValueError) as error:
            return CrawlRow(name, f"The store cannot be read: {error}")

    with ThreadPoolExecutor(_READERS) as pool:
        return list(pool.map(read, crawls))


def worst_first(rows: list[CrawlRow]) -> list[CrawlRow]:
    return sorted(sorted(rows, key=lambda row: row.name), key=lambda row: row.urgency, reverse=True)


def _row(name: str, settings: Settings, store: Store) -> CrawlRow:
    summary = read_summary(store)
    receipts = {sink: read_receipt(store, sink) for sink in settings.sinks}
    failed = [sink for sink, receipt in receipts.items() if receipt.get("error")]
    behind = [sink for sink, receipt in receipts.items() if receipt.get("commit", 0) < summary.last_change]
    return CrawlRow(
        name,
        last_run_at=summary.last_run.ended_at if summary.last_run else None,
        documents=summary.documents,
        changes=summary.changes_since(time.time() - DAY),
        held=summary.held,
        failing_hosts=summary.failing_hosts,
        failed_sinks=failed,
        lagging_sinks=[sink for sink in behind if sink not in failed],
    )
