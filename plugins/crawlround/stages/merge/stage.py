"""The last stage: the next state from all that the others found, and the commit."""

import time

from crawlround.causes import Cause
from crawlround.config.safety import FEWEST_OF_A_HOST
from crawlround.rank.pagerank import DAMPING
from crawlround.stages.parse.sources import FEEDS_PER_HOST
from crawlround.state.holds import count_notices
from crawlround.state.outcome_tally import OutcomeTally
from crawlround.state.rules import blocks_id, recrawl_sql
from crawlround.state.shapes import leave_barren_shapes
from crawlround.state.update import STALE_DEPTHS, depths_fell, write_next_hosts, write_next_state
from crawlround.store.blocklist import blocked_hosts
from crawlround.work.commit import commit_work
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles, among_hosts, filled_in, literal

_SQL = SqlFiles(__package__)
# A kept page can give way to its canonical URL without having been visited.
_TOUCHED = """
    SELECT hash, url FROM page_outcomes
    UNION ALL
    SELECT hash, url FROM urls WHERE hash IN (
        SELECT hash FROM duplicates d WHERE NOT EXISTS (SELECT 1 FROM page_outcomes v WHERE v.hash = d.hash)
    )"""
# Of a page that has left the corpus: an outage may be the reason.
_IS_LOST = """(
    status IN ('gone', 'redirected', 'blocked', 'failed') OR cause IN ({Cause.NOINDEX}, {Cause.NEEDS_JAVASCRIPT})
)"""
_REASONS_KEPT = 10
_RANKS_BROADCAST_AT_MOST = 20_000_000  # spares Spark a shuffle of the whole state, for about 60 bytes a URL


def merge(context: StageContext) -> None:
    began, plan = time.monotonic(), context.plan
    now = time.time()
    plan.next_seq += context.markers["parse"].figures["new_urls"]
    # Between rankings, a new URL has the rank of a page that nothing links to.
    unranked = f"CASE WHEN j.is_new THEN {literal((1 - DAMPING) / max(plan.next_seq, 1))} ELSE j.rank END"
    blocked = blocked_hosts(context.files)
    context.define("touched", _TOUCHED if context.paths("duplicates") else "SELECT hash, url FROM page_outcomes")
    is_replay, is_lost = plan.kind == "replay", filled_in(_IS_LOST, {})
    context.define("recoveries", _SQL["recoveries"], replay=is_replay)
    context.define("probes", _SQL["probes"], now=now, is_lost=is_lost, fewest=FEWEST_OF_A_HOST)
    if not is_replay and (notices := count_notices(context)):
        context.figures["notices"] = notices
    write_next_state(
        context,
        _SQL["after_round"],
        "touched" if context.paths("page_outcomes") else None,
        round_number=plan.round,
        now=now,
        started_at=plan.started_at,
        dedup=context.settings.dedup.enabled,
        replay=is_replay,
        is_lost=is_lost,
        retries=context.settings.fetch.retries,
        hint="/*+ BROADCAST(r) */" if plan.next_seq <= _RANKS_BROADCAST_AT_MOST else "",
        rank="r.rank" if context.paths("ranks") else unranked,
        blocked=among_hosts(blocked),
        **recrawl_sql(context.settings),
    )
    leave_barren_shapes(context, now)
    if context.settings.focus:
        from crawlround.stages.focus.relevance import write_relevance  # other crawls need not load a stemmer

        write_relevance(context, "next_state")
    if depths_fell(context):
        plan.applied = plan.applied | {STALE_DEPTHS: 1}
    if context.paths("seen_hosts") or context.paths("discovered"):
        write_next_hosts(context, access_changed=False)
    if context.paths("seen_dns") or context.paths("prefetched"):
        context.write("next_dns", _SQL["next_dns"], now=now)
    if context.paths("seen_robots"):
        context.write("next_robots", _SQL["next_robots"], now=now)
    if context.paths("seen_not_found"):
        context.write("next_not_found", _SQL["next_not_found"])
    if context.paths("source_news"):
        context.write("next_sources", _SQL["next_sources"], feeds_per_host=FEEDS_PER_HOST)
    tally = OutcomeTally().add(context.files, context.paths("round_outcomes"))
    context.figures["outcomes"] = dict(sorted(tally.results.items()))
    if plan.kind == "round":
        context.figures["postponed"] = plan.listed - tally.reached
    context.figures["causes"] = dict(sorted(tally.causes.items()))
    context.figures["reasons"] = [list(pair) for pair in tally.commonest(_REASONS_KEPT)]
    # A block that came or went during the work: the next `generate` must look again, whatever is blocked by then.
    if plan.applied.get("blocks") != blocks_id(blocked) or tally.causes[Cause.BLOCKLISTED]:
        plan.applied = {name: value for name, value in plan.applied.items() if name != "blocks"}
    if plan.confirmed is not None or plan.share_reread is not None:
        plan.kind = "reread" if plan.confirmed is None else "confirm"
    context.figures = commit_work(context, began).figures
