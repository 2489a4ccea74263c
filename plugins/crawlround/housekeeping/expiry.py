"""WARC files under `retention.warc`. A commit drops them from the table, and the clean-up after it removes them."""

import json
import logging

from crawlround.config.values import DAY, HOUR
from crawlround.errors import DamagedStoreError
from crawlround.housekeeping.cleanup import oldest_within
from crawlround.store.checksums import listed_files
from crawlround.store.commits import RESTORING, Commit, Kind
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_batches, read_rows
from crawlround.work.context import StageContext
from crawlround.work.integrity import require_sound
from crawlround.work.queries import SqlFiles, filled_in

log = logging.getLogger(__name__)
_SQL = SqlFiles(__package__)
_LARGE_FROM = 100_000  # URLs
# Each may have been some page's current version, in a commit that a rollback can reach.
_SINCE = """SELECT warc FROM (
    SELECT explode(array(warc, rendered_warc)) AS warc
    FROM outcomes WHERE round > {round} AND result IN ('ok', 'redirect')
) o WHERE warc IS NOT NULL"""
_REVISITED = """SELECT warc FROM (
    SELECT explode(refers_to) AS warc FROM warcs WHERE written_at >= {horizon}
) r WHERE warc IS NOT NULL"""
_EXPIRED = "SELECT * FROM warcs WHERE written_at < {horizon} AND warc NOT IN ({needed})"


def expire_warcs(context: StageContext) -> bool:
    """Drops the files that are due from the table `warcs`, and says whether there were any."""
    retention = context.settings.retention
    if retention.warc is None or not _is_time_to_look(context, retention.warc):
        return False
    horizon = context.plan.started_at - retention.warc
    times = read_batches(context.files, context.paths("warcs"), ["written_at"])
    if not any((batch["written_at"].to_numpy() < horizon).any() for batch in times):
        return False
    try:
        needed = [_needed(context, ""), *_needed_for_rollback(context)]
    except DamagedStoreError as error:  # a repair mends only the newest commit
        log.info("retention.warc waits until a damaged commit is too old for a rollback. %s", error)
        return False
    if retention.keep_current:  # a revisit record is of no use without the payload that it refers to
        needed.append(filled_in(_REVISITED, {"horizon": horizon}))
    context.define("expired", _EXPIRED, keep=True, horizon=horizon, needed="\nUNION ALL ".join(needed))
    by_round = context.rows("SELECT round, count(*) AS n FROM expired GROUP BY round ORDER BY round")
    if by_round:
        context.figures["expired_warcs"] = [[row["round"], row["n"]] for row in by_round]
        context.write("next_warcs", "SELECT * FROM warcs WHERE warc NOT IN (SELECT warc FROM expired)")
    return bool(by_round)


def _is_time_to_look(context: StageContext, age: float) -> bool:
    """Finding what is needed reads all of `state` and `outcomes`, so a large crawl does not do it in each round."""
    base, period = context.base, min(max(age / 10, HOUR), DAY)
    if base.next_seq < _LARGE_FROM or base.number == 1:
        return True
    return context.store.record(base.number - 1).committed_at // period != base.committed_at // period


def _needed(context: StageContext, suffix: str) -> str:
    values = {"suffix": suffix, "keep_current": context.settings.retention.keep_current}
    return filled_in(_SQL["needed_warcs"], values)


def _needed_for_rollback(context: StageContext) -> list[str]:
    """Between rollbacks a page only moves on to later rounds, so few of the commits in reach need be read."""
    store, retention, base = context.store, context.settings.retention, context.base
    oldest = oldest_within(store, store.numbers(), retention.rollback)
    if not retention.keep_current or oldest == base.number:
        return []
    restoring = [number for number in store.commits_of_kind(base, *RESTORING) if number > oldest]
    kept = sorted({oldest, *restoring, *(number - 1 for number in restoring)}.intersection(store.numbers()))
    queries = []
    for commit in map(store.commit, kept):
        require_sound(store, context.engine, (f for f in listed_files(commit) if f.table in ("state", "outcomes")))
        for table in ("state", "outcomes"):
            context.define_as_in(f"{table}_{commit.number}", table, commit)
        queries.append(_needed(context, f"_{commit.number}"))
    since = _SINCE.format(round=store.commit(oldest).rounds)
    return [*queries, since, *(since.replace("outcomes", f"outcomes_{number}") for number in kept)]


def missing_from_replay(context: StageContext) -> list[str]:
    counts = expired_warcs(context.files, context.base)
    rounds = [number for number in context.plan.replayed if number in counts]
    if not rounds:
        return []
    named = f"round {rounds[0]}" if len(rounds) == 1 else f"{len(rounds)} rounds from {rounds[0]} to {rounds[-1]}"
    total = sum(counts[number] for number in rounds)
    return [f"retention.warc has removed {total:,} of the WARC files of {named}; what they held is not replayed."]


def expired_warcs(files: Files, commit: Commit, figure: str = "expired_warcs") -> dict[int, int]:
    """How many WARC files retention has removed, by round; or with `lost_warcs`, how many repairs have given up."""
    counts: dict[int, int] = {}
    for row in read_rows(files, commit.paths("history"), ["kind", "figures"]):
        if row["kind"] in (Kind.COMPACTION, Kind.REPAIR):
            for number, count in json.loads(row["figures"]).get(figure, ()):
                counts[number] = counts.get(number, 0) + count
    return counts
