"""The last stage: the next state from all that the others found, and the commit."""

import time
from collections import Counter

from crawlround.rank.pagerank import DAMPING
from crawlround.stages.commit import commit_work
from crawlround.stages.frontier_update import STALE_DEPTHS, depths_fell, write_next_state
from crawlround.stages.rules import among_hosts, blocks_id, recrawl_sql
from crawlround.stages.sources import FEEDS_PER_HOST
from crawlround.stages.work import Step, literal
from crawlround.store.blocks import blocked_hosts
from crawlround.store.commits import Commit
from crawlround.store.parquet import read_batches

_REASONS_KEPT = 10
_RANKS_BROADCAST_AT_MOST = 20_000_000  # spares Spark a shuffle of the whole state, for about 60 bytes a URL


def merge(step: Step) -> Commit:
    began, plan = time.monotonic(), step.plan
    now = time.time()
    plan.next_seq += step.markers["pagerank"].figures["new_urls"]
    # Between rankings, a new URL has the rank of a page that nothing links to.
    unranked = f"CASE WHEN j.is_new THEN {literal((1 - DAMPING) / max(plan.next_seq, 1))} ELSE j.rank END"
    blocked = blocked_hosts(step.files)
    write_next_state(
        step,
        "after_round",
        "visits",
        round_number=plan.round,
        now=now,
        replay=plan.kind == "replay",
        retries=step.settings.fetch.retries,
        hint="/*+ BROADCAST(r) */" if plan.next_seq <= _RANKS_BROADCAST_AT_MOST else "",
        rank="r.rank" if step.paths("ranks") else unranked,
        blocked=among_hosts(blocked),
        **recrawl_sql(step.settings),
    )
    if depths_fell(step):
        plan.applied = plan.applied | {STALE_DEPTHS: 1}
    if step.paths("seen_hosts") or step.paths("arrivals"):
        step.write("next_hosts", access_changed=False)
    if step.paths("seen_dns") or step.paths("prefetched"):
        step.write("next_dns", now=now)
    if step.paths("seen_robots"):
        step.write("next_robots", now=now)
    if step.paths("source_news"):
        step.write("next_sources", feeds_per_host=FEEDS_PER_HOST)
    reasons = _count_outcomes(step)
    # A block that came or went during the work: the next `generate` must look again, whatever is blocked by then.
    if plan.applied.get("blocks") != blocks_id(blocked) or any("operator" in reason for reason in reasons):
        plan.applied = {name: value for name, value in plan.applied.items() if name != "blocks"}
    return commit_work(step, began)


def _count_outcomes(step: Step) -> Counter[str]:
    results: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for batch in read_batches(step.files, step.paths("answers"), ["kind", "result", "reason"]):
        for kind, result, reason in zip(
            *(batch[name].to_pylist() for name in ("kind", "result", "reason")), strict=True
        ):
            if kind == "page":
                results[result] += 1
                if reason and result not in ("ok", "unchanged", "redirect"):
                    reasons[reason] += 1
    commonest = sorted(reasons.items(), key=lambda pair: (-pair[1], pair[0]))[:_REASONS_KEPT]
    step.figures |= {"outcomes": dict(sorted(results.items())), "reasons": [list(pair) for pair in commonest]}
    return reasons
