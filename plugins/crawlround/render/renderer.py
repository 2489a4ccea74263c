"""One render task: fetched pages in, batches of rendered HTML out."""

import asyncio
import math
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from crawlround.causes import Cause, Reason
from crawlround.fetch.http.client import Client
from crawlround.fetch.model import FetchJob, Refusal
from crawlround.render.gateway import Gateway
from crawlround.render.model import Batch, BrowserUnavailableError, CrashError, Page
from crawlround.render.need import Need
from crawlround.render.program import find_browser
from crawlround.web.urls import host_of

TABS = 8
_TABS_FOR_A_HOST = 4
_WORTH_A_TAB = 8  # pages
_TAB_LIFE = 200  # pages
_TICK = 0.5
_BATCH_AGE, _BATCH_BYTES = 30.0, 32 * 2**20
_OF_THE_BROWSER = (Cause.NO_BROWSER, Cause.RENDER_TIMED_OUT, Cause.RENDER_CRASHED, Cause.RENDER_FAILED)
_CRASHED = Reason(Cause.RENDER_CRASHED, "it crashed the browser twice, or took too much memory")


def render(pages: Sequence[Page], job: FetchJob, publish: Callable[[Batch], None]) -> None:
    """Gives each page a result, unless the job is stopped or its deadline comes first."""
    try:
        find_browser(job.settings.render.browser)
    except BrowserUnavailableError as error:
        publish(Batch([(page, _no_browser(error)) for page in pages], [], 0))
        return
    settings = job.settings
    longest = max(settings.render_for(host).timeout for host in ("", *settings.sites))
    fetch = settings.fetch.model_copy(update={"timeout": min(settings.fetch.timeout, longest)})
    job = replace(job, settings=settings.model_copy(update={"fetch": fetch}))

    async def run(scratch: Path) -> None:
        await _Renderer(job, Client(job, scratch), publish).run(pages)

    with tempfile.TemporaryDirectory(dir=job.spool, prefix="scratch-") as scratch:
        asyncio.run(run(Path(scratch)))


def _no_browser(error: BrowserUnavailableError) -> Refusal:
    return Refusal("deferred", Reason(Cause.NO_BROWSER, f"it waits for a browser, but {error}"))


class _Renderer:
    def __init__(self, job: FetchJob, client: Client, publish: Callable[[Batch], None]) -> None:
        from crawlround.render.browser import Browser  # needs the extra

        self._job, self._client, self._publish = job, client, publish
        self._browser = Browser(job.settings.render.browser)
        self._gateway, self._need = Gateway(job, client), Need(job.settings)
        self._suspects: list[Page] = []
        self._done: list[tuple[Page, bytes | Refusal]] = []
        self._size, self._published_at = 0, time.monotonic()

    async def run(self, pages: Sequence[Page]) -> None:
        job, work = self._job, asyncio.create_task(self._render_all(pages))
        try:
            while not work.done() and not job.should_stop() and time.time() < job.deadline:
                self._client.hosts.block(job.blocked_hosts())
                if self._size >= _BATCH_BYTES or time.monotonic() - self._published_at >= _BATCH_AGE:
                    self._cut()
                await asyncio.wait([work], timeout=_TICK)
        finally:
            work.cancel()
            await asyncio.wait([work])
            await self._gateway.close()
            await self._browser.close()
            await self._client.close()
            self._cut()
        error = None if work.cancelled() else work.exception()
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if error:
            raise error

    def _cut(self) -> None:
        batch = Batch(self._done, self._client.hosts.take_changes(), self._client.requests)
        self._done, self._size, self._published_at, self._client.requests = [], 0, time.monotonic(), 0
        if batch.pages or batch.hosts:
            self._publish(batch)

    async def _render_all(self, pages: Sequence[Page]) -> None:
        queues: dict[str, deque[Page]] = {}
        for page in sorted(pages, key=lambda page: page.position):
            queues.setdefault(host_of(page.url), deque()).append(page)
        for queue in queues.values():
            self._client.headers.trusted_origins(queue[0].url)  # as in the fetch, a host's first URL may know secrets
        # Each host gets one tab before any gets a second. Under a delay, a second would only wait.
        tabs = {
            host: 1 if self._client.hosts[host].gate.delay else math.ceil(len(queue) / _WORTH_A_TAB)
            for host, queue in queues.items()
        }
        turns = iter([queues[host] for nth in range(_TABS_FOR_A_HOST) for host in queues if nth < tabs[host]])

        async def work() -> None:
            for queue in turns:
                await self._work_through(queue, is_alone=False)

        await self._client.open()
        async with asyncio.TaskGroup() as group:
            for _ in range(TABS):
                group.create_task(work())
        # A page that crashes the whole browser takes others with it. Alone, each shows whether it is the one.
        for page in self._suspects:
            await self._work_through(deque([page]), is_alone=True)

    def _fail(self, page: Page, refusal: Refusal) -> None:
        served = None
        if refusal.reason.cause in _OF_THE_BROWSER:
            with suppress(Refusal):
                served = self._need.as_served(page.read(), f"the browser could not expand it ({refusal.reason.cause})")
        self._done.append((page, served or refusal))

    async def _work_through(self, queue: deque[Page], is_alone: bool) -> None:
        from crawlround.render.tab import Tab
        from crawlround.render.visit import Visit

        settings, tab = self._job.settings, None
        while queue:
            page, result = queue.popleft(), None
            try:
                self._client.hosts[host_of(page.url)].check()
                tab = tab or await Tab.open(await self._browser.running(), settings.agent)
                result = await Visit(settings, self._need, self._gateway, tab, page).run()
                self._done.append((page, result))
                self._size += len(result)
            except Refusal as refusal:
                self._fail(page, refusal)
            except BrowserUnavailableError as error:
                self._fail(page, _no_browser(error))
            except CrashError:
                if is_alone:
                    self._fail(page, Refusal("retry", _CRASHED))
                else:
                    self._suspects.append(page)
            if tab and (result is None or tab.is_spent or tab.pages >= _TAB_LIFE or not queue):
                await tab.close()
                tab = None
        if tab:
            await tab.close()
