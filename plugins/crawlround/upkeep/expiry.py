"""WARC files under `retention.warc`. A commit drops them from the table, and the clean-up after it removes them."""

from crawlround.reports.verify import expired_warcs
from crawlround.store.parquet import read_batches
from crawlround.work.context import StageContext

# `state.round` is the round of the response that a page's version came from, however many 304s have followed it.
_CURRENT = """
    SELECT o.warc FROM outcomes o JOIN state s ON o.hash = s.hash AND o.round = s.round
    WHERE o.result IN ('ok', 'redirect') AND o.warc IS NOT NULL AND {keep_current}"""
_EXPIRED = f"SELECT * FROM warcs WHERE written_at < {{horizon}} AND warc NOT IN ({_CURRENT})"


def expire_warcs(context: StageContext) -> bool:
    retention = context.settings.retention
    if retention.warc is None:
        return False
    horizon = context.plan.started_at - retention.warc
    times = read_batches(context.files, context.paths("warcs"), ["written_at"])
    if not any((batch["written_at"].to_numpy() < horizon).any() for batch in times):
        return False
    context.define("expired", _EXPIRED, keep=True, horizon=horizon, keep_current=retention.keep_current)
    by_round = context.rows("SELECT round, count(*) AS n FROM expired GROUP BY round ORDER BY round")
    if by_round:
        context.figures["expired_warcs"] = [[row["round"], row["n"]] for row in by_round]
        staying = context.write("next_warcs", "SELECT * FROM warcs WHERE warc NOT IN (SELECT warc FROM expired)")
        del context.tables["next_warcs"], context.outputs["next_warcs"]
        context.put("warcs", staying)
    return bool(by_round)


def missing_from_replay(context: StageContext) -> list[str]:
    counts = expired_warcs(context.files, context.base)
    rounds = [number for number in context.plan.replayed if number in counts]
    if not rounds:
        return []
    named = f"round {rounds[0]}" if len(rounds) == 1 else f"{len(rounds)} rounds from {rounds[0]} to {rounds[-1]}"
    total = sum(counts[number] for number in rounds)
    return [f"retention.warc has removed {total:,} of the WARC files of {named}; what they held is not replayed."]
