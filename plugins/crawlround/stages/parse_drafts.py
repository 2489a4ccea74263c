"""The first pass of `parse`: from WARC records to links and drafts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from isal import isal_zlib

from crawlround.config.model import Settings
from crawlround.fetch.warc import read_response
from crawlround.frontier.discovery import Parent, place_of
from crawlround.frontier.scope import Scope, is_twin
from crawlround.frontier.urls import host_of
from crawlround.parse.furniture import layout
from crawlround.parse.model import Capture, Draft
from crawlround.stages.draft_files import Answer, Drafts, write_draft
from crawlround.stages.garbage import collected_rarely
from crawlround.stages.guarded_reader import guarded_reader
from crawlround.stages.link_writer import LinkWriter, followed
from crawlround.stages.shares import Share, read_share
from crawlround.stages.sources import SourceNews
from crawlround.stages.tables import FETCH_LIST
from crawlround.stages.work import Places, Plan
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import OUTCOMES

_LAST_STEP = 99


@dataclass
class ReadSetup:
    settings: Settings
    places: Places
    plan: Plan
    scope: Scope
    seeds: frozenset[str]
    fetch_list: list[str]


@dataclass
class ReadResult:
    drafts: Drafts
    tables: Tables = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@collected_rarely()
def read_answers(setup: ReadSetup, with_tika: bool, task: tuple[int, Share]) -> ReadResult:
    number, share = task
    name = f"tika-{number}" if with_tika else str(number)
    files = setup.places.files
    table = read_share(files, share)
    result = ReadResult(Drafts(f"{setup.places.folder('drafts')}/{name}", np.unique(table["host"].to_numpy())))
    with (
        guarded_reader(setup.settings, setup.places, name) as reader,
        files.writing(result.drafts.path) as drafts,
        LinkWriter(setup.places, name, setup.scope, setup.settings.traps) as out,
    ):
        if setup.plan.kind == "round" and not with_tika:
            out["new_outcomes"].add_table(table)
        recorder = _Recorder(setup, out, result, table)
        for answer, capture in _captures(setup, table.to_pylist(), result.warnings):
            if capture is None:
                draft = Draft("redirect", redirect=answer["location"]) if answer["result"] == "redirect" else None
            elif (draft := reader.read_with_tika(capture) if with_tika else reader.read(capture)) is None:
                out["for_tika"].add([answer[column] for column in OUTCOMES.names])
                continue
            recorder.record(answer, draft)
            if draft and answer["kind"] == "page":
                write_draft(drafts, answer, draft)
    result.tables = out.written
    return result


def _captures(setup: ReadSetup, answers: list[Answer], warnings: list[str]) -> Iterator[tuple[Answer, Capture | None]]:
    """An answer whose record is lost is left out, so that its page stays as it was."""
    yield from ((answer, None) for answer in answers if answer["result"] != "ok")
    archived = sorted((a for a in answers if a["result"] == "ok"), key=lambda a: (a["warc"], a["warc_offset"]))
    for warc, group in groupby(archived, lambda answer: answer["warc"]):
        try:
            stream = setup.places.files.open(warc)
        except FileNotFoundError:
            warnings.append(f"{warc} is missing, so {len(list(group))} pages were left as they were.")
            continue
        with stream:
            for answer in group:
                stream.seek(answer["warc_offset"])
                try:
                    _, headers, body = read_response(stream.read(answer["warc_length"]))
                except (ValueError, IndexError, isal_zlib.error):  # type: ignore[misc]  # its stub says it is no class
                    warnings.append(f"The record of {answer['url']} in {warc} is damaged; the page was left as it was.")
                    continue
                signal = answer["content_signal"]
                yield answer, Capture(answer["url"], headers, body, answer["truncated"], answer["kind"], signal)


class _Recorder:
    """Writes what each answer says about other URLs."""

    def __init__(self, setup: ReadSetup, out: LinkWriter, result: ReadResult, answers: pa.Table) -> None:
        self._setup, self._out, self._result = setup, out, result
        self._version = setup.places.commit
        listed = read_matching(setup.places.files, setup.fetch_list, FETCH_LIST, "position", answers["position"])
        self._listed = {row["position"]: row for row in listed.to_pylist()}
        self._sources = SourceNews(setup.settings, setup.scope, setup.plan, out)

    def record(self, answer: Answer, draft: Draft | None) -> None:
        listed = self._listed.get(answer["position"], {})
        is_page = answer["kind"] == "page"
        if not is_page or (draft and draft.verdict in ("sitemap", "feed")):
            self._sources.visited(answer, draft, listed)
        if is_page and answer["step"]:
            # Most hops are found as the target of the redirect before; not so those within a cookie check.
            self._out.found.add(
                Parent(None, place_of(answer["position"], _LAST_STEP), answer["depth"]), [answer["url"]]
            )
        if is_page and draft and draft.verdict not in ("sitemap", "feed", "unreadable"):
            self._page(answer, draft, listed)

    def _page(self, answer: Answer, draft: Draft, listed: dict[str, Any]) -> None:
        url, key = answer["url"], (answer["hash"], self._version, answer["host"])
        is_redirect = draft.verdict == "redirect"
        if is_redirect:
            draft.links, draft.anchors, draft.nofollow = (
                ([draft.redirect], [""], []) if draft.redirect else ([], [], [])
            )
            if draft.redirect and answer["depth"] == 0:
                self._seed_redirect(listed.get("url") or url, draft.redirect)
        if draft.links:
            row = (*key, url, is_redirect, draft.links, draft.anchors, draft.nofollow)
            self._out["new_links"].add(row, 250 * len(draft.links))
        # A redirect within a host is followed at once, and the page that it leads to pays out the cash.
        passes_on = is_redirect and answer["result"] == "redirect" and host_of(draft.redirect or url) == host_of(url)
        cash = 0.0 if passes_on else listed.get("cash", 0.0)
        place = place_of(answer["position"], answer["step"])
        parent = Parent(url, place, answer["depth"] + (not is_redirect), is_redirect=is_redirect, cash=cash)
        self._out.page(answer["hash"], self._version, parent, followed(draft.links, draft.nofollow))
        self._sources.announced_by_page(answer, draft)
        sample_ends_at = listed.get("sample_ends_at")
        may_be_sampled = self._setup.settings.parse.boilerplate and (
            sample_ends_at is None or answer["hash"] <= sample_ends_at
        )
        if may_be_sampled and draft.verdict == "document" and draft.blocks:
            blocks, sizes = layout(draft)
            self._out["seen_layouts"].add(
                (answer["host"], answer["hash"], self._version, blocks, sizes), 80 * len(blocks)
            )

    def _seed_redirect(self, seed: str, target: str) -> None:
        refusal = self._setup.scope.refusal(target, 0)
        if not refusal or seed not in self._setup.seeds:
            return
        if is_twin(seed, target) and not Scope(self._setup.settings, [seed], [(target, seed)]).refusal(target, 0):
            self._out.found.vouch_for(target)
            self._out["new_added_seeds"].add((target, seed))
        else:
            self._result.warnings.append(
                f"The seed {seed} redirects to {target}, which is {refusal}. To crawl it, add {target} to the seeds."
            )
