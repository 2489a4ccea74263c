"""/.well-known/tdmrep.json, in which a site reserves text and data mining (W3C TDMRep).

Its answer is cached beside robots.txt, in a row whose `origin` is the file's whole URL.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable

from crawlround.config.model import DAY, HOUR
from crawlround.fetch.model import CLOCK_SKEW, FetchJob, Refusal, RobotsEntry
from crawlround.fetch.politeness.health import Health
from crawlround.fetch.politeness.hosts import Host
from crawlround.fetch.politeness.robots import SIZE_LIMIT, PathPattern, Rules
from crawlround.web.completeness import forgive_length
from crawlround.web.messages import Request, Response
from crawlround.web.urls import normalise, origin_of

PATH = "/.well-known/tdmrep.json"
_REDIRECTS = 3
_FAILED = 500  # the status that is cached for any failure


class ReservedPaths:
    """What one such file says."""

    def __init__(self, body: bytes) -> None:
        try:
            rules = json.loads(body)
        except (ValueError, RecursionError):
            rules = []
        self.rules = [
            (PathPattern(rule["location"]), str(rule.get("tdm-reservation")).strip().lower() in ("1", "true"))
            for rule in (rules if isinstance(rules, list) else [rules])
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        ]

    def covers(self, url: str) -> bool:
        """The first matching rule decides. So does a longer one that reserves, which was surely meant to."""
        matching = [rule for rule in self.rules if rule[0].matches(url)]
        return bool(matching) and (matching[0][1] or max(matching, key=lambda rule: len(rule[0].text))[1])


class Reservations:
    """For the origins of one host."""

    def __init__(
        self,
        job: FetchJob,
        host: Host,
        send: Callable[[Request], Awaitable[Response]],
        save: Callable[[list[RobotsEntry]], None],
    ) -> None:
        self._job, self._host, self._send, self._save = job, host, send, save
        self._lock = asyncio.Lock()
        self._known: dict[str, ReservedPaths | None] = {}  # None: it could not be read

    def covers(self, url: str) -> bool | None:
        """None if it is not known."""
        paths = self._known.get(origin_of(url))
        return paths.covers(url) if paths else None

    async def load(self, origin: str, rules: Rules, position: int) -> None:
        """Never raises Refusal: a file that cannot be had holds up no page."""
        if origin in self._known:
            return
        async with self._lock:
            if origin in self._known:
                return
            url = origin + PATH
            entry = self._job.robots.get(url)
            if entry is None or not entry.fetched_at - CLOCK_SKEW < time.time() < entry.expires_at:
                entry = await self._fetch(url, rules, position)
            self._known[origin] = ReservedPaths(entry.body) if entry and entry.http_status < _FAILED else None

    async def _fetch(self, url: str, rules: Rules, position: int) -> RobotsEntry | None:
        if not rules.allows(url):
            return RobotsEntry(url, self._host.name, 403, b"", 0, 0)
        try:
            response = await self._follow(url, rules, position)
        except Refusal:
            return None
        forgive_length(response)
        if origin_of(response.request.url) == origin_of(url):
            Health(self._host, self._job.deadline).wants_repeat(response, probe=True)  # it may ask for a pause
        status, body = response.status, b""
        if status >= 500 or status in (408, 429) or (response.failure and status < 300):
            status = _FAILED
        elif status == 200 and ReservedPaths(content := response.decoded(SIZE_LIMIT)[0]).rules:
            body = content
        # With a very long delay, it would otherwise take every other turn.
        lasts = max(HOUR if status == _FAILED else DAY, 4 * self._host.gate.delay)
        entry = RobotsEntry(url, self._host.name, status, body, response.at, response.at + lasts)
        self._save([entry])
        return entry

    async def _follow(self, url: str, rules: Rules, position: int) -> Response:
        response = await self._send(Request(url, SIZE_LIMIT, position, is_owed=True))
        for _ in range(_REDIRECTS):
            target = normalise(response.location, response.request.url) if response.location else None
            # Many sites send every unknown path to their home page.
            if not target or not target.endswith(".json") or not rules.allows(target):
                break
            response = await self._send(Request(target, SIZE_LIMIT, position, is_owed=True))
        return response
