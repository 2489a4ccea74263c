"""Lists a round's URLs, and splits them among fetch tasks."""

from typing import Any

from crawlround.frontier.discovery import MAX_ROUND_SIZE
from crawlround.stages.generate.choice import choose
from crawlround.stages.request import RoundRequest
from crawlround.state.conditions import VISITED
from crawlround.state.queue import order_of
from crawlround.state.rules import Rules, per_site
from crawlround.store.parquet import read_batches
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan
from crawlround.work.queries import SqlFiles, among_hosts

_SQL = SqlFiles(__package__)
SOURCES_PER_HOST = 200
_WORTH_A_TASK = 2_500  # URLs

_ROUTED_LIST = "SELECT l.*, coalesce(t.part, 0) AS part FROM listed l LEFT JOIN routed t USING (host)"
# Tasks know nothing of each other's requests. So one machine uses several only where its one core would set the pace,
# which is when there is no delay to keep, and where it knows which hosts share an address.
_TASKS_ON_ONE_MACHINE = """CASE WHEN bool_and(may_part) OVER ()
    THEN greatest(1, least({slots}, CAST(floor(sum(items) OVER () / {each}) AS INT))) ELSE 1 END"""


def write_fetch_list(context: StageContext, plan: Plan, rules: Rules, request: RoundRequest) -> None:
    settings, now = context.settings, plan.started_at
    size = min(request.size or settings.round.size, MAX_ROUND_SIZE)
    values: dict[str, Any] = {
        "now": now,
        "order": order_of(settings),
        "size": size,
        "archive": plan.archive_date is not None,
        "blocked": among_hosts(rules.blocked),
        "recrawl_before": min(request.recrawl_before or now, now),
    }
    choose(context, request, values)
    chosen = context.keys_of("chosen")
    for name, table in (("chosen_state", "state"), ("known_urls", "urls"), ("known_pages", "pages")):
        context.look_up(name, table, chosen)
    if not context.write("listed", _SQL["listed"], sources_per_host=SOURCES_PER_HOST, **values):
        return
    delay = per_site(settings, lambda site: site.politeness.delay)
    context.define("routed", _SQL["routed"], keep=True, now=now, tasks=_task_count(context, plan), delay=delay)
    for batch in read_batches(context.files, context.write("fetch_list", _ROUTED_LIST, split=True), ["kind"]):
        pages = batch["kind"].to_pylist().count("page")
        plan.listed += pages
        plan.sources += len(batch) - pages
    context.write("host_state", _SQL["host_state"], split=True, now=now)
    if context.base.rounds and plan.archive_date is None:
        context.look_up("visited", "state", context.hosts_of("listed", condition=VISITED))
        context.write("settled", _SQL["settled"], split=True, **values)
    if settings.network.dns_prefetch and plan.archive_date is None:
        soon = now + settings.network.dns_max_age / 4
        context.write("coming_names", _SQL["coming_names"], soon=soon, most=max(size, settings.round.size), **values)


def _task_count(context: StageContext, plan: Plan) -> int | str:
    """A number, or SQL for it."""
    if plan.archive_date is not None:
        return 1  # the archive is one host
    if context.settings.fetch.tasks or context.engine.clustered:
        return context.settings.fetch.tasks or context.engine.slots
    return _TASKS_ON_ONE_MACHINE.format(slots=context.engine.slots, each=_WORTH_A_TASK)
