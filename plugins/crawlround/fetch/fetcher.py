"""One fetch task: a list of URLs in, segments of outcomes and WARC records out."""

import asyncio
import sqlite3
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from crawlround.fetch import clock
from crawlround.fetch.early_end import EarlyEnd
from crawlround.fetch.http.client import Client
from crawlround.fetch.model import FetchJob, Item
from crawlround.fetch.queues import FetchContext
from crawlround.fetch.segments import Segments
from crawlround.fetch.sites import SiteVisit
from crawlround.fetch.spool import Spool
from crawlround.web.urls import host_of

TICK = 0.5
BLOCK_POLL = 3.0
OPEN_HOSTS = 10_000  # each holds its robots.txt, its cookies and a few items


def fetch(items: Iterable[Item], job: FetchJob, done: Iterable[str] = ()) -> None:
    """Gives every item that is not `done` one outcome, through `job.publish`, unless it is stopped or ends early."""
    job.spool.mkdir(parents=True, exist_ok=True)
    queue_of = host_of if job.archive_date is None else lambda url: "archive"
    try:
        with (
            tempfile.TemporaryDirectory(dir=job.spool, prefix="scratch-") as scratch,
            closing(Spool(Path(scratch, "list.sqlite"), items, done, queue_of)) as spool,
        ):
            asyncio.run(_run(job, spool, Path(scratch)))
    except sqlite3.OperationalError as error:  # such as a full disk
        raise OSError(f"The fetch list could not be kept in {job.spool}: {error}") from error


async def _run(job: FetchJob, spool: Spool, scratch: Path) -> None:
    client = Client(job, scratch)
    context = FetchContext(job, spool, client, Segments(job, client), EarlyEnd(job.next_round))
    try:
        try:
            await _supervise(context)
        except asyncio.CancelledError:  # Ctrl-C
            context.segments.cut()
            raise
        context.segments.cut()
        job.progress(context.segments.settled)
    finally:
        context.segments.discard()
        await client.close()


async def _supervise(context: FetchContext) -> None:
    job, client = context.job, context.client
    work = asyncio.create_task(_visit_all(context))
    crashes = _catch_crashed_callbacks()
    polled_at = -BLOCK_POLL
    try:
        while not work.done() and not crashes and not job.should_stop():
            if time.monotonic() - polled_at >= BLOCK_POLL:
                polled_at = time.monotonic()
                client.hosts.block(job.blocked_hosts())
            left = job.deadline - clock.now()
            if left <= 0:
                client.pacer.turn_away()
            context.end_early_if_due()
            context.segments.cut_if_old()
            context.segments.save_urgent_news()
            job.progress(context.segments.settled)
            waits = TICK, left, context.early_end.patient_until() - clock.now()
            await asyncio.wait([work], timeout=min(wait for wait in waits if wait > 0))
    finally:
        work.cancel()
        await asyncio.wait([work])
    error = next(iter(crashes), None) if work.cancelled() else work.exception()
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if error:
        raise error


def _catch_crashed_callbacks() -> list[BaseException]:
    """The event loop would only log them, and a transfer would wait for ever."""
    crashes: list[BaseException] = []

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "handle" in context and "exception" in context:
            crashes.append(context["exception"])
        else:
            loop.default_exception_handler(context)

    asyncio.get_running_loop().set_exception_handler(handle)
    return crashes


async def _visit_all(context: FetchContext) -> None:
    queues = context.spool.queues()
    waiting = iter(queues)

    async def visit() -> None:
        for name, count in waiting:
            if context.client.is_ending:
                return
            if context.job.archive_date is None:
                await SiteVisit(context, name, count).run()
                context.end_early_if_due()
            else:
                from crawlround.fetch.memento import ArchiveVisit

                await ArchiveVisit(context, name, count).run()
            await asyncio.sleep(0)

    await context.client.open()
    async with asyncio.TaskGroup() as group:
        for _ in range(min(OPEN_HOSTS, len(queues))):
            group.create_task(visit())
