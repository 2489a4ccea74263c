"""The first stage. It alone chooses between crawling, resuming, replaying and doing nothing."""

import time
from datetime import UTC, datetime
from typing import Any

from crawlround.causes import Cause
from crawlround.config.model import Settings
from crawlround.config.round_settings import round_settings
from crawlround.errors import UsageError
from crawlround.stages.generate.fetch_list import write_fetch_list
from crawlround.stages.generate.from_archive import list_confirmed, list_replay, list_reread
from crawlround.stages.generate.rule_changes import refresh
from crawlround.stages.generate.unmatched_sites import unmatched_sites
from crawlround.stages.request import Decision, RoundRequest
from crawlround.state.clock import mend_times, stored_ahead
from crawlround.state.commit import commit_work
from crawlround.state.holds import has_held_answers, make_held_pages_due
from crawlround.state.rules import read_rules
from crawlround.store.commits import FORMAT, Commit, Kind, Store
from crawlround.store.parquet import read_rows
from crawlround.store.schemas import TABLES
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan, Work


def is_idle(settings: Settings, store: Store, request: RoundRequest) -> bool:
    """True only if `generate` would certainly do nothing. It needs no engine."""
    latest = store.latest()
    if latest.format < FORMAT or rounds_to_replay(store, latest, request):
        return False
    if refusal_of(settings, store, latest, request):
        return True
    if Work(store, latest.number + 1).plan() or archive_date(settings, request) is not None:
        return False
    if stored_ahead(store.files, latest, time.time()) or (request.is_manual and has_held_answers(latest)):
        return False
    rules = read_rules(settings, store.files, latest.paths("added_seeds"), request.extra_seeds)
    is_due = latest.next_due is not None and latest.next_due <= time.time()
    return not (is_due or latest.to_reread) and rules.applied == latest.applied


def generate(context: StageContext, request: RoundRequest) -> Decision:
    settings, base = context.settings, context.base
    replayed = rounds_to_replay(context.store, base, request)
    rules = read_rules(settings, context.files, base.paths("added_seeds"), [] if replayed else request.extra_seeds)
    context.warnings += rules.seed_list.warnings + unmatched_sites(settings, lambda: rules.seeds, context.store)
    rules.seed_list.hand_on(context)
    plan = Plan(
        Kind.ROUND, base.rounds + 1, time.time(), base.next_seq, rules.applied, request.run, request.logical_date
    )
    plan.settings, plan.followed_until = round_settings(settings), request.followed_until
    context.plan = plan
    if replayed:
        return _plan_replay(context, plan, request, replayed)

    plan.archive_date = archive_date(settings, request)
    plan.confirmed = request.confirm
    mend_times(context, plan.started_at)
    refresh(context, plan, rules)
    if request.confirm is not None:
        list_confirmed(context, plan)
        return Decision("replay", "Letting the held removals through.", context.commit, plan.round, plan.listed)
    if request.is_manual and plan.archive_date is None:
        make_held_pages_due(context)
    if settings.focus and not settings.focus.about:
        from crawlround.stages.focus.topic_check import require_topic  # other crawls need not load a stemmer

        require_topic(context)
    write_fetch_list(context, plan, rules, request)
    is_due = bool(plan.listed or plan.sources)
    if plan.archive_date is None and not (is_due and request.has_reread) and list_reread(context, plan):
        message = f"Reading {pages(plan.listed)} again from the archive, under today's rules."
        return Decision("replay", message, context.commit, plan.round, plan.listed, round_follows=is_due)
    if not is_due:
        return Decision("nothing", _commit_rule_change(context, plan))
    message = f"Round {plan.round}: {pages(plan.listed)}"
    if plan.sources:
        message += f", and {plan.sources:,} {'sitemap or feed' if plan.sources == 1 else 'sitemaps and feeds'}"
    if request.backfill and request.logical_date is not None:
        if plan.archive_date is None:
            message += f". {_day(request.logical_date)} has no round, so they are crawled now (backfill.missing: live)"
        else:
            message += f", fetched from the archive as of {_day(request.logical_date)}"
    return Decision("crawl", message + ".", context.commit, plan.round, plan.listed)


def _commit_rule_change(context: StageContext, plan: Plan) -> str:
    """For when nothing is due. Returns what to tell the user."""
    if plan.applied != context.base.applied or context.outputs.keys() & TABLES.keys():
        plan.kind, plan.round = Kind.SCOPE, context.base.rounds
        commit = commit_work(context)
        if removed := commit.figures["changes"].get("removed"):
            return f"Today's seeds and rules removed {pages(removed)}, in commit {commit.number}. Nothing is due."
    return "Nothing is due."


def _plan_replay(context: StageContext, plan: Plan, request: RoundRequest, rounds: list[int]) -> Decision:
    list_replay(context, plan, rounds, request.replay_hosts)
    named = f"round {rounds[0]}" if len(rounds) == 1 else f"{len(rounds)} rounds from {rounds[0]} to {rounds[-1]}"
    message = f"Replaying {named}: {pages(plan.listed)} without a newer version."
    return Decision("replay", message, context.commit, rounds[-1], plan.listed)


def rounds_to_replay(store: Store, latest: Commit, request: RoundRequest) -> list[int]:
    for number in request.replay_rounds:
        if not 1 <= number <= latest.rounds:
            has = f"rounds 1 to {latest.rounds}" if latest.rounds else "no round yet"
            raise UsageError(f"There is no round {number}: the store has {has}.")
    if request.replay_rounds:
        return sorted(set(request.replay_rounds))
    if request.replay_since is not None:
        return [row["round"] for row in _rounds(store, latest) if _date_of(row) >= request.replay_since]
    if request.replay_hosts:
        return list(range(1, latest.rounds + 1))
    date = request.logical_date
    if request.replay_if_crawled and date is not None and not _finishes_an_archive_date(store, latest, request):
        return [row["round"] for row in _rounds(store, latest) if _is_of_date(row, date, request.date_ends)]
    return []


def _is_of_date(row: dict[str, Any], date: float, date_ends: float | None) -> bool:
    moment = row["started_at"] if row["logical_date"] is None else row["logical_date"]
    return row["logical_date"] == date or (date_ends is not None and date <= moment < date_ends)


def _finishes_an_archive_date(store: Store, latest: Commit, request: RoundRequest) -> bool:
    """A backfill that is run again fetches what the archive failed to give the last time."""
    if not (request.backfill and request.replay_if_crawled):
        return False
    own = [row["commit"] for row in _rounds(store, latest) if row["logical_date"] == request.logical_date]
    figures = store.record(own[-1]).figures if own else {}
    return bool(figures.get("archive") and figures["causes"].keys() & {Cause.ARCHIVE_FAILED, Cause.OUT_OF_TIME})


def refusal_of(settings: Settings, store: Store, latest: Commit, request: RoundRequest) -> str | None:
    """Why a request that replays nothing gets no round either."""
    if request.replay_since is not None or request.replay_hosts:
        return "No round to replay."
    has_committed = request.run and any(row["run"] == request.run for row in _rounds(store, latest))
    if has_committed and not _finishes_an_archive_date(store, latest, request):
        return "This run has already committed its round."
    if request.backfill and request.logical_date is not None and settings.backfill.missing == "skip":
        return f"{_day(request.logical_date)} has no round, and backfill.missing is skip."
    return None


def archive_date(settings: Settings, request: RoundRequest) -> float | None:
    return request.logical_date if request.backfill and settings.backfill.missing == "archive" else None


def _rounds(store: Store, latest: Commit) -> list[dict[str, Any]]:
    rows = read_rows(store.files, latest.paths("history"), ["round", "commit", "logical_date", "run", "started_at"])
    return sorted((row for row in rows if row["round"] is not None), key=lambda row: row["round"])


def _date_of(row: dict[str, Any]) -> float:
    return max(row["started_at"], row["logical_date"] or 0)


def pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"


def _day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"
