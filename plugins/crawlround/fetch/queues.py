"""Works through one queue of the fetch list, in order."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from crawlround.fetch.early_end import EarlyEnd
from crawlround.fetch.http.client import Client
from crawlround.fetch.model import FetchJob, Item
from crawlround.fetch.politeness.hosts import Host
from crawlround.fetch.redirects import Chain, Source
from crawlround.fetch.segments import Segments
from crawlround.fetch.spool import Spool

_BREATH = 64  # items; those settled without a request never wait, and must not hold up the other hosts


@dataclass(slots=True)
class FetchContext:
    """What all queues of a task share."""

    job: FetchJob
    spool: Spool
    client: Client
    segments: Segments
    early_end: EarlyEnd

    def end_early_if_due(self) -> None:
        if not self.client.is_ending and self.early_end.is_due():
            self.client.end_early()


async def work_through(context: FetchContext, host: Host, source: Source, items: Iterator[Item]) -> None:
    async def work() -> None:
        for item in items:
            if context.client.is_ending:
                return
            host.waiting_urls -= 1
            visits = await Chain(context.job, context.spool, source, item).follow()
            host.may_lead_on = host.may_lead_on or visits[-1].outcome.result in ("ok", "redirect")
            context.segments.add(visits)
            if host.waiting_urls % _BREATH == 1:
                await asyncio.sleep(0)

    workers = min(host.politeness.connections, host.waiting_urls)
    if workers <= 1:
        await work()
        return
    async with asyncio.TaskGroup() as group:
        for _ in range(workers):
            group.create_task(work())
