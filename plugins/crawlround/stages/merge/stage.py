"""The last stage: the next state from all that the others found, and the commit."""

import time

from crawlround.causes import Cause
from crawlround.stages.fetch.outcome_tally import OutcomeTally
from crawlround.stages.parse.sources import FEEDS_PER_HOST
from crawlround.state.after_round import apply_round
from crawlround.state.budgets import keep_budgets
from crawlround.state.commit import commit_work
from crawlround.state.holds import count_notices
from crawlround.state.queue import drop_queue
from crawlround.state.rules import blocks_id
from crawlround.state.shapes import leave_barren_shapes
from crawlround.state.update import STALE_DEPTHS, depths_fell, write_next_hosts
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Kind
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
_REASONS_KEPT = 10


def merge(context: StageContext) -> None:
    began, plan = time.monotonic(), context.plan
    now = time.time()
    plan.next_seq += context.markers["parse"].figures["new_urls"]
    blocked = blocked_hosts(context.files)
    if plan.kind != Kind.REPLAY and (notices := count_notices(context)):
        context.figures["notices"] = notices
    if context.paths("next_ranks"):
        drop_queue(context)
    context.fold_in("ranks")
    apply_round(context, now, blocked)
    if depths_fell(context):
        plan.applied = plan.applied | {STALE_DEPTHS: 1}
    keep_budgets(context)
    if leave_barren_shapes(context, now):
        keep_budgets(context)
    if context.settings.focus:
        from crawlround.stages.focus.relevance import write_relevance  # other crawls need not load a stemmer

        write_relevance(context, after_a_round=True)
    if context.paths("seen_hosts") or context.paths("discovered"):
        write_next_hosts(context, access_changed=False)
    if context.paths("seen_dns") or context.paths("prefetched"):
        context.write("next_dns", _SQL["next_dns"], now=now)
    if context.paths("seen_robots"):
        context.write("next_robots", _SQL["next_robots"], now=now)
    if context.paths("seen_not_found"):
        context.write("next_not_found", _SQL["next_not_found"])
    if context.paths("source_news"):
        if context.paths("former_sources"):
            context.look_up("touched", "state", context.keys_of("round_outcomes"))
        context.write("next_sources", _SQL["next_sources"], feeds_per_host=FEEDS_PER_HOST)
    tally = OutcomeTally().add(context.files, context.paths("round_outcomes"))
    context.figures["outcomes"] = dict(sorted(tally.results.items()))
    if plan.kind == Kind.ROUND:
        context.figures["postponed"] = plan.listed - tally.reached
    context.figures["causes"] = dict(sorted(tally.causes.items()))
    context.figures["reasons"] = [list(pair) for pair in tally.commonest(_REASONS_KEPT)]
    # A block that came or went during the work: the next `generate` must look again, whatever is blocked by then.
    if plan.applied.get("blocks") != blocks_id(blocked) or tally.causes[Cause.BLOCKLISTED]:
        plan.applied = {name: value for name, value in plan.applied.items() if name != "blocks"}
    if plan.confirmed is not None or plan.share_reread is not None:
        plan.kind = Kind.REREAD if plan.confirmed is None else Kind.CONFIRM
    context.figures = commit_work(context, began).figures
