"""What a round learns of sitemaps and feeds: their entries, and when to read each again."""

from typing import Any

from crawlround.causes import Cause
from crawlround.config.model import DAY, HOUR, Settings
from crawlround.frontier.discovery import Parent, place_of
from crawlround.frontier.roots import is_twin
from crawlround.frontier.scope import Scope
from crawlround.ids import text_id
from crawlround.parse.model import ParsedPage
from crawlround.stages.parse.link_writer import LinkWriter
from crawlround.state.rules import SLACK
from crawlround.web.urls import host_of
from crawlround.work.plan import Plan

FEEDS_PER_HOST = 10
MAX_NESTING = 5
_AFTER_A_FAILURE = 7 * DAY
_HTML = ("text/html", "application/xhtml+xml")


class SourceNews:
    def __init__(self, settings: Settings, scope: Scope, plan: Plan, out: LinkWriter) -> None:
        self._settings, self._scope, self._plan, self._out = settings, scope, plan, out
        self._announced: set[str] = set()

    def visited(self, outcome: dict[str, Any], parsed: ParsedPage | None, listed: dict[str, Any]) -> None:
        url, result, depth = outcome["url"], outcome["result"], outcome["depth"]
        own = listed if listed.get("url") == url and listed["kind"] != "page" else {}
        nesting = listed["nesting"] if listed.get("kind", "page") != "page" else 0
        is_read = parsed is not None and parsed.verdict in ("sitemap", "feed")
        kind = parsed.verdict if parsed and is_read else outcome["kind"]
        is_good = is_read or result == "unchanged"
        # One that robots.txt led to in vain gets no row: it is tried again when robots.txt is next read.
        if is_good or own or result == "deferred":
            validators = outcome if is_read else own
            cause, reason = (
                (parsed.cause, parsed.reason) if parsed and parsed.reason else (outcome["cause"], outcome["reason"])
            )
            self._out["source_news"].add(
                _source(url, kind, depth, nesting, self._due(outcome, kind, is_good))
                | {name: validators.get(name) for name in ("etag", "last_modified")}
                | {"visited": True, "visited_at": None if result == "deferred" else outcome["fetched_at"]}
                | {"cause": cause, "reason": reason}
            )
        if own and parsed and (not is_read or parsed.content_type in _HTML):
            self._out["former_sources"].add({"hash": outcome["hash"]})
        if parsed and is_read:
            self._add_entries(outcome, parsed)
            children = parsed.sources
        else:
            children = [(parsed.redirect, kind)] if parsed and parsed.redirect else []
        for child, child_kind in children if nesting < MAX_NESTING else ():
            # A site may keep its sitemaps on another host, but a guessed address is not followed off the site.
            if own or is_read or self._belongs(child, url):
                self._announce(child, child_kind, depth, nesting + 1)

    def announced_by_page(self, outcome: dict[str, Any], parsed: ParsedPage) -> None:
        if self._settings.sitemaps.enabled:
            for url, kind in parsed.sources:
                if self._belongs(url, outcome["url"]):
                    self._announce(url, kind, outcome["depth"], 0)

    def _belongs(self, url: str, announcer: str) -> bool:
        return is_twin(url, announcer) or not self._scope.refusal(url, 0)

    def _announce(self, url: str, kind: str, depth: int, nesting: int) -> None:
        if (key := f"{depth} {url}") not in self._announced:
            self._announced.add(key)
            row = _source(url, kind, depth, nesting, self._plan.started_at)
            self._out["source_news"].add(row | {"visited": False, "cause": Cause.WAITING})

    def _add_entries(self, outcome: dict[str, Any], parsed: ParsedPage) -> None:
        now, max_age = outcome["fetched_at"], self._settings.sitemaps.max_age
        dates = parsed.link_dates or [None] * len(parsed.links)
        entries = [
            (link, date if date is not None and date < now + DAY else None)  # a date far ahead says nothing
            for link, date in zip(parsed.links, dates, strict=True)
            if max_age is None or date is None or date >= now - max_age
        ]
        parent = Parent(
            outcome["url"], place_of(outcome["position"], outcome["step"], True), outcome["depth"] + 1, True
        )
        self._out.source(parent, [link for link, _ in entries], [date for _, date in entries])

    def _due(self, outcome: dict[str, Any], kind: str, is_good: bool) -> float | None:
        if outcome["result"] == "deferred":
            return self._plan.started_at
        recrawl = self._settings.site(host_of(outcome["url"])).recrawl
        if outcome["result"] == "retry":
            return outcome["fetched_at"] + SLACK * min(HOUR, recrawl.after or HOUR)
        if recrawl.after is None:
            return None
        sitemaps, is_feed = self._settings.sitemaps, kind == "feed" or outcome["kind"] == "page"
        if is_good and not is_feed and "after" in sitemaps.model_fields_set:
            return outcome["fetched_at"] + SLACK * sitemaps.after
        interval = recrawl.seeds_after if is_feed else sitemaps.after
        return outcome["fetched_at"] + SLACK * min(interval if is_good else _AFTER_A_FAILURE, recrawl.after)


def _source(url: str, kind: str, depth: int, nesting: int, due: float | None) -> dict[str, Any]:
    key = {"hash": text_id(url), "url": url, "host": text_id(host_of(url))}
    return key | {"kind": kind, "depth": depth, "nesting": nesting, "due": due}
