"""Writes what each outcome says about other URLs."""

import re
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from crawlround.fetch.auth.sign_out import drop_sign_out_links
from crawlround.frontier.discovery import Parent, place_of
from crawlround.frontier.roots import is_twin
from crawlround.frontier.scope import Scope
from crawlround.parse.error_notices import BRIEF, tells_of_an_error
from crawlround.parse.model import ParsedPage
from crawlround.parse.removed_words import without_words
from crawlround.stages.parse.captures import OutcomeRow
from crawlround.stages.parse.link_writer import LinkWriter
from crawlround.stages.parse.setup import ParseResult, ParseSetup
from crawlround.stages.parse.sources import SourceNews
from crawlround.store.parquet import read_matching
from crawlround.web.urls import host_of, origin_of
from crawlround.work.tables import FETCH_LIST

_LAST_STEP = 99
_GUESSED = re.compile(r"https?://[^/]+/sitemap\.(?:xml|htm)")  # asked of every site, whether it has one or not
_WITHOUT_LINKS = ("sitemap", "feed", "unreadable", "deferred")
_LISTED = pa.schema(
    FETCH_LIST.field(name) for name in ("position", "url", "kind", "etag", "last_modified", "cash", "nesting")
)


class LinkRecorder:
    def __init__(self, setup: ParseSetup, out: LinkWriter, result: ParseResult, outcomes: pa.Table) -> None:
        self._setup, self._out, self._result = setup, out, result
        self._version = setup.attempt.commit
        listed = read_matching(setup.attempt.files, setup.fetch_list, _LISTED, "position", outcomes["position"])
        self._listed = {row["position"]: row for row in listed.to_pylist()}
        self._sources = SourceNews(setup.settings, setup.scope, setup.plan, out)
        # By position and step
        self._unwritten_meanings: dict[tuple[int, int], dict[str, Any]] = {}
        self._unfollowed_hosts: dict[tuple[int, int], list[int] | None] = {}
        self._meanings = None
        if setup.settings.focus:
            from crawlround.stages.focus.recorder import MeaningRecorder  # other crawls need not load a stemmer

            self._meanings = MeaningRecorder(setup.settings, setup.attempt, setup.scope, setup.topic)

    def record(self, outcome: OutcomeRow, parsed: ParsedPage | None) -> None:
        if parsed and parsed.verdict == "deferred" and (warning := _waiting(parsed)) not in self._result.warnings:
            self._result.warnings.append(warning)
        if parsed and parsed.unread and parsed.verdict == "document":
            self._result.unread |= {(outcome["host"], path): text for path, text in parsed.unread.items()}
        listed = self._listed.get(outcome["position"], {})
        is_page = outcome["kind"] == "page"
        if not is_page or (parsed and parsed.verdict in ("sitemap", "feed")):
            self._sources.visited(outcome, parsed, listed)
        if parsed and parsed.notice is not None:
            _note_short_page(self._out, outcome, parsed)
        if is_page and outcome["step"]:
            # Most hops are found as the target of the redirect before; not so those within a cookie check.
            self._out.found.add(
                Parent(None, place_of(outcome["position"], _LAST_STEP), outcome["depth"]), [outcome["url"]]
            )
        if is_page and parsed and parsed.verdict not in _WITHOUT_LINKS:
            self._page(outcome, parsed, listed)

    def write_link_texts(self, outcome: OutcomeRow, parsed: ParsedPage, removed: Collection[str] | None = ()) -> None:
        """For a recorded page, once `steps` have run. `removed` are the words that they took out; None is all."""
        key = outcome["position"], outcome["step"]
        unfollowed_hosts = self._unfollowed_hosts.pop(key, None)
        if parsed.links and parsed.verdict not in _WITHOUT_LINKS:
            links = {
                "hash": outcome["hash"],
                "version": self._version,
                "host": outcome["host"],
                "source": outcome["url"],
                "redirect": parsed.verdict == "redirect",
                "targets": parsed.links,
                "anchors": _cleaned(parsed.anchors, removed),
                "nofollow": parsed.nofollow,
                "unfollowed_hosts": unfollowed_hosts,
            }
            self._out["new_links"].add(links, 250 * len(parsed.links))
        if row := self._unwritten_meanings.pop(key, None):
            row["anchors"] = row["anchors"] and _cleaned(row["anchors"], removed)
            self._out["new_meanings"].add(row, 4_000 + 200 * len(parsed.links))

    def follow_shell(self, outcome: OutcomeRow, shell: ParsedPage) -> None:
        """For a page that could not be rendered."""
        parent = Parent(outcome["url"], place_of(outcome["position"], outcome["step"]), outcome["depth"] + 1)
        self._out.page(outcome["hash"], self._version, parent, shell.links, shell.nofollow)

    def _page(self, outcome: OutcomeRow, parsed: ParsedPage, listed: dict[str, Any]) -> None:
        url = outcome["url"]
        is_redirect = parsed.verdict == "redirect"
        if is_redirect:
            parsed.links, parsed.anchors, parsed.nofollow = (
                ([parsed.redirect], [""], []) if parsed.redirect else ([], [], [])
            )
            if parsed.redirect and outcome["depth"] == 0:
                self._seed_redirect(listed.get("url") or url, parsed.redirect)
        elif outcome["depth"] == 0 and 0 < len(parsed.links) == len(parsed.nofollow):
            self._seed_says_nofollow(url)
        if not is_redirect:
            drop_sign_out_links(parsed, self._setup.settings)
        if parsed.verdict in ("document", "shell") and (rule := self._setup.scope.only_followed(url)):
            parsed.verdict, parsed.reason, parsed.is_only_followed = "noindex", rule, True
        if self._meanings:
            self._unwritten_meanings[outcome["position"], outcome["step"]] = self._meanings.row_of(outcome, parsed)
        # A redirect within a host is followed at once, and the page that it leads to pays out the cash.
        passes_on = is_redirect and outcome["result"] == "redirect" and host_of(parsed.redirect or url) == host_of(url)
        cash = 0.0 if passes_on else listed.get("cash", 0.0)
        place = place_of(outcome["position"], outcome["step"])
        parent = Parent(url, place, outcome["depth"] + (not is_redirect), is_redirect=is_redirect, cash=cash)
        unfollowed_hosts = self._out.page(outcome["hash"], self._version, parent, parsed.links, parsed.nofollow)
        self._unfollowed_hosts[outcome["position"], outcome["step"]] = unfollowed_hosts
        self._sources.announced_by_page(outcome, parsed)

    def _seed_says_nofollow(self, url: str) -> None:
        if self._setup.scope.obeys_nofollow(url):
            self._result.warnings.append(
                f"The seed {url} says nofollow, so none of its links is followed. "
                f"If the site is yours, set `sites: {{{host_of(url)}: {{scope: {{nofollow: ignore}}}}}}`."
            )

    def _seed_redirect(self, seed: str, target: str) -> None:
        refusal = self._setup.scope.refusal(target, 0)
        if not (refusal or self._setup.scope.seed_origin_for(target)) or seed not in self._setup.scope.roots.seeds:
            return
        if is_twin(seed, target) and not Scope(self._setup.settings, [seed], [(target, seed)]).refusal(target, 0):
            self._out.found.vouch_for(target)
            self._out["new_added_seeds"].add({"url": target, "alias_of": seed})
        elif refusal:
            self._result.warnings.append(
                f"The seed {seed} redirects to {target}, which is {refusal}. To crawl it, add {target} to the seeds."
            )


def _note_short_page(out: LinkWriter, outcome: OutcomeRow, parsed: ParsedPage) -> None:
    """A page in place of a guessed sitemap shows what the site sends for any address, at no request of its own."""
    url = outcome["url"]
    if outcome["kind"] != "page":
        # Some sites send a real page for any address, and name it as canonical.
        if _GUESSED.fullmatch(url) and (parsed.canonical in (None, url) or "404" in (parsed.canonical or "")):
            out["seen_not_found"].add({"host": outcome["host"], "notice": parsed.notice, "round": outcome["round"]})
    else:
        may_be_missing = outcome["depth"] and "sitemap" not in url  # that real page is mostly the seed
        notice = parsed.notice if may_be_missing else None
        out["short_pages"].add(
            {"hash": outcome["hash"], "host": outcome["host"], "notice": notice, "gist": parsed.gist}
        )
        if sum(map(len, parsed.blocks)) <= BRIEF:
            is_error = tells_of_an_error(parsed, url.removeprefix(origin_of(url)))
            out["brief_pages"].add({"hash": outcome["hash"], "brief": parsed.gist, "is_error": is_error})


def _waiting(parsed: ParsedPage) -> str:
    return f"A document waits, with any others like it, because {parsed.reason}"


def _cleaned(anchors: list[str], removed: Collection[str] | None) -> list[str]:
    if removed is None:
        return [""] * len(anchors)
    return without_words(anchors, removed) if removed else anchors
