"""Chooses a round's URLs, and splits them among fetch tasks."""

import re

from crawlround.frontier.discovery import MAX_ROUND_SIZE
from crawlround.frontier.strategies import strategy_named
from crawlround.stages.model import Order
from crawlround.stages.rules import Rules, among_hosts, budget_sql, per_site
from crawlround.stages.work import Plan, Step, literal
from crawlround.store.parquet import read_batches

LANE_SHARE = 0.25  # of a round, that first visits and recrawls are each sure of
SOURCES_PER_HOST = 200

_NOT_YET_ASKED_OF_THE_ARCHIVE = """status NOT IN ('skipped', 'source') AND NOT EXISTS (
    SELECT 1 FROM outcomes o JOIN history h ON o.round = h.round WHERE o.hash = state.hash AND h.logical_date = {date}
)"""
_BY_DOMAIN = """SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY domain ORDER BY domain_lane_rank > {share}, {order}) AS domain_rank FROM (
        SELECT *, row_number() OVER (PARTITION BY domain, is_recrawl ORDER BY {order}) AS domain_lane_rank FROM by_host
    ) in_lanes
) ranked WHERE domain_rank <= {limit}"""


def write_fetch_list(step: Step, plan: Plan, rules: Rules, order: Order) -> None:
    settings, now = step.settings, plan.started_at
    size = min(order.size or settings.round.size, MAX_ROUND_SIZE)
    best_first = strategy_named(settings.strategy, settings.folder).order + ", seq"
    shared: dict = {
        "now": now,
        "order": best_first,
        "size": size,
        "archive": plan.archive_date is not None,
        "blocked": among_hosts(rules.blocked),
        "recrawl_before": min(order.recrawl_before or now, now),
    }
    first_visits = _define_candidates(step, plan, shared)
    by_domain = "SELECT * FROM by_host"
    if limit := settings.round.per_domain:
        by_domain = _BY_DOMAIN.format(share=_share(str(limit), plan), order=best_first, limit=limit)
    shares = {"host_share": _share("quota", plan), "round_share": _share(str(size), plan)}
    step.define("chosen", by_domain=by_domain, first_visits=first_visits, **shares, **shared)
    step.define("listed", keep=True, sources_per_host=SOURCES_PER_HOST, **shared)
    step.define("routed", keep=True, now=now, tasks=_task_count(step, plan))
    step.write(
        "fetch_list",
        "SELECT l.*, coalesce(t.part, 0) AS part FROM listed l LEFT JOIN routed t USING (host)",
        split=True,
    )
    for batch in read_batches(step.files, step.paths("fetch_list"), ["kind"]):
        pages = batch["kind"].to_pylist().count("page")
        plan.listed += pages
        plan.sources += len(batch) - pages
    if plan.listed or plan.sources:
        step.write("itinerary", split=True, now=now)
        if settings.network.dns_prefetch and plan.archive_date is None:
            step.write(
                "coming_names",
                soon=now + settings.network.dns_max_age / 4,
                **shared | {"size": max(size, settings.round.size)},
            )


def _define_candidates(step: Step, plan: Plan, shared: dict) -> int:
    """Returns how many first visits the round may have."""
    settings = step.settings
    joins, first_visits, within_site_budget = [], shared["size"], "true"
    if re.search(r"\burl\b", shared["order"]):
        joins.append("JOIN (SELECT seq, url FROM urls) named USING (seq)")
    if "host_waiting" in shared["order"]:
        waiting = "SELECT host, count_if(status = 'queued') AS host_waiting FROM state GROUP BY host"
        joins.append(f"JOIN ({waiting}) sized USING (host)")
    if budgets := budget_sql(settings):
        spent = f"SELECT host, count_if({budgets['is_spent']}) AS spent FROM state GROUP BY host"
        joins.append(f"JOIN ({spent}) budgeted USING (host)")
        within_site_budget = f"coalesce(spent + lane_rank <= {budgets['site_budget']}, true)"
        if settings.budget.pages:
            total = step.rows(f"SELECT count(*) AS n FROM state WHERE {budgets['is_spent']}")[0]["n"]
            first_visits = max(0, min(first_visits, settings.budget.pages - total))
    now, before = literal(shared["now"]), literal(shared["recrawl_before"])
    is_due = f"due <= {now} AND (status = 'queued' OR coalesce(visited_at, 0) < {before})"
    if plan.archive_date is not None:
        is_due = _NOT_YET_ASKED_OF_THE_ARCHIVE.format(date=literal(plan.archive_date))
    step.define(
        "candidates",
        keep=True,
        delay=per_site(settings, lambda site: site.politeness.delay),
        connections=per_site(settings, lambda site: site.politeness.connections),
        per_host=min(settings.round.per_host, shared["size"]),
        time_limit=float(settings.round.time_limit),
        extra_joins=" ".join(joins),
        is_due=is_due,
        within_site_budget=within_site_budget,
        **shared,
    )
    return first_visits


def _share(limit: str, plan: Plan) -> str:
    """SQL for a lane's share of a limit. Where that rounds down to nothing, the lanes take turns."""
    turn = f"CASE WHEN is_recrawl = {plan.round % 2 == 0} THEN 1 ELSE 0 END"
    return f"greatest(floor({limit} * {literal(LANE_SHARE)}), {turn})"


def _task_count(step: Step, plan: Plan) -> int:
    if plan.archive_date is not None:
        return 1  # the archive is one host
    return step.settings.fetch.tasks or (step.engine.slots if step.engine.clustered else 1)
