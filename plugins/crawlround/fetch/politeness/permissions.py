"""Obtains the robots.txt of each origin of one host, from the cache or from the site."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping

from crawlround.causes import Cause, Reason
from crawlround.config.model import DAY
from crawlround.fetch.model import CLOCK_SKEW, Refusal, RobotsEntry
from crawlround.fetch.politeness.health import retry_after
from crawlround.fetch.politeness.hosts import Host
from crawlround.fetch.politeness.robots import SIZE_LIMIT, Rules
from crawlround.web.completeness import forgive_length
from crawlround.web.messages import Request, Response
from crawlround.web.urls import normalise

DISALLOWED = Reason(Cause.ROBOTS_DISALLOWED, "disallowed by robots.txt")
_REDIRECTS = 10


class Permissions:
    def __init__(
        self, host: Host, name: str, cache: Mapping[str, RobotsEntry], send: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._host, self._name, self._cache, self._send = host, name, cache, send
        self._worked_before = host.state.robots in ("rules", "none")
        self._other_is_cached: bool | None = None
        self._lock = asyncio.Lock()
        self._unreachable: dict[str, Reason] = {}
        self.rules: dict[str, Rules] = {}
        self.fetched: list[RobotsEntry] = []
        self.fault: Reason | None = None  # why URLs were deferred, if any were

    async def load(self, origin: str, position: int, excused: bool) -> Rules:
        async with self._lock:
            if origin not in self.rules and origin not in self._unreachable:
                await self._load(origin, position)
        if origin in self.rules:
            return self.rules[origin]
        reason = self._unreachable[origin]
        if excused or self._is_stray(origin):
            raise Refusal("retry", reason)  # one link to a closed port must not pause a working site
        self.fault = reason
        raise Refusal("deferred", reason)

    def _is_stray(self, origin: str) -> bool:
        """Whether this origin has never answered, while another of the host has."""
        if origin in self._cache:
            return False
        if self._other_is_cached is None:
            self._other_is_cached = self._worked_before and any(
                entry.name == self._host.name for entry in self._cache.values()
            )
        return bool(self.rules) or self._other_is_cached

    async def _load(self, origin: str, position: int) -> None:
        entry = self._cache.get(origin)
        cached = entry is not None and entry.fetched_at - CLOCK_SKEW < time.time() < entry.expires_at
        if entry is None or not cached:
            entry = await self._fetch(origin, position)
        if entry is None:
            if not self.rules and not self._is_stray(origin):
                self._host.state.robots = "unreachable"
            return
        rules = self.rules[origin] = Rules(entry.body, self._name)
        self._host.set_crawl_delay(max(known.crawl_delay for known in self.rules.values()))
        self._host.state.robots = "rules" if entry.body else "none"
        if not cached:
            # With a very long delay, robots.txt would otherwise take every turn.
            entry.expires_at = max(entry.expires_at, entry.fetched_at + 4 * rules.crawl_delay)
            self.fetched.append(entry)
            self._host.touch()

    async def _fetch(self, origin: str, position: int) -> RobotsEntry | None:
        try:
            response = await self._follow(f"{origin}/robots.txt", position)
        except _Elsewhere as refusal:
            self._unreachable[origin] = Reason(
                Cause.ROBOTS_UNREACHABLE, f"robots.txt redirects out of reach: {refusal}"
            )
            return None
        forgive_length(response)
        success = 200 <= response.status < 300
        if response.failure and (success or not response.status):
            self._unreachable[origin] = response.failure.reason.within(
                Cause.ROBOTS_UNREACHABLE, "robots.txt unreachable"
            )
            return None
        if response.status >= 500 or response.status in (408, 429):
            message = f"robots.txt unreachable: HTTP {response.status}"
            self._unreachable[origin] = Reason(Cause.ROBOTS_UNREACHABLE, message)
            if (wait := retry_after(response)) is not None or response.status == 429:
                self._host.give_up(Reason(Cause.THROTTLED, message), wait or 0.0)
            return None
        body, cut = response.decoded(SIZE_LIMIT) if success else (b"", False)
        if cut:  # half a rule may say the opposite of the whole
            body = body[: max(body.rfind(b"\n"), body.rfind(b"\r")) + 1]
        return RobotsEntry(origin, self._host.name, response.status, body, response.at, response.at + DAY)

    async def _follow(self, url: str, position: int) -> Response:
        response = await self._send(Request(url, SIZE_LIMIT, position))
        for _ in range(_REDIRECTS):
            target = normalise(response.location, response.request.url) if response.location else None
            if not target:
                break
            try:
                response = await self._send(Request(target, SIZE_LIMIT, position))
            except Refusal as refusal:
                if self._host.stopped or refusal.reason.cause == Cause.OUT_OF_TIME:
                    raise
                raise _Elsewhere(refusal.reason.message) from None
        return response


class _Elsewhere(Exception):
    """The host that robots.txt redirects to may not be asked."""
