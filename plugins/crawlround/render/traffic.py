"""One page's requests: which are sent, which it waits for, and which failed."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress

from crawlround.fetch.model import Refusal
from crawlround.render.gateway import CODE, Gateway
from crawlround.render.model import Page, PageRequest, Reply
from crawlround.render.reading import Reading
from crawlround.web.urls import host_of, normalise, origin_of, registered_domain

MAX_REQUESTS = 500
_AT_ONCE = 6  # for each host; the others are dropped if the page ends first
_DATA = ("XHR", "Fetch", "Preflight")
_METHODS = ("GET", "POST", "OPTIONS")
# A page is taken to be polling from its third request for one thing, or its 21st to one path.
_SAME_REQUESTS, _TO_ONE_PATH = 2, 20
_STAMP = re.compile(r"[0-9]{10,}|0\.[0-9]{6,}")  # the time, or a random number
_ANALYTICS = re.compile(r"analytics|telemetry|/(?:collect|track|event|beacon|metrics|rum|envelope)/?$")
_ON_ITS_WAY = 3.0  # seconds that a request may take between the page and us


class Traffic:
    """Also keeps the page's clock, which stands still while a request waits for its turn at a host."""

    def __init__(self, page: Page, gateway: Gateway) -> None:
        self.changes = 0  # requests that began or ended, and that the page is taken to wait for
        self.failures: list[tuple[PageRequest, Refusal]] = []
        self.withheld = 0  # requests after a press that were not sent, and may have been for content
        self.was_unauthorized = False  # the page's own site has answered a request with a 401
        self._reading = Reading()
        self._while_loading: Counter[object] | None = None  # `_repeats` at the first press
        self._page, self._gateway = page, gateway
        self._counts: Counter[object] = Counter()
        self._repeats: Counter[object] = Counter()
        self._rooms: dict[str, asyncio.Semaphore] = {}
        self._awaited = 0
        self._announced: dict[str, float] = {}
        self._polls: set[str] = set()
        self._stirred = asyncio.Event()
        self._seconds, self._counted_until = 0.0, time.time()

    @property
    def seconds(self) -> float:
        """Spent by the page's scripts and its transfers."""
        return self._seconds + (0.0 if self._awaited else time.time() - self._counted_until)

    @property
    def is_waiting(self) -> bool:
        """For a host."""
        return self._awaited > 0

    @property
    def is_busy(self) -> bool:
        """Also while a request or an answer is between the page and us."""
        horizon = time.monotonic() - _ON_ITS_WAY
        return self.is_waiting or any(at > horizon for at in self._announced.values())

    async def wait(self, limit: float) -> None:
        """Until no request is awaited, or the clock shows `limit`."""
        while self._awaited and self.seconds < limit:
            self._stirred.clear()
            await self._stirred.wait()

    def begin_step(self) -> None:
        """The page is about to be pressed or scrolled. From the first time on, it may only read."""
        if self._while_loading is None:
            self._while_loading = self._repeats
        self._repeats = self._while_loading.copy()  # asking again at each press is not polling

    def announce(self, request_id: str) -> None:
        """The page has made a request. It says so at once, whereas the request itself takes a longer way to us."""
        if request_id not in self._polls:
            self._announced[request_id] = time.monotonic()

    def conclude(self, request_id: str) -> None:
        """The page has had its answer."""
        self.changes += self._announced.pop(request_id, None) is not None

    async def answer(self, asked: PageRequest, request_id: str) -> Reply | None:
        """None for a request that is not sent, or has failed."""
        is_wanted = self._is_wanted(asked)
        if self._while_loading is None:
            if is_wanted:
                self._reading.note(asked)
        elif asked.kind in (*CODE, *_DATA, "Document"):
            is_wanted = is_wanted and self._reading.allows(asked)
            self.withheld += not (is_wanted or _ANALYTICS.search(asked.url.partition("?")[0]))
        if not is_wanted:
            self._ignore(request_id)
            return None
        same = (asked.url, asked.body) if asked.kind in CODE else _STAMP.sub("", f"{asked.url} {asked.body!r}")
        exact, path = (asked.method, asked.url), asked.url.partition("?")[0]
        self._counts.update([None, exact])
        self._repeats.update([(asked.method, same), path])
        is_poll = self._repeats[asked.method, same] > _SAME_REQUESTS or self._repeats[path] > _TO_ONE_PATH
        if is_poll:
            self._ignore(request_id)
        else:
            self._note(+1)
        try:
            async with self._rooms.setdefault(host_of(asked.url), asyncio.Semaphore(_AT_ONCE)):
                reply = await self._gateway.answer(self._page, asked, self._counts[exact] > 1, self._spend)
            is_own = registered_domain(host_of(asked.url)) == registered_domain(host_of(self._page.url))
            self.was_unauthorized |= is_own and reply.status == 401
            return reply
        except Refusal as refusal:
            self.failures.append((asked, refusal))
            return None
        finally:
            if not is_poll:
                self._note(-1)
                if request_id in self._announced:
                    self.announce(request_id)  # the answer is now on its way back

    def _is_wanted(self, asked: PageRequest) -> bool:
        if self._counts[None] >= MAX_REQUESTS or asked.method not in _METHODS or not normalise(asked.url):
            return False
        if asked.kind == "Document":  # a frame. Those of other origins can add nothing to the page.
            return asked.method == "GET" and origin_of(asked.url) == origin_of(self._page.url)
        return asked.kind in CODE or asked.kind in _DATA

    def _ignore(self, request_id: str) -> None:
        self._polls.add(request_id)
        with suppress(KeyError):
            del self._announced[request_id]

    def _note(self, change: int) -> None:
        if not self._awaited:
            self._spend(self._counted_until)
        self._awaited += change
        self._counted_until = self._counted_until if self._awaited else time.time()
        self.changes += 1
        self._stirred.set()

    def _spend(self, since: float) -> None:
        now = time.time()
        self._seconds += now - (max(since, self._counted_until) if self._awaited else self._counted_until)
        self._counted_until = now
        self._stirred.set()
