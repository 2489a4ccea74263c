"""Steps shared by a round and a change of rules: number the new URLs, and write the next state."""

from typing import Any

import numpy as np

from crawlround.frontier.discovery import walk_sql
from crawlround.stages.rules import budget_sql
from crawlround.stages.work import Step
from crawlround.store.parquet import count_rows, read_batches

STALE_DEPTHS = "stale_depths"  # in a commit's `applied`: a shorter path has yet to be passed on to what lies behind it


def number_new_urls(step: Step, next_seq: int) -> int:
    """From `found`, writes `mentions` (every URL in it, with its seq) and `arrivals` (the new ones). Counts those."""
    if not step.paths("found"):
        return 0
    step.write("mentions", next_seq=next_seq)
    traps = step.settings.traps
    step.write("arrivals", max_chain=traps.max_chain, max_variants=traps.max_variants)
    return count_rows(step.files, step.paths("arrivals"))


def write_next_state(step: Step, query: str, touched: str, *, round_number: int, now: float, **values: Any) -> None:
    """`query` gives the next rows from `joined`. `touched` has the hash and url of all whose document can change."""
    step.define("joined", now=now, walk=walk_sql(round_number, "m.place"))
    step.define("drafted", query, now=now, **values)
    if budgets := budget_sql(step.settings):
        step.write("next_state", "within_budget", **budgets)  # type: ignore[arg-type]
    else:
        step.write("next_state", "SELECT * FROM drafted")
    if step.paths("arrivals"):
        step.write("new_urls", "SELECT * FROM arrivals")
    if step.paths(touched):
        step.write("new_changes", "changes", touched=touched)


def depths_fell(step: Step) -> bool:
    """Whether `next_state` has a shorter path to a URL that no longer waits, where that can widen the scope."""
    scopes = [step.settings.scope, *(site.scope for site in step.settings.sites.values())]
    if all(scope.max_depth is None for scope in scopes):
        return False
    before = np.zeros(count_rows(step.files, step.paths("next_state")), np.int32)
    for batch in read_batches(step.files, step.paths("state"), ["seq", "depth"], 1 << 20):
        before[batch["seq"].to_numpy()] = batch["depth"].to_numpy()
    for batch in read_batches(step.files, step.paths("next_state"), ["seq", "depth", "status"], 1 << 20):
        nearer = np.flatnonzero(batch["depth"].to_numpy() < before[batch["seq"].to_numpy()])
        if any(batch["status"][row].as_py() != "queued" for row in nearer.tolist()):
            return True
    return False
