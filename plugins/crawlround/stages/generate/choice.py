"""Chooses a round's pages: the best that are due, within the limits for the round, a host and a domain."""

from typing import Any

from crawlround.causes import Cause
from crawlround.ids import text_id
from crawlround.stages.focus.round_size import first_visits_while_learning
from crawlround.stages.request import RoundRequest
from crawlround.state import queue
from crawlround.state.rules import budget_sql
from crawlround.store.selection import Wanted
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles, literal

_SQL = SqlFiles(__package__)
_IS_DUE = "due <= {now} AND (status = 'queued' OR refetch OR coalesce(visited_at, 0) < {before})"
_NOT_YET_ASKED_OF_THE_ARCHIVE = """status NOT IN ('skipped', 'source') AND hash NOT IN (
    SELECT o.hash FROM outcomes o JOIN history h ON o.round = h.round
    WHERE h.logical_date = {date} AND (o.result <> 'deferred' OR o.cause = '{not_archived}')
)"""
_BY_DOMAIN = """SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY domain ORDER BY domain_lane_rank > {share}, {order}) AS domain_rank FROM (
        SELECT *, row_number() OVER (PARTITION BY domain, is_recrawl ORDER BY {order}) AS domain_lane_rank FROM by_host
    ) in_lanes
) ranked WHERE domain_rank <= {limit}"""
_OUTDATED = "SELECT DISTINCT host FROM queue WHERE order_id <> {order_id} OR (is_bound AND hash = 2 AND due <= {now})"
# With nothing to choose, no URL waits behind these bounds, which would make the crawl look due for ever.
_IN_VAIN = (
    "SELECT DISTINCT host FROM queue JOIN hosts USING (host) WHERE is_bound AND hash <> 2 AND paused_until <= {now}"
)


def choose(context: StageContext, request: RoundRequest, values: dict[str, Any]) -> None:
    """Writes `chosen`, and defines `candidates`."""
    settings, size, ahead = context.settings, values["size"], queue.ROUNDS_AHEAD
    values = values | {"first_visits": _first_visits_allowed(context, request, size)}
    if values["archive"] or not queue.needs_a_queue(context):
        _choose_from(context, queue.as_queued(settings, "state", "ranks", "urls"), values)
        return
    if not context.paths("queue"):
        queue.fill_queue(context, Wanted(), size, ahead)
    elif context.write("stale_hosts", _OUTDATED, order_id=text_id(values["order"]), now=values["now"]):
        queue.fill_queue(context, context.hosts_of("stale_hosts"), size, ahead)
    while True:
        _choose_from(context, "SELECT * FROM queue", values)
        unit = "domain" if settings.round.per_domain else "host"
        if not context.write("stale_hosts", _SQL["bounds_reached"], unit=unit, share=queue.LANE_SHARE):
            break
        queue.fill_queue(context, context.hosts_of("stale_hosts"), size, ahead)
        ahead *= 4
    if not context.paths("chosen") and context.write("stale_hosts", _IN_VAIN, now=values["now"]):
        queue.fill_queue(context, context.hosts_of("stale_hosts"), size, ahead)


def _choose_from(context: StageContext, pool: str, values: dict[str, Any]) -> None:
    plan, size = context.plan, values["size"]
    is_due = _IS_DUE.format(now=literal(values["now"]), before=literal(values["recrawl_before"]))
    if plan.archive_date is not None:
        is_due = _NOT_YET_ASKED_OF_THE_ARCHIVE.format(date=literal(plan.archive_date), not_archived=Cause.NOT_ARCHIVED)
    by_domain = "SELECT * FROM by_host"
    if limit := context.settings.round.per_domain:
        by_domain = _BY_DOMAIN.format(share=_share(str(limit), plan.round), order=values["order"], limit=limit)
    queue.define_quotas(context, size, values["archive"])
    context.define("pool", pool)
    context.define("candidates", _SQL["candidates"], keep=True, is_due=is_due, **values)
    context.define("eligible", _SQL["eligible"], by_domain=by_domain, host_share=_share("quota", plan.round), **values)
    context.write("chosen", _SQL["chosen"], round_share=_share(str(size), plan.round), **values)


def _first_visits_allowed(context: StageContext, request: RoundRequest, size: int) -> int:
    settings, budgets = context.settings, budget_sql(context.settings)
    if budgets and settings.budget.pages:
        spent = context.rows(f"SELECT sum(urls) AS n FROM tallies WHERE {budgets['is_spent']}")[0]["n"]
        size = max(0, min(size, settings.budget.pages - int(spent or 0)))
    is_sized_by_user = "size" in settings.round.model_fields_set or (request.run and request.size)
    if settings.focus and settings.strategy == "focus" and not is_sized_by_user:
        size = min(size, first_visits_while_learning(context, request.size))
    return size


def _share(limit: str, round_number: int) -> str:
    """SQL for a lane's share of a limit. Where that rounds down to nothing, the lanes take turns."""
    turn = f"CASE WHEN is_recrawl = {round_number % 2 == 0} THEN 1 ELSE 0 END"
    return f"greatest(floor({limit} * {literal(queue.LANE_SHARE)}), {turn})"
