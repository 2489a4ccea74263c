"""What a round learns of sitemaps and feeds: their entries, and when to read each again."""

from typing import Any

from crawlround.config.model import DAY, HOUR, Settings
from crawlround.frontier.discovery import Parent, place_of
from crawlround.frontier.scope import Scope, is_twin
from crawlround.frontier.urls import host_of
from crawlround.ids import text_id
from crawlround.parse.model import Draft
from crawlround.stages.link_writer import LinkWriter
from crawlround.stages.rules import SLACK
from crawlround.stages.work import Plan

FEEDS_PER_HOST = 10
MAX_NESTING = 5
_AFTER_A_FAILURE = 7 * DAY


class SourceNews:
    def __init__(self, settings: Settings, scope: Scope, plan: Plan, out: LinkWriter) -> None:
        self._settings, self._scope, self._plan, self._out = settings, scope, plan, out
        self._announced: set[str] = set()

    def visited(self, answer: dict[str, Any], draft: Draft | None, listed: dict[str, Any]) -> None:
        url, result, depth = answer["url"], answer["result"], answer["depth"]
        own = listed if listed.get("url") == url and listed["kind"] != "page" else {}
        nesting = listed["nesting"] if listed.get("kind", "page") != "page" else 0
        is_read = draft is not None and draft.verdict in ("sitemap", "feed")
        kind = draft.verdict if draft and is_read else answer["kind"]
        is_good = is_read or result == "unchanged"
        # One that robots.txt led to in vain gets no row: it is tried again when robots.txt is next read.
        if is_good or own or result == "deferred":
            validators = answer if is_read else own
            row = (
                *(answer["hash"], url, answer["host"], kind, depth, nesting, self._due(answer, kind, is_good)),
                *(validators.get("etag"), validators.get("last_modified")),
                None if result == "deferred" else answer["fetched_at"],
                (draft and draft.reason) or answer["reason"],
            )
            self._out["source_news"].add((*row, True))
        if draft and is_read:
            self._add_entries(answer, draft)
            children = draft.sources
        else:
            children = [(draft.redirect, kind)] if draft and draft.redirect else []
        for child, child_kind in children if nesting < MAX_NESTING else ():
            # A site may keep its sitemaps on another host, but a guessed address is not followed off the site.
            if own or is_read or self._belongs(child, url):
                self._announce(child, child_kind, depth, nesting + 1)

    def announced_by_page(self, answer: dict[str, Any], draft: Draft) -> None:
        if self._settings.sitemaps.enabled:
            for url, kind in draft.sources:
                if self._belongs(url, answer["url"]):
                    self._announce(url, kind, answer["depth"], 0)

    def _belongs(self, url: str, announcer: str) -> bool:
        return is_twin(url, announcer) or not self._scope.refusal(url, 0)

    def _announce(self, url: str, kind: str, depth: int, nesting: int) -> None:
        if (key := f"{depth} {url}") not in self._announced:
            self._announced.add(key)
            row = text_id(url), url, text_id(host_of(url)), kind, depth, nesting, self._plan.started_at
            self._out["source_news"].add((*row, None, None, None, None, False))

    def _add_entries(self, answer: dict[str, Any], draft: Draft) -> None:
        now, max_age = answer["fetched_at"], self._settings.sitemaps.max_age
        dates = draft.link_dates or [None] * len(draft.links)
        entries = [
            (link, date if date is not None and date < now + DAY else None)  # a date far ahead says nothing
            for link, date in zip(draft.links, dates, strict=True)
            if max_age is None or date is None or date >= now - max_age
        ]
        parent = Parent(answer["url"], place_of(answer["position"], answer["step"], True), answer["depth"] + 1, True)
        self._out.source(parent, [link for link, _ in entries], [date for _, date in entries])

    def _due(self, answer: dict[str, Any], kind: str, is_good: bool) -> float | None:
        if answer["result"] == "deferred":
            return self._plan.started_at
        recrawl = self._settings.site(host_of(answer["url"])).recrawl
        if answer["result"] == "retry":
            return answer["fetched_at"] + SLACK * min(HOUR, recrawl.after or HOUR)
        if recrawl.after is None:
            return None
        interval = recrawl.seeds_after if kind == "feed" or answer["kind"] == "page" else self._settings.sitemaps.after
        return answer["fetched_at"] + SLACK * min(interval if is_good else _AFTER_A_FAILURE, recrawl.after)
