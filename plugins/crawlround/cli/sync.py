"""`sync`."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
    with telling("crawlround.sinks"):
        for synced in crawl._sync(sink):
            report(str(synced))


@contextmanager
def telling(package: str) -> Iterator[None]:
    """Shows what a package logs."""
    logger, handler = logging.getLogger(package), _Teller()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())
