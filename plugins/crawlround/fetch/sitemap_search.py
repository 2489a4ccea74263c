"""Looks for a host's sitemaps, whenever its robots.txt has been read anew."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from crawlround.causes import Cause, Reason
from crawlround.fetch.model import Item, Outcome
from crawlround.fetch.politeness.robots import Rules
from crawlround.fetch.queues import FetchContext
from crawlround.fetch.redirects import Chain, Probe, Source, Visit
from crawlround.web.media_types import media_type
from crawlround.web.urls import folder_of, host_of, normalise, origin_of

_STEPS = range(100, 1024)
_NAMED = 800  # of one robots.txt; the other steps are for their redirects
_USUAL = ("sitemap.xml", "sitemap.htm")  # asked for even if robots.txt names others, which may be stale or for news
_RARER = ("sitemap_index.xml", "sitemap-index.xml", "sitemap.xml.gz", "sitemap.txt")
_XML_SITEMAP = re.compile(rb"<(?:urlset|sitemapindex)")
_SEED_FOLDERS = 10
_ELSEWHERE = Reason(Cause.WAITING, "sitemap on another host")


@dataclass
class SitemapSearch:
    context: FetchContext
    source: Source
    _first_pages: dict[str, int] = field(default_factory=dict)  # position, by origin
    _seed_folders: dict[str, None] = field(default_factory=dict)  # paths, in order
    _steps: dict[int, Iterator[int]] = field(default_factory=dict)  # by position

    def note(self, item: Item) -> None:
        """Call it with each listed item."""
        if item.kind == "page":
            origin = origin_of(item.url)
            self._first_pages.setdefault(origin, item.position)
            if item.depth == 0 and len(self._seed_folders) < _SEED_FOLDERS:
                # Only a folder that is crawled as a site of its own is likely to have a sitemap of its own.
                is_a_site = self.context.job.settings.site(host_of(item.url)).scope.follow == "prefix"
                is_a_site &= folder_of(item.url) == item.url
                self._seed_folders[item.url.removeprefix(origin) if is_a_site else "/"] = None

    async def search(self, origin: str, rules: Rules) -> None:
        """Reads those that robots.txt names and the crawl does not know yet, then tries the usual places."""
        if not self._first_pages:
            return
        # An origin may have been reached only through a redirect, as when a seed moves to https.
        position = self._first_pages.get(origin, min(self._first_pages.values()))
        named = list(dict.fromkeys(filter(None, (normalise(url, f"{origin}/") for url in rules.sitemaps))))[:_NAMED]
        found = [await self._ask(url, origin, rules, position, guessed=False) for url in named]
        in_folders = [f"{origin}{folder}sitemap.xml" for folder in self._seed_folders if folder != "/"]
        for url in [*(f"{origin}/{name}" for name in _USUAL), *in_folders]:
            if url not in named:
                found.append(await self._ask(url, origin, rules, position))
        # A wide crawl cannot afford these on every host.
        for name in _RARER if self._seed_folders and not any(found) else ():
            if await self._ask(f"{origin}/{name}", origin, rules, position):
                break

    async def _ask(self, url: str, origin: str, rules: Rules, position: int, guessed: bool = True) -> bool:
        """Whether there seems to be a sitemap."""
        context, steps = self.context, self._steps.setdefault(position, iter(_STEPS))
        if origin_of(url) == origin and not rules.allows(url):
            return False
        if context.job.is_settled(url):  # it is read again when it is due, with its validators
            return True
        step = next(steps, None)
        if step is None or not context.spool.claim(url):
            return True
        item = Item(url, position, "sitemap")
        if host_of(url) != host_of(origin):
            visits = [Visit(Outcome.without_response(item, url, step, "deferred", _ELSEWHERE))]
        else:
            visits = await Chain(context.job, context.spool, self.source, item, Probe(step, steps, guessed)).follow()
        context.segments.add([visit for visit in visits if visit.outcome.cause != Cause.ROBOTS_DISALLOWED])
        return _seems_found(visits[-1])


def _seems_found(visit: Visit) -> bool:
    if visit.outcome.result == "ok" and visit.response:  # some sites answer every address with a page
        is_html = media_type(visit.response.fields.get("content-type", "")) == "text/html"
        return not is_html or bool(_XML_SITEMAP.search(visit.response.decoded(2048)[0]))
    return visit.outcome.result in ("redirect", "deferred")
