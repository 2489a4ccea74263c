"""WARC files under `retention.warc`. A commit drops them from the table, and the clean-up after it removes them."""

from crawlround.stages.work import Step
from crawlround.store.parquet import read_batches
from crawlround.store.verify import expired_warcs

# `state.round` is the round of the response that a page's version came from, however many 304s have followed it.
_CURRENT = """
    SELECT o.warc FROM outcomes o JOIN state s ON o.hash = s.hash AND o.round = s.round
    WHERE o.result IN ('ok', 'redirect') AND o.warc IS NOT NULL AND {keep_current}"""
_EXPIRED = f"SELECT * FROM warcs WHERE written_at < {{horizon}} AND warc NOT IN ({_CURRENT})"


def expire_warcs(step: Step) -> bool:
    retention = step.settings.retention
    if retention.warc is None:
        return False
    horizon = step.plan.started_at - retention.warc
    times = read_batches(step.files, step.paths("warcs"), ["written_at"])
    if not any((batch["written_at"].to_numpy() < horizon).any() for batch in times):
        return False
    step.define("expired", _EXPIRED, keep=True, horizon=horizon, keep_current=retention.keep_current)
    by_round = step.rows("SELECT round, count(*) AS n FROM expired GROUP BY round ORDER BY round")
    if by_round:
        step.figures["expired_warcs"] = [[row["round"], row["n"]] for row in by_round]
        staying = step.write("next_warcs", "SELECT * FROM warcs WHERE warc NOT IN (SELECT warc FROM expired)")
        del step.tables["next_warcs"], step.outputs["next_warcs"]
        step.put("warcs", staying)
    return bool(by_round)


def missing_from_replay(step: Step) -> list[str]:
    counts = expired_warcs(step.files, step.base)
    rounds = [number for number in step.plan.replayed if number in counts]
    if not rounds:
        return []
    named = f"round {rounds[0]}" if len(rounds) == 1 else f"{len(rounds)} rounds from {rounds[0]} to {rounds[-1]}"
    total = sum(counts[number] for number in rounds)
    return [f"retention.warc has removed {total:,} of the WARC files of {named}; what they held is not replayed."]
