"""The last stage: the next state from all that the others found, and the commit."""

import time
from collections import Counter

from crawlround.rank.pagerank import DAMPING
from crawlround.stages.parse.sources import FEEDS_PER_HOST
from crawlround.state.rules import among_hosts, blocks_id, recrawl_sql
from crawlround.state.update import STALE_DEPTHS, depths_fell, write_next_hosts, write_next_state
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Commit
from crawlround.store.parquet import read_batches
from crawlround.work.commit import commit_work
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles, literal

_SQL = SqlFiles(__package__)
_REASONS_KEPT = 10
_RANKS_BROADCAST_AT_MOST = 20_000_000  # spares Spark a shuffle of the whole state, for about 60 bytes a URL


def merge(context: StageContext) -> Commit:
    began, plan = time.monotonic(), context.plan
    now = time.time()
    plan.next_seq += context.markers["pagerank"].figures["new_urls"]
    # Between rankings, a new URL has the rank of a page that nothing links to.
    unranked = f"CASE WHEN j.is_new THEN {literal((1 - DAMPING) / max(plan.next_seq, 1))} ELSE j.rank END"
    blocked = blocked_hosts(context.files)
    write_next_state(
        context,
        _SQL["after_round"],
        "page_outcomes",
        round_number=plan.round,
        now=now,
        replay=plan.kind == "replay",
        retries=context.settings.fetch.retries,
        hint="/*+ BROADCAST(r) */" if plan.next_seq <= _RANKS_BROADCAST_AT_MOST else "",
        rank="r.rank" if context.paths("ranks") else unranked,
        blocked=among_hosts(blocked),
        **recrawl_sql(context.settings),
    )
    if depths_fell(context):
        plan.applied = plan.applied | {STALE_DEPTHS: 1}
    if context.paths("seen_hosts") or context.paths("discovered"):
        write_next_hosts(context, access_changed=False)
    if context.paths("seen_dns") or context.paths("prefetched"):
        context.write("next_dns", _SQL["next_dns"], now=now)
    if context.paths("seen_robots"):
        context.write("next_robots", _SQL["next_robots"], now=now)
    if context.paths("source_news"):
        context.write("next_sources", _SQL["next_sources"], feeds_per_host=FEEDS_PER_HOST)
    reasons = _count_outcomes(context)
    # A block that came or went during the work: the next `generate` must look again, whatever is blocked by then.
    if plan.applied.get("blocks") != blocks_id(blocked) or any("operator" in reason for reason in reasons):
        plan.applied = {name: value for name, value in plan.applied.items() if name != "blocks"}
    return commit_work(context, began)


def _count_outcomes(context: StageContext) -> Counter[str]:
    results: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for batch in read_batches(context.files, context.paths("round_outcomes"), ["kind", "result", "reason"]):
        for kind, result, reason in zip(
            *(batch[name].to_pylist() for name in ("kind", "result", "reason")), strict=True
        ):
            if kind == "page":
                results[result] += 1
                if reason and result not in ("ok", "unchanged", "redirect"):
                    reasons[reason] += 1
    commonest = sorted(reasons.items(), key=lambda pair: (-pair[1], pair[0]))[:_REASONS_KEPT]
    context.figures |= {"outcomes": dict(sorted(results.items())), "reasons": [list(pair) for pair in commonest]}
    return reasons
