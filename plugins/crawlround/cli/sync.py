"""`sync`."""

import logging
from argparse import Namespace
from collections.abc import Callable

from crawlround import api
from crawlround.cli.terminal import show, tell
from crawlround.errors import UsageError


def sync(arguments: Namespace) -> None:
    crawl = api.open(arguments.crawl)
    if not crawl._settings.sinks:
        raise UsageError(f"{arguments.crawl} has no `sinks`, so there is nothing to sync.")
    sync_sinks(crawl, arguments.sink, show)


def sync_sinks(crawl: api.Crawl, sink: str | None, report: Callable[[str], None]) -> None:
    """Reports each sink as it is done, and meanwhile shows what is logged."""
    logger, handler = logging.getLogger("crawlround.sinks"), _Teller()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        for synced in crawl._sync(sink):
            report(str(synced))
    finally:
        logger.removeHandler(handler)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())
