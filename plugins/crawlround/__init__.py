"""A polite, distributed web crawler that runs as Apache Airflow DAGs.

The public Python names are those in `__all__` and those of `crawlround.orchestration`. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawlround.api import Crawl, open
    from crawlround.errors import CrawlError, UsageError
    from crawlround.frontier.strategies import Strategy
    from crawlround.sinks.base import Sink

__all__ = ["Crawl", "CrawlError", "Sink", "Strategy", "UsageError", "open"]

# Imported when first asked for, because every task and every parse of the DAG file imports this package.
_HOMES = {
    "Crawl": "api",
    "CrawlError": "errors",
    "Sink": "sinks.base",
    "Strategy": "frontier.strategies",
    "UsageError": "errors",
    "open": "api",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"crawlround.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'crawlround' has no attribute {name!r}")
