"""The first pass of `parse`: from WARC records to links and parsed pages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.fetch.auth.sign_out import drop_sign_out_links
from crawlround.frontier.discovery import Parent, place_of
from crawlround.frontier.roots import is_twin
from crawlround.frontier.scope import Scope
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.reader import Reader
from crawlround.parse.steps import Steps, in_batches
from crawlround.parse.text.boilerplate import layout
from crawlround.stages.parse.guarded_reader import ChildReader, guarded_reader
from crawlround.stages.parse.page_files import OutcomeRow, PageFile, write_page
from crawlround.stages.parse.renderings import not_rendered, with_rendering
from crawlround.stages.parse.shares import Share, read_share
from crawlround.stages.parse.sources import SourceNews
from crawlround.state.link_writer import LinkWriter
from crawlround.state.stand_ins import note_short_page
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import OUTCOMES
from crawlround.warc.reader import DamagedWarcError, read_response
from crawlround.web.urls import host_of
from crawlround.work.attempts import AttemptPaths
from crawlround.work.gc_tuning import collected_rarely
from crawlround.work.plan import Plan
from crawlround.work.tables import FETCH_LIST

_LAST_STEP = 99


@dataclass
class ReadSetup:
    settings: Settings
    attempt: AttemptPaths
    plan: Plan
    scope: Scope
    fetch_list: list[str]
    topic: list[str]


@dataclass
class ReadResult:
    parsed_pages: PageFile
    tables: Tables = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    unread: dict[tuple[int, str], str] = field(default_factory=dict)  # one warning for each host and typed field


@collected_rarely()
def read_outcomes(setup: ReadSetup, with_tika: bool, task: tuple[int, Share]) -> ReadResult:
    number, share = task
    name = f"tika-{number}" if with_tika else str(number)
    files = setup.attempt.files
    table = read_share(files, share)
    hosts, hashes = (np.unique(table[column].to_numpy()) for column in ("host", "hash"))
    result = ReadResult(PageFile(f"{setup.attempt.folder('parsed_pages')}/{name}", hosts, hashes))
    with (
        guarded_reader(setup.settings, setup.attempt, name) as reader,
        files.writing(result.parsed_pages.path) as parsed_pages,
        LinkWriter(setup.attempt, name, setup.scope, setup.settings.traps) as out,
    ):
        if setup.plan.kind == "round" and not with_tika:
            out["new_outcomes"].add_table(table)
        recorder = _Recorder(setup, out, result, table)
        outcomes = table.to_pylist()
        for outcome, capture in _captures(setup, not_rendered(outcomes), result.warnings):
            if capture and (shell := reader.read(capture)):
                parent = Parent(outcome["url"], place_of(outcome["position"], outcome["step"]), outcome["depth"] + 1)
                out.page(outcome["hash"], setup.attempt.commit, parent, shell.links, shell.nofollow)
        captures = _captures(setup, outcomes, result.warnings)
        for batch in in_batches(_read(reader, with_tika, *each) for each in captures):
            for outcome, parsed in batch:
                if parsed or outcome["result"] != "ok":
                    recorder.record(outcome, parsed)
                else:
                    out["for_tika"].add([outcome[column] for column in OUTCOMES.names])
            for outcome, parsed in batch:
                if parsed and outcome["kind"] == "page":
                    write_page(parsed_pages, outcome, parsed)
    result.tables = out.written
    return result


def _read(
    reader: Reader | ChildReader, with_tika: bool, outcome: OutcomeRow, capture: Capture | None
) -> Steps[tuple[OutcomeRow, ParsedPage | None]]:
    if capture is None:
        is_redirect = outcome["result"] == "redirect"
        return outcome, ParsedPage("redirect", redirect=outcome["location"]) if is_redirect else None
    return outcome, reader.read_with_tika(capture) if with_tika else (yield from reader.read_in_steps(capture))


def _waiting(parsed: ParsedPage) -> str:
    return f"A document waits, with any others like it, because {parsed.reason}"


def _captures(
    setup: ReadSetup, outcomes: list[OutcomeRow], warnings: list[str]
) -> Iterator[tuple[OutcomeRow, Capture | None]]:
    """An answer whose record is lost is left out, so that its page stays as it was."""
    yield from ((outcome, None) for outcome in outcomes if outcome["result"] != "ok")
    archived = sorted((a for a in outcomes if a["result"] == "ok"), key=lambda a: (a["warc"], a["warc_offset"]))
    for warc, group in groupby(archived, lambda outcome: outcome["warc"]):
        try:
            stream = setup.attempt.files.open(warc)
        except FileNotFoundError:
            warnings.append(f"{warc} is missing, so {len(list(group))} pages were left as they were.")
            continue
        with stream:
            for outcome in group:
                stream.seek(outcome["warc_offset"])
                try:
                    _, headers, body = read_response(stream.read(outcome["warc_length"]))
                    signal = outcome["content_signal"]
                    capture = Capture(outcome["url"], headers, body, outcome["truncated"], outcome["kind"], signal)
                    capture = with_rendering(setup.attempt.files, outcome, capture)
                except DamagedWarcError:
                    warnings.append(
                        f"The record of {outcome['url']} in {warc} is damaged; the page was left as it was."
                    )
                    continue
                yield outcome, capture


class _Recorder:
    """Writes what each answer says about other URLs."""

    def __init__(self, setup: ReadSetup, out: LinkWriter, result: ReadResult, outcomes: pa.Table) -> None:
        self._setup, self._out, self._result = setup, out, result
        self._version = setup.attempt.commit
        listed = read_matching(setup.attempt.files, setup.fetch_list, FETCH_LIST, "position", outcomes["position"])
        self._listed = {row["position"]: row for row in listed.to_pylist()}
        self._sources = SourceNews(setup.settings, setup.scope, setup.plan, out)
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
            note_short_page(self._out, outcome, parsed)
        if is_page and outcome["step"]:
            # Most hops are found as the target of the redirect before; not so those within a cookie check.
            self._out.found.add(
                Parent(None, place_of(outcome["position"], _LAST_STEP), outcome["depth"]), [outcome["url"]]
            )
        if is_page and parsed and parsed.verdict not in ("sitemap", "feed", "unreadable", "deferred"):
            self._page(outcome, parsed, listed)

    def _page(self, outcome: OutcomeRow, parsed: ParsedPage, listed: dict[str, Any]) -> None:
        url, key = outcome["url"], (outcome["hash"], self._version, outcome["host"])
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
        if parsed.links:
            row = (*key, url, is_redirect, parsed.links, parsed.anchors, parsed.nofollow)
            self._out["new_links"].add(row, 250 * len(parsed.links))
        if self._meanings:
            self._meanings.record(self._out, outcome, parsed)
        # A redirect within a host is followed at once, and the page that it leads to pays out the cash.
        passes_on = is_redirect and outcome["result"] == "redirect" and host_of(parsed.redirect or url) == host_of(url)
        cash = 0.0 if passes_on else listed.get("cash", 0.0)
        place = place_of(outcome["position"], outcome["step"])
        parent = Parent(url, place, outcome["depth"] + (not is_redirect), is_redirect=is_redirect, cash=cash)
        self._out.page(outcome["hash"], self._version, parent, parsed.links, parsed.nofollow)
        self._sources.announced_by_page(outcome, parsed)
        sample_ends_at = listed.get("sample_ends_at")
        may_be_sampled = self._setup.settings.parse.boilerplate and (
            sample_ends_at is None or outcome["hash"] <= sample_ends_at
        )
        if may_be_sampled and parsed.verdict == "document" and parsed.blocks:
            blocks, sizes = layout(parsed)
            self._out["seen_layouts"].add(
                (outcome["host"], outcome["hash"], self._version, blocks, sizes), 80 * len(blocks)
            )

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
            self._out["new_added_seeds"].add((target, seed))
        elif refusal:
            self._result.warnings.append(
                f"The seed {seed} redirects to {target}, which is {refusal}. To crawl it, add {target} to the seeds."
            )
