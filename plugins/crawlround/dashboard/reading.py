"""What the dashboard reads from a store. Only look-ups of URLs and hosts touch a table that grows with the crawl."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from crawlround.causes import Cause
from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.ids import text_id
from crawlround.pipeline import STAGES
from crawlround.reports.overview import load_overview
from crawlround.reports.overview_tally import FAILING, STATUSES
from crawlround.reports.why import Explanation, why
from crawlround.store import lock
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import read_rows
from crawlround.store.views import connect, rows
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
_PUT_OFF = (Cause.HOST_FAILING.value, Cause.ROBOTS_UNREACHABLE.value, Cause.THROTTLED.value, Cause.LOGIN_FAILED.value)
# One of STATUSES, as Tally counts them.
_STATE = f"""CASE
    WHEN held_cause <> '{Cause.OUT_OF_SCOPE}' THEN 'held' WHEN status = 'queued' AND failures > 0 THEN 'retrying'
    ELSE status
END"""
_HOSTS = f"""
    WITH named AS (FROM raw.hosts WHERE name = $1 OR (NOT $4 AND contains(name, $1))), counted AS (
        SELECT host, {", ".join(f"count_if(state = '{status}')::BIGINT AS {status}" for status in STATUSES)},
            count_if(state <> 'source') AS size,
            arg_min(coalesce(held_reason, reason), seq) FILTER (state IN ('failed', 'retrying', 'held')) AS an_error
        FROM (SELECT *, {_STATE} AS state FROM raw.state) SEMI JOIN named USING (host) GROUP BY host
    )
    SELECT * REPLACE (coalesce(error, an_error) AS error), count(*) OVER () AS matches,
        coalesce(paused_until > $2 OR failures > 0, false) AS is_down
    FROM named LEFT JOIN counted USING (host)
    ORDER BY CASE WHEN is_down THEN 1 ELSE ({" + ".join(FAILING)}) / greatest(size, 1) END DESC,
        is_down DESC, size DESC, name
    LIMIT {PAGE_SIZE} OFFSET $3
"""
_FAILING_URLS = f"""
    WITH failing AS (
        SELECT seq, {_STATE} AS standing, kept, coalesce(held_reason, reason) AS reason, count(*) OVER () AS total
        FROM raw.state
        WHERE host = $1
            AND (standing IN {FAILING} OR held_cause IS NOT NULL OR (status = 'queued' AND cause IN {_PUT_OFF}))
        ORDER BY kept DESC, seq LIMIT {PAGE_SIZE} OFFSET $2
    )
    SELECT f.*, u.url FROM failing f JOIN (FROM raw.urls WHERE host = $1) u USING (seq) ORDER BY kept DESC, seq
"""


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
        now.work = f"Round {plan.round}" if plan.kind == "round" else f"A {plan.kind}"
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
    found: dict[int, dict[str, Any]] = {}
    for path in sorted(commit.paths("history"), reverse=True):
        if len(found) == len(wanted):
            break
        try:
            for row in read_rows(store.files, [path], ["round", "committed_at", "figures"]):
                if row["round"] is not None and row["round"] in wanted:
                    found[row["round"]] = json.loads(row.pop("figures")) | row
        except pa.ArrowInvalid as error:
            raise CrawlError(f"{store.files.uri(path)} is damaged: {error}") from error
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
    with connect(store) as database:
        hosts = rows(database, _HOSTS, part, time.time(), skip, exact)
    for host in hosts:
        host["urls"] = {status: host.pop(status) or 0 for status in STATUSES}
    _bring_up_to_date(hosts, store, settings)
    return hosts, hosts[0]["matches"] if hosts else 0


def failing_urls(store: Store, host: str, skip: int) -> tuple[list[dict[str, Any]], int]:
    """A page of a host's URLs that fail, are held or are gone, and how many there are."""
    with connect(store) as database:
        found = rows(database, _FAILING_URLS, text_id(host), skip)
    return found, found[0]["total"] if found else 0


def _bring_up_to_date(hosts: list[dict[str, Any]], store: Store, settings: Settings) -> None:
    blocked, now = blocked_hosts(store.files), time.time()
    for host in hosts:
        host["blocked"] = host["name"] in blocked
        host["paused"] = (host["paused_until"] or 0) > now
        host["own_delay"] = settings.site(host["name"]).politeness.delay


def explain(store: Store, settings: Settings, url: str) -> tuple[Explanation, str | None]:
    """With the page's title, if it is in the corpus."""
    answer = why(store, settings, url)
    if not answer.in_corpus:
        return answer, None
    with connect(store) as database:
        found = rows(database, "SELECT title FROM raw.live_documents WHERE hash = ?", text_id(answer.url))
    return answer, found[0]["title"] if found else None
