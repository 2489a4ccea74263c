"""One host's share of a round: robots.txt, its listed URLs, then its sitemaps."""

import asyncio
import itertools
from collections.abc import Iterator

from crawlround.causes import Cause, Reason
from crawlround.fetch.http.session import Session
from crawlround.fetch.model import Item, Outcome, Refusal
from crawlround.fetch.politeness.health import Health
from crawlround.fetch.politeness.permissions import DISALLOWED, Permissions
from crawlround.fetch.queues import FetchContext, work_through
from crawlround.fetch.redirects import Chain, Probe, Visit
from crawlround.web.completeness import forgive_length
from crawlround.web.messages import Request, Response
from crawlround.web.urls import host_of, normalise, origin_of

_PROBE_STEPS = range(100, 1024)
_SITEMAPS = 800  # of one robots.txt; the other steps are for their redirects


class SiteVisit:
    def __init__(self, context: FetchContext, name: str, count: int) -> None:
        self._context, self._job = context, context.job
        self._host = context.client.hosts[name]
        self._host.waiting_urls = count
        self._health = Health(self._host, context.job.deadline)
        items = context.spool.items(name)
        first = next(items)
        self._items = itertools.chain([first], items)
        self._session = self._open_session(first.url)
        self._permissions = Permissions(
            self._host, self._job.settings.robots_name, self._job.robots, self._session.send
        )
        self._locating = asyncio.Lock()
        self._first_pages: dict[str, int] = {}  # position, by origin

    async def run(self) -> None:
        self._context.early_end.busy.add(self._host)
        await work_through(self._context, self._host, self, self._noting_origins())
        if self._job.settings.sitemaps.enabled:
            await self._probe_all()
        if self._permissions.fault and not self._host.stopped:
            self._host.give_up(self._permissions.fault)
        # Only now: a robots.txt in the cache means that its sitemaps have been seen to.
        self._context.segments.add_robots(self._permissions.fetched)
        self._context.early_end.host_finished(self._host)

    async def ask(self, request: Request, probe: bool) -> Response:
        host, origin = self._host, origin_of(request.url)
        if host.addresses is None:
            async with self._locating:
                if host.addresses is None:
                    await self._context.client.locate(host)
        rules = self._permissions.rules.get(origin)
        if rules is None:
            host.check()
            rules = await self._permissions.load(origin, request.position, excused=probe)
        if not rules.allows(request.url):
            raise Refusal("blocked", DISALLOWED)
        while True:
            response = await self._session.send_for_content(request, probe)
            if response.failure:
                forgive_length(response)
            if not self._health.wants_repeat(response, probe):
                return response

    def cookies_for(self, url: str) -> str:
        return self._session.cookies_for(url)

    def content_signal(self, url: str) -> str | None:
        return self._permissions.rules[origin_of(url)].content_signal

    def _open_session(self, first_url: str) -> Session:
        site = self._job.settings.sites.get(self._host.name)
        if not site or not site.login or self._host.stopped:
            return Session(self._context.client)
        from crawlround.fetch.auth.logins import open_session

        return open_session(self._context.client, self._job, self._host.name, site.login, self._health, first_url)

    def _noting_origins(self) -> Iterator[Item]:
        for item in self._items:
            if item.kind == "page":
                self._first_pages.setdefault(origin_of(item.url), item.position)
            yield item

    async def _probe_all(self) -> None:
        steps: dict[int, Iterator[int]] = {}
        for entry in list(self._permissions.fetched):
            position = self._first_pages.get(entry.origin)
            if position is None and self._first_pages:
                # Reached through a redirect, as when a seed moves to https. Its robots.txt is now cached, so
                # this is the only chance that day.
                position = min(self._first_pages.values())
            if position is not None:
                await self._probe(entry.origin, position, steps.setdefault(position, iter(_PROBE_STEPS)))

    async def _probe(self, origin: str, position: int, steps: Iterator[int]) -> None:
        context, rules = self._context, self._permissions.rules[origin]
        named = list(dict.fromkeys(filter(None, (normalise(url, f"{origin}/") for url in rules.sitemaps))))[:_SITEMAPS]
        guessed = [f"{origin}/sitemap.xml", f"{origin}/sitemap.htm"]  # those named may be stale, or only for news
        for url in named + guessed:
            if origin_of(url) == origin and not rules.allows(url):
                continue
            step = next(steps, None)
            if step is None or not context.spool.claim(url):
                continue
            item = Item(url, position, "sitemap")
            if host_of(url) != self._host.name:
                elsewhere = Reason(Cause.WAITING, "sitemap on another host")
                visits = [Visit(Outcome.without_response(item, url, step, "deferred", elsewhere))]
            else:
                probe = Probe(step, steps, guessed=url not in named)
                visits = await Chain(self._job, context.spool, self, item, probe).follow()
            context.segments.add([visit for visit in visits if visit.outcome.cause != Cause.ROBOTS_DISALLOWED])
