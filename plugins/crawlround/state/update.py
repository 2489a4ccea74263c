"""Steps shared by a round and a change of rules: number the new URLs, and write the next state."""

from typing import Any

import numpy as np

from crawlround.frontier.discovery import walk_sql
from crawlround.state.rules import budget_sql
from crawlround.store.parquet import count_rows, read_batches
from crawlround.store.schemas import HOSTS, STATE
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles, filled_in

_SQL = SqlFiles(__package__)
STALE_DEPTHS = "stale_depths"  # in a commit's `applied`: a shorter path has yet to be passed on to what lies behind it
# A new URL's state, from its row of `discovered`. The other columns start as null.
_FIRST_STATE = {
    **{name: name for name in ("seq", "hash", "host", "depth", "chain")},
    "status": "CASE WHEN trap IS NULL THEN 'queued' ELSE 'skipped' END",
    "cause": "CASE WHEN trap IS NULL THEN {Cause.WAITING} ELSE {Cause.TRAP} END",
    "reason": "trap",
    "due": "CASE WHEN trap IS NULL THEN {now} END",
    "found_at": "{now}",
    "cash": "0",
    "failures": "0",
    "seed": "false",
    "kept": "false",
}
_FIRST_HOST_STATE = {
    "host": "host",
    "name": "name",
    "domain": "domain",
    "last_at": "0",
    "failures": "0",
    "crawl_delay": "0",
}


def number_new_urls(context: StageContext, next_seq: int) -> int:
    """From `found`, writes `mentions` (every URL in it, with its seq) and `discovered` (the new ones). Counts those."""
    if not context.paths("found"):
        return 0
    context.write("mentions", _SQL["mentions"], next_seq=next_seq)
    traps = context.settings.traps
    context.write("discovered", _SQL["discovered"], max_chain=traps.max_chain, max_variants=traps.max_variants)
    return count_rows(context.files, context.paths("discovered"))


def write_next_state(
    context: StageContext, query: str, touched: str | None, *, round_number: int, now: float, **values: Any
) -> None:
    """`query` gives the next rows from `joined`. `touched` has the hash and url of any whose document can change."""
    first_state = filled_in(", ".join(_FIRST_STATE.get(name, "NULL") for name in STATE.names), {"now": now})
    context.define("joined", _SQL["joined"], first_state=first_state, walk=walk_sql(round_number, "m.place"))
    write_within_budget(context, query, now=now, **values)
    if context.paths("discovered"):
        context.write("new_urls", "SELECT * FROM discovered")
    if touched:
        context.write("new_changes", _SQL["changes"], touched=touched)


def write_within_budget(context: StageContext, query: str, **values: Any) -> None:
    """Writes a query's rows as `next_state`, with the URLs skipped for which no budget is left."""
    context.define("unbudgeted", query, **values)
    if budgets := budget_sql(context.settings):
        context.write("next_state", _SQL["within_budget"], **budgets)  # type: ignore[arg-type]
    else:
        context.write("next_state", "SELECT * FROM unbudgeted")


def depths_fell(context: StageContext) -> bool:
    """Whether `next_state` has a shorter path to a URL that no longer waits, where that can widen the scope."""
    scopes = [context.settings.scope, *(site.scope for site in context.settings.sites.values())]
    if all(scope.max_depth is None for scope in scopes):
        return False
    before = np.zeros(count_rows(context.files, context.paths("next_state")), np.int32)
    for batch in read_batches(context.files, context.paths("state"), ["seq", "depth"], 1 << 20):
        before[batch["seq"].to_numpy()] = batch["depth"].to_numpy()
    for batch in read_batches(context.files, context.paths("next_state"), ["seq", "depth", "status"], 1 << 20):
        nearer = np.flatnonzero(batch["depth"].to_numpy() < before[batch["seq"].to_numpy()])
        if any(batch["status"][row].as_py() != "queued" for row in nearer.tolist()):
            return True
    return False


def write_edges(context: StageContext, table: str, pages: str) -> None:
    """From `outlinks`, the links by seq of the pages whose hash and version the query `pages` gives."""
    context.write(table, _SQL["edges"], pages=pages)


def write_next_hosts(context: StageContext, access_changed: bool) -> None:
    first_state = ", ".join(_FIRST_HOST_STATE.get(name, "NULL") for name in HOSTS.names if name != "paused_until")
    context.write("next_hosts", _SQL["next_hosts"], access_changed=access_changed, first_state=first_state)
