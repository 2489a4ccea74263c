"""Finds the URLs that a round or a replay touches, and applies its events to them."""

import pyarrow as pa

from crawlround.config.safety import FEWEST_OF_A_HOST
from crawlround.state.conditions import IN_TROUBLE
from crawlround.state.transitions import IS_LOST, Event
from crawlround.state.update import apply_with_links, revisits_kept_pages, write_changes
from crawlround.store.commits import Kind
from crawlround.store.parquet import read_table
from crawlround.store.pointers import COPY_BY_ORIGINAL, pointed
from crawlround.store.schemas import STATE
from crawlround.store.selection import Wanted
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles, among_hosts, filled_in

_SQL = SqlFiles(__package__)
_KEY = ["host", "hash"]
# A kept page can give way to its canonical URL without having been visited.
_URLS = """
    SELECT hash, url FROM page_outcomes
    UNION ALL
    SELECT hash, url FROM known_urls WHERE hash NOT IN (SELECT hash FROM page_outcomes)"""
_UNTOUCHED = "SELECT * FROM further WHERE hash NOT IN (SELECT hash FROM touched)"


def apply_round(context: StageContext, now: float, blocked: frozenset[str]) -> None:
    """Leaves the rows that it changed in `round_changes`."""
    plan, settings = context.plan, context.settings
    is_replay = plan.kind == Kind.REPLAY
    _look_up_touched(context, by_canonical=settings.dedup.enabled and not is_replay)
    context.define("recoveries", _SQL["recoveries"], replay=is_replay)
    context.define("probes", _SQL["probes"], now=now, is_lost=filled_in(IS_LOST, {}), fewest=FEWEST_OF_A_HOST)
    apply_with_links(
        context,
        _SQL["round_events"],
        "touched",
        round_number=plan.round,
        now=now,
        forced="is_linked OR answer IS NOT NULL" if context.paths("queue") else "false",  # their ranks may have moved
        impossible=_impossible_events(context, blocked),
        started_at=plan.started_at,
        replay=is_replay,
        retries=settings.fetch.retries,
        blocked=among_hosts(blocked),
    )
    context.put("round_changes", context.tables["changed"])
    if context.paths("page_outcomes") and not plan.restores:
        context.look_up("known_urls", "urls", context.keys_of("duplicates"))
        write_changes(context, _URLS)


def _impossible_events(context: StageContext, blocked: frozenset[str]) -> list[Event]:
    needs = {
        (Event.OLDER_THAN_HOLD, Event.REPLAYED, Event.OUTDATED, Event.REREAD_FAILED): context.plan.kind == Kind.REPLAY,
        (Event.REREAD,): context.paths("rereading"),
        (Event.ORIGINAL_REPLACED, Event.ORPHANED, Event.NAMED_CANONICAL): context.paths("originals"),
        (Event.COPY, Event.GAVE_WAY): context.paths("duplicates"),
        (Event.HELD,): context.paths("withheld"),
        (Event.PAGE_AGAIN,): context.paths("former_sources"),
        (Event.HAS_BOILERPLATE,): context.paths("with_boilerplate"),
        (Event.BLOCKLISTED,): blocked,
    }
    return [event for events, needed in needs.items() if not needed for event in events]


def _look_up_touched(context: StageContext, by_canonical: bool) -> None:
    """Writes `touched` and `originals`."""
    in_trouble = context.stored("state").find(context.hosts_of("round_outcomes", condition=IN_TROUBLE), _KEY)
    paths = [path for table in ("duplicates", "with_boilerplate", "rereading") for path in context.paths(table)]
    keys = pa.concat_tables([in_trouble, read_table(context.files, paths, STATE, _KEY)])
    context.put("touched", context.tables.get("known_state", {}))
    _touch_too(context, Wanted.keys(keys))
    may_lose_originals = context.paths("duplicates") or revisits_kept_pages(context)
    if may_lose_originals and context.write("originals", _SQL["originals"], by_canonical=by_canonical):
        originals = context.values_of("originals", "hash")
        copies = Wanted(column="duplicate_of", values=originals)
        _touch_too(context, pointed(context.stored("pointers"), COPY_BY_ORIGINAL, originals.sorted, copies))


def _touch_too(context: StageContext, wanted: Wanted) -> None:
    if context.look_up("further", "state", wanted):
        context.add([{"touched": context.write("further", _UNTOUCHED)}])
