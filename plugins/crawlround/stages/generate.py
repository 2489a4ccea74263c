"""The first stage. It alone chooses between crawling, resuming, replaying and doing nothing."""

import time
from datetime import UTC, datetime
from typing import Any

from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.stages.commit import commit_work
from crawlround.stages.fetch_list import write_fetch_list
from crawlround.stages.model import Decision, Order
from crawlround.stages.refresh import refresh
from crawlround.stages.rules import among_hosts, read_rules
from crawlround.stages.tables import SCHEMAS
from crawlround.stages.work import Plan, Step, Work
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import TableWriter, count_rows, read_rows


def is_idle(settings: Settings, store: Store, order: Order) -> bool:
    """True only if `generate` would certainly do nothing. It needs no engine."""
    latest = store.latest()
    if rounds_to_replay(store, latest, order):
        return False
    if refusal_of(settings, store, latest, order):
        return True
    if Work(store, latest.number + 1).plan() or archive_date(settings, order) is not None:
        return False
    rules = read_rules(settings, store.files, latest.paths("added_seeds"), order.extra_seeds)
    is_due = latest.next_due is not None and latest.next_due <= time.time()
    return not is_due and rules.applied == latest.applied


def generate(step: Step, order: Order) -> Decision:
    settings, base = step.settings, step.base
    replayed = rounds_to_replay(step.store, base, order)
    rules = read_rules(settings, step.files, base.paths("added_seeds"), [] if replayed else order.extra_seeds)
    step.warnings += rules.warnings
    with TableWriter(step.files, step.places.path("seeds", 0), SCHEMAS["seeds"]) as seeds:
        for url in rules.seeds:
            seeds.add((url, text_id(url)))
    step.put("seeds", seeds.written)
    plan = Plan("round", base.rounds + 1, time.time(), base.next_seq, rules.applied, order.run, order.logical_date)
    step.plan = plan
    if replayed:
        return _plan_replay(step, plan, order, replayed)

    plan.archive_date = archive_date(settings, order)
    refresh(step, plan, rules)
    write_fetch_list(step, plan, rules, order)
    if not plan.listed and not plan.sources:
        if "state" in step.outputs:
            plan.kind, plan.round = "scope", base.rounds
            commit_work(step)
        return Decision("nothing", "Nothing is due.")
    message = f"Round {plan.round}: {pages(plan.listed)}"
    if plan.sources:
        message += f", and {plan.sources:,} {'sitemap or feed' if plan.sources == 1 else 'sitemaps and feeds'}"
    if order.backfill and order.logical_date is not None:
        how = "fetched from the archive" if plan.archive_date is not None else "crawled now (backfill.missing: live)"
        message += f". {_day(order.logical_date)} has no round, so they are {how}"
    return Decision("crawl", message + ".", step.work.commit, plan.round, plan.listed)


def _plan_replay(step: Step, plan: Plan, order: Order, rounds: list[int]) -> Decision:
    plan.kind, plan.round, plan.applied, plan.replayed = "replay", step.base.rounds, step.base.applied, rounds
    hosts = among_hosts(order.replay_hosts) if order.replay_hosts else "true"
    step.write("answers", "replayed", split=True, rounds=", ".join(map(str, rounds)), hosts=hosts)
    plan.listed = count_rows(step.files, step.paths("answers"))
    named = f"round {rounds[0]}" if len(rounds) == 1 else f"{len(rounds)} rounds from {rounds[0]} to {rounds[-1]}"
    message = f"Replaying {named}: {pages(plan.listed)} without a newer version."
    return Decision("replay", message, step.work.commit, rounds[-1], plan.listed)


def rounds_to_replay(store: Store, latest: Commit, order: Order) -> list[int]:
    for number in order.replay_rounds:
        if not 1 <= number <= latest.rounds:
            has = f"rounds 1 to {latest.rounds}" if latest.rounds else "no round yet"
            raise UsageError(f"There is no round {number}: the store has {has}.")
    if order.replay_rounds:
        return sorted(set(order.replay_rounds))
    if order.replay_since is not None:
        return [row["round"] for row in _rounds(store, latest) if _date_of(row) >= order.replay_since]
    if order.replay_hosts:
        return list(range(1, latest.rounds + 1))
    if order.replay_if_crawled and order.logical_date is not None:
        return [row["round"] for row in _rounds(store, latest) if row["logical_date"] == order.logical_date]
    return []


def refusal_of(settings: Settings, store: Store, latest: Commit, order: Order) -> str | None:
    """Why an order that replays nothing gets no round either."""
    if order.replay_since is not None or order.replay_hosts:
        return "No round to replay."
    if order.run and any(row["run"] == order.run for row in _rounds(store, latest)):
        return "This run has already committed its round."
    if order.backfill and order.logical_date is not None and settings.backfill.missing == "skip":
        return f"{_day(order.logical_date)} has no round, and backfill.missing is skip."
    return None


def archive_date(settings: Settings, order: Order) -> float | None:
    return order.logical_date if order.backfill and settings.backfill.missing == "archive" else None


def _rounds(store: Store, latest: Commit) -> list[dict[str, Any]]:
    rows = read_rows(store.files, latest.paths("history"), ["round", "logical_date", "run", "started_at"])
    return sorted((row for row in rows if row["round"] is not None), key=lambda row: row["round"])


def _date_of(row: dict[str, Any]) -> float:
    return max(row["started_at"], row["logical_date"] or 0)


def pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"


def _day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"
