"""Chooses a round's URLs, and splits them among fetch tasks."""

import re
from typing import Any

from crawlround.causes import Cause
from crawlround.frontier.discovery import MAX_ROUND_SIZE
from crawlround.frontier.strategies import COLUMNS, strategy_named
from crawlround.parse.text.boilerplate import SAMPLE
from crawlround.stages.focus.round_size import first_visits_while_learning
from crawlround.state.rules import Rules, budget_sql, per_site
from crawlround.store.parquet import read_batches
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan
from crawlround.work.queries import SqlFiles, among_hosts, literal
from crawlround.work.request import RoundRequest

_SQL = SqlFiles(__package__)
LANE_SHARE = 0.25  # of a round, that first visits and recrawls are each sure of
SOURCES_PER_HOST = 200

# Ranking each host's URLs sorts the whole frontier. On a large one, the best few rounds' worth is tried first.
_SHORTLIST_FROM = 200_000  # URLs
_SHORTLIST_ROUNDS = 4

_WORTH_A_TASK = 2_500  # URLs

_ROUTED_LIST = "SELECT l.*, coalesce(t.part, 0) AS part, t.sample_ends_at FROM listed l LEFT JOIN routed t USING (host)"
# Tasks know nothing of each other's requests. So one machine uses several only where its one core would set the pace,
# which is when there is no delay to keep, and where it knows which hosts share an address.
_TASKS_ON_ONE_MACHINE = """CASE WHEN bool_and(may_part) OVER ()
    THEN greatest(1, least({slots}, CAST(floor(sum(items) OVER () / {each}) AS INT))) ELSE 1 END"""
_NOT_YET_ASKED_OF_THE_ARCHIVE = """status NOT IN ('skipped', 'source') AND NOT EXISTS (
    SELECT 1 FROM outcomes o JOIN history h ON o.round = h.round WHERE o.hash = state.hash AND h.logical_date = {date}
        AND (o.result <> 'deferred' OR o.cause = '{not_archived}')
)"""
_BY_DOMAIN = """SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY domain ORDER BY domain_lane_rank > {share}, {order}) AS domain_rank FROM (
        SELECT *, row_number() OVER (PARTITION BY domain, is_recrawl ORDER BY {order}) AS domain_lane_rank FROM by_host
    ) in_lanes
) ranked WHERE domain_rank <= {limit}"""


def write_fetch_list(context: StageContext, plan: Plan, rules: Rules, request: RoundRequest) -> None:
    settings, now = context.settings, plan.started_at
    size = min(request.size or settings.round.size, MAX_ROUND_SIZE)
    values: dict[str, Any] = {
        "now": now,
        "order": f"is_urgent DESC, {strategy_named(settings.strategy, settings.folder).order}, seq",
        "size": size,
        "per_host": min(settings.round.per_host, size),
        "archive": plan.archive_date is not None,
        "blocked": among_hosts(rules.blocked),
        "recrawl_before": min(request.recrawl_before or now, now),
    }
    _define_waiting(context, plan, values)
    _define_eligible(context, plan, values)
    first_visits, share = _first_visits_allowed(context, size), _share(str(size), plan)
    is_sized_by_user = "size" in settings.round.model_fields_set or (request.run and request.size)
    if settings.focus and settings.strategy == "focus" and not is_sized_by_user:
        first_visits = min(first_visits, first_visits_while_learning(context, request.size))
    context.define("chosen", _SQL["chosen"], keep=True, first_visits=first_visits, round_share=share, **values)
    context.define("listed", _SQL["listed"], keep=True, sources_per_host=SOURCES_PER_HOST, **values)
    delay = per_site(settings, lambda site: site.politeness.delay)
    context.define(
        "routed", _SQL["routed"], keep=True, now=now, tasks=_task_count(context, plan), delay=delay, sample=SAMPLE
    )
    for batch in read_batches(context.files, context.write("fetch_list", _ROUTED_LIST, split=True), ["kind"]):
        pages = batch["kind"].to_pylist().count("page")
        plan.listed += pages
        plan.sources += len(batch) - pages
    if plan.listed or plan.sources:
        context.write("host_state", _SQL["host_state"], split=True, now=now)
        if context.base.rounds and plan.archive_date is None:
            context.write("settled", _SQL["settled"], split=True, **values)
        if settings.network.dns_prefetch and plan.archive_date is None:
            soon = now + settings.network.dns_max_age / 4
            context.write(
                "coming_names", _SQL["coming_names"], soon=soon, most=max(size, settings.round.size), **values
            )


def _define_waiting(context: StageContext, plan: Plan, values: dict[str, Any]) -> None:
    settings, joins = context.settings, []
    columns = ["seq", "hash", "host", "depth", "cash", "kept", "version", "name", "domain", "quota"]
    columns += [name for name in COLUMNS if name not in columns and re.search(rf"\b{name}\b", values["order"], re.I)]
    if "url" in columns:
        joins.append("JOIN (SELECT seq, url FROM urls) named USING (seq)")
    if "host_waiting" in columns:
        waiting = "SELECT host, count_if(status = 'queued') AS host_waiting FROM state GROUP BY host"
        joins.append(f"JOIN ({waiting}) sized USING (host)")
    if budgets := budget_sql(settings):
        spent = f"SELECT host, count_if({budgets['is_spent']}) AS spent FROM state GROUP BY host"
        joins.append(f"JOIN ({spent}) budgeted USING (host)")
        columns.append("spent")
    now, before = literal(values["now"]), literal(values["recrawl_before"])
    is_due = f"due <= {now} AND (status = 'queued' OR refetch OR coalesce(visited_at, 0) < {before})"
    if plan.archive_date is not None:
        is_due = _NOT_YET_ASKED_OF_THE_ARCHIVE.format(date=literal(plan.archive_date), not_archived=Cause.NOT_ARCHIVED)
    context.define(
        "waiting",
        _SQL["waiting"],
        delay=per_site(settings, lambda site: site.politeness.delay),
        connections=per_site(settings, lambda site: site.politeness.connections),
        time_limit=float(settings.round.time_limit),
        columns=", ".join(columns),
        extra_joins=" ".join(joins),
        is_due=is_due,
        **values,
    )


def _define_eligible(context: StageContext, plan: Plan, values: dict[str, Any]) -> None:
    budgets = budget_sql(context.settings)
    within_budget = f"coalesce(spent + lane_rank <= {budgets['site_budget']}, true)" if budgets else "true"
    by_domain = "SELECT * FROM by_host"
    if limit := context.settings.round.per_domain:
        by_domain = _BY_DOMAIN.format(share=_share(str(limit), plan), order=values["order"], limit=limit)

    def choose_from(pool: str) -> None:
        context.define(
            "candidates", _SQL["candidates"], keep=True, pool=pool, within_site_budget=within_budget, **values
        )
        context.define("eligible", _SQL["eligible"], by_domain=by_domain, host_share=_share("quota", plan), **values)

    length = _SHORTLIST_ROUNDS * values["size"]
    if plan.next_seq > max(_SHORTLIST_FROM, 2 * length):
        context.define("shortlist", _SQL["shortlist"], keep=True, length=length, **values)
        choose_from("shortlist")
        if not context.rows(_SQL["shortlist_falls_short"], length=length, **values):
            return
    choose_from("waiting")


def _first_visits_allowed(context: StageContext, size: int) -> int:
    budgets = budget_sql(context.settings)
    if not (budgets and context.settings.budget.pages):
        return size
    spent = context.rows(f"SELECT count(*) AS n FROM state WHERE {budgets['is_spent']}")[0]["n"]
    return max(0, min(size, context.settings.budget.pages - spent))


def _share(limit: str, plan: Plan) -> str:
    """SQL for a lane's share of a limit. Where that rounds down to nothing, the lanes take turns."""
    turn = f"CASE WHEN is_recrawl = {plan.round % 2 == 0} THEN 1 ELSE 0 END"
    return f"greatest(floor({limit} * {literal(LANE_SHARE)}), {turn})"


def _task_count(context: StageContext, plan: Plan) -> int | str:
    """A number, or SQL for it."""
    if plan.archive_date is not None:
        return 1  # the archive is one host
    if context.settings.fetch.tasks or context.engine.clustered:
        return context.settings.fetch.tasks or context.engine.slots
    return _TASKS_ON_ONE_MACHINE.format(slots=context.engine.slots, each=_WORTH_A_TASK)
