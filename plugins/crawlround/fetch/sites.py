"""One host's share of a round: robots.txt, its listed URLs, then its sitemaps."""

import asyncio
import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from crawlround.causes import Cause, Reason
from crawlround.fetch import clock
from crawlround.fetch.auth.addresses import has_login
from crawlround.fetch.http.session import Session
from crawlround.fetch.model import Item, Refusal
from crawlround.fetch.politeness.health import Health
from crawlround.fetch.politeness.hosts import Host
from crawlround.fetch.politeness.permissions import DISALLOWED, Permissions
from crawlround.fetch.politeness.reservations import Reservations
from crawlround.fetch.queues import FetchContext, work_through
from crawlround.fetch.routed import RoutedDocuments
from crawlround.fetch.sitemap_search import SitemapSearch
from crawlround.parse.usage import TDM_RESERVATION
from crawlround.web.completeness import forgive_length
from crawlround.web.messages import Request, Response
from crawlround.web.urls import host_of, origin_of

if TYPE_CHECKING:
    from crawlround.fetch.auth.expiry import ExpiryWatch

_DEAD_END = Reason(Cause.WAITING, "left to the visit of its own host")
_LAST_TURNS = 4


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
        self._permissions = self._permissions_for(self._host)
        self._reservations = Reservations(self._job, self._host, self._session.send, context.segments.add_robots)
        self._locating = asyncio.Lock()
        self._documents = RoutedDocuments()
        self._sitemaps = SitemapSearch(context, self)
        self._neighbours: dict[str, Permissions] = {}
        self._dead_ends: set[str] = set()

    async def run(self) -> None:
        self._context.early_end.busy.add(self._host)
        await work_through(self._context, self._host, self, self._noted_items())
        if self._job.settings.sitemaps.enabled:
            for entry in list(self._permissions.fetched):
                await self._sitemaps.search(entry.origin, self._permissions.rules[entry.origin])
        if self._permissions.fault and not self._host.stopped:
            self._host.give_up(self._permissions.fault)
        # Only now: a robots.txt in the cache means that its sitemaps have been seen to.
        self._context.segments.add_robots(self._permissions.fetched)
        self._context.early_end.host_finished(self._host)

    async def ask(self, request: Request, probe: bool) -> Response:
        if "#" in request.url:
            return await self._documents.get(request, lambda whole: self.ask(whole, probe))
        host, origin = self._host, origin_of(request.url)
        if host_of(request.url) != host.name:
            return await self._pass_through(request)
        if host.addresses is None:
            async with self._locating:
                if host.addresses is None:
                    await self._context.client.locate(host)
        rules = self._permissions.rules.get(origin)
        if rules is None:
            host.check()
            rules = await self._permissions.load(origin, request.position, excused=probe)
            self._context.segments.save_urgent_news()
        if not rules.allows(request.url):
            raise Refusal("blocked", DISALLOWED)
        # Usually it waits for a page, which an origin that only redirects never gives. But then it may be too late.
        if not probe and clock.now() + _LAST_TURNS * host.gate.delay >= self._job.deadline:
            await self._reservations.load(origin, rules, request.position)
        while True:
            response = await self._session.send_for_content(request, probe)
            if response.failure:
                forgive_length(response)
            try:
                if not self._health.wants_repeat(response, probe):
                    return response
            finally:
                self._context.segments.save_urgent_news()

    def cookies_for(self, url: str) -> str:
        return self._session.cookies_for(url)

    async def content_signal(self, item: Item, url: str) -> str | None:
        if item.kind != "page" or host_of(url) != self._host.name:
            return None
        rules = self._permissions.rules[origin_of(url)]
        await self._reservations.load(origin_of(url), rules, item.position)
        is_reserved = self._reservations.covers(url)
        if is_reserved is None:  # a failure lifts no reservation
            is_reserved = TDM_RESERVATION in (item.opt_out or "")
        return ", ".join(rules.refused_uses(url) + [TDM_RESERVATION] * is_reserved) or None

    def login_refusal(self, item: Item, responses: list[Response]) -> Refusal | None:
        return self._expiry.refusal(item, responses) if self._expiry else None

    @cached_property
    def _expiry(self) -> "ExpiryWatch | None":
        if not has_login(self._job.settings, self._host.name):
            return None
        from crawlround.fetch.auth.expiry import ExpiryWatch  # other fetches read no HTML

        return ExpiryWatch(self._health)

    def _open_session(self, first_url: str) -> Session:
        site = self._job.settings.sites.get(self._host.name)
        if not site or not site.login or self._host.stopped:
            return Session(self._context.client)
        from crawlround.fetch.auth.logins import open_session

        return open_session(self._context.client, self._job, self._host.name, site.login, self._health, first_url)

    def _noted_items(self) -> Iterator[Item]:
        for item in self._items:
            self._sitemaps.note(item)
            yield item

    async def _pass_through(self, request: Request) -> Response:
        """A hop on another host, which may set a cookie and send the visitor back."""
        client, name = self._context.client, host_of(request.url)
        if name in self._dead_ends:
            raise Refusal("deferred", _DEAD_END)
        host = client.hosts[name]
        if name not in self._neighbours:
            self._neighbours[name] = self._permissions_for(host)
        if host.addresses is None:
            await client.locate(host)
        rules = await self._neighbours[name].load(origin_of(request.url), request.position, excused=True)
        if not rules.allows(request.url):
            raise Refusal("blocked", DISALLOWED)
        response = await self._session.send(request)
        Health(host, self._job.deadline).wants_repeat(response, probe=True)
        if not response.location:
            self._dead_ends.add(name)  # pages really move there, and its own visit will fetch them
        return response

    def _permissions_for(self, host: Host) -> Permissions:
        return Permissions(host, self._job.settings.robots_name, self._job.robots, self._session.send)
