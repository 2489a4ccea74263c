"""What the dashboard reads from a store. Only look-ups of URLs and hosts touch a table that grows with the crawl."""

import json
import time
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import pyarrow.compute as pc

from crawlround.config.model import Settings
from crawlround.ids import text_id
from crawlround.pipeline import STAGES
from crawlround.reports import hosts
from crawlround.reports.overview import load_overview
from crawlround.reports.snapshot import EVERYTHING, Snapshot, of_hosts, of_urls
from crawlround.reports.survey import titled
from crawlround.reports.why import Explanation, why
from crawlround.store import lock
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Commit, Kind, Store
from crawlround.store.selection import Condition, Wanted
from crawlround.web.urls import parse_host
from crawlround.work.plan import Work, fetch_progress

ROUNDS_SHOWN = 60
PAGE_SIZE = 100
_TILES = {
    "waiting": ("queued",),
    "duplicates": ("duplicate",),
    "redirects": ("redirected",),
    "not documents": ("fetched",),
    "blocked or skipped": ("blocked", "skipped"),
    "failed or gone": ("failed", "gone"),
}


class StoreAsOfNow(Store):
    """For one request, so that all parts of a view show the same commit."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.files)
        self._latest = store.latest()

    def latest(self) -> Commit:
        return self._latest

    def commit(self, number: int, folder: str = "commits") -> Commit:
        is_latest = (number, folder) == (self._latest.number, "commits")
        return self._latest if is_latest else super().commit(number, folder)


@dataclass
class Activity:
    """What is going on now."""

    commit: int
    owner: str | None
    is_of_a_dag: bool
    work: str | None = None  # the unfinished round or replay, by name
    started_at: float | None = None
    stages: dict[str, str] = field(default_factory=dict)  # stage -> done, current or waiting
    fetched: tuple[int, int] | None = None


def activity(store: Store) -> Activity:
    claim = lock.holder(store)
    owner = claim.owner if claim and lock.lives(store, claim) else None
    now = Activity(store.latest().number, str(owner) if owner else None, bool(owner and owner.kind == "dag"))
    work = Work(store, now.commit + 1)
    if plan := work.plan():
        now.work = f"Round {plan.round}" if plan.kind == Kind.ROUND else f"A {plan.kind}"
        now.started_at, now.fetched = plan.started_at, fetch_progress(store)
        done = {name.removesuffix(".json") for name in store.files.names(work.folder)}
        in_line = [stage.name for stage in STAGES.values() if not (stage.in_background or work.leaves_out(stage))]
        current = next((stage for stage in in_line if stage not in done), None)
        now.stages = {s: "done" if s in done else "current" if s == current else "waiting" for s in in_line}
    return now


def tiles(commit: Commit) -> dict[str, int]:
    """Each known URL in one of them. A kept page counts as such, whatever became of its last attempt."""
    kept = commit.figures.get("kept", {"fetched": commit.documents})
    outside = {status: max(0, count - kept.get(status, 0)) for status, count in commit.urls.items()}
    others = {label: sum(outside.get(status, 0) for status in statuses) for label, statuses in _TILES.items()}
    return {"in the corpus": commit.documents} | others


def recent_rounds(store: Store, commit: Commit) -> list[dict[str, Any]]:
    """The figures of the last rounds, oldest first."""
    wanted = range(max(commit.rounds - ROUNDS_SHOWN, 0) + 1, commit.rounds + 1)
    with Snapshot(store, commit) as snapshot:
        rows = snapshot.rows("history", Wanted.among("round", wanted), ["round", "commit", "committed_at", "figures"])
    found = {row["round"]: json.loads(row.pop("figures")) | row for row in sorted(rows, key=itemgetter("commit"))}
    return [found[number] for number in sorted(found)]


def overview(store: Store, settings: Settings) -> dict[str, Any] | None:
    """The summary written at commit, with what has no need of a commit to change: blocks, pauses and delays."""
    summary = load_overview(store.files)
    if summary:
        summary["blocked_hosts"] = sorted(blocked_hosts(store.files))
        _bring_up_to_date(summary["hosts"], store, settings)
    return summary


def find_hosts(
    store: Store, settings: Settings, part: str, skip: int = 0, exact: bool = False
) -> tuple[list[dict[str, Any]], int]:
    """A page of the hosts with `part` in their names, the worst off first, and how many there are."""
    part = part.strip().lower()
    if not exact:
        is_address = not part.isascii() or any(mark in part for mark in "/:?#")
        part = ((is_address and parse_host(part)) or part).removeprefix("www.")
    named = Wanted(condition=Condition(("name",), lambda rows: pc.match_substring(rows["name"], part).to_numpy()))
    wanted = of_hosts([text_id(part)]) if exact else named if part else EVERYTHING
    with Snapshot(store) as snapshot:
        matching = hosts.Hosts(snapshot, time.time(), wanted)
        found = matching.described(matching.worst(skip + PAGE_SIZE)[skip:])
    _bring_up_to_date(found, store, settings)
    return found, len(matching.table) if found else 0


def failing_urls(store: Store, host: str, skip: int) -> tuple[list[dict[str, Any]], int]:
    """A page of a host's URLs that fail, are held or are gone, and how many there are."""
    with Snapshot(store) as snapshot:
        return hosts.failing_urls(snapshot, text_id(host), skip, PAGE_SIZE)


def _bring_up_to_date(listed: list[dict[str, Any]], store: Store, settings: Settings) -> None:
    blocked, now = blocked_hosts(store.files), time.time()
    for host in listed:
        host["blocked"] = host["name"] in blocked
        host["paused"] = (host["paused_until"] or 0) > now
        host["own_delay"] = settings.site(host["name"]).politeness.delay


def explain(store: Store, settings: Settings, url: str) -> tuple[Explanation, str | None]:
    """With the page's title, if it is in the corpus."""
    answer = why(store, settings, url)
    if not answer.in_corpus:
        return answer, None
    with Snapshot(store) as snapshot:
        found = titled(snapshot, snapshot.find("state", of_urls(answer.url), ["hash", "version"]))
    return answer, next((page["title"] for page in found.values()), None)
