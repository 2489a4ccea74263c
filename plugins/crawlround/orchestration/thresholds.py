"""Judges a committed round, and a crawl in back-off or with a hold, by the crawl's thresholds."""

from collections import Counter
from typing import Any

from crawlround.causes import Cause
from crawlround.config.operation import Thresholds
from crawlround.store.commits import Commit, Store

GOT_A_PAGE = ("ok", "unchanged")
FAILED = ("failed", "retry")
ANSWERED = (*GOT_A_PAGE, "redirect", "gone")
POSTPONED = (Cause.OUT_OF_TIME, Cause.NOT_ARCHIVED)  # any other URL was deferred because something failed


def breaches(thresholds: Thresholds, figures: dict[str, Any]) -> list[str]:
    """One sentence for each threshold that the round broke."""
    outcomes, causes = Counter(figures["outcomes"]), Counter(figures.get("causes", ()))
    pages, failed, answered = (sum(outcomes[result] for result in kind) for kind in (GOT_A_PAGE, FAILED, ANSWERED))
    if causes:  # the first release recorded none
        failed += outcomes["deferred"] - sum(causes[cause] for cause in POSTPONED)
    found = []
    limit = thresholds.max_failed_share
    if limit is not None and failed > limit * (failed + answered):
        found.append(f"{failed} of {failed + answered} fetches failed, and thresholds.max_failed_share is {limit:g}.")
    if thresholds.fail_if_empty and figures["listed"] and not pages:
        found.append(f"None of the {figures['listed']} URLs listed gave a page, and thresholds.fail_if_empty is set.")
    if found and figures.get("reasons"):
        found.append("Commonest reasons: " + "; ".join(f"{why} ({n})" for why, n in figures["reasons"][:3]) + ".")
    return found


def standing_breaches(thresholds: Thresholds, store: Store, began: float, is_idle: bool) -> list[str]:
    """What is wrong with the crawl, whether or not this run had a round."""
    from crawlround.reports.holds import describe_holds

    holds = describe_holds(store.latest()) if thresholds.fail_if_held else []
    found = _back_off_breaches(thresholds, store, began, is_idle)
    return [*found, "A removal is held, and thresholds.fail_if_held is set.", *holds] if holds else found


def _back_off_breaches(thresholds: Thresholds, store: Store, began: float, is_idle: bool) -> list[str]:
    """A run that `began` during a back-off does not try the failing URLs, so its own figures look well."""
    from crawlround.store.parquet import read_rows  # too heavy for every parse of the DAG file

    latest = store.latest()
    hosts = read_rows(store.files, latest.paths("hosts"), ["host", "name", "error", "paused_until", "last_at"])
    paused = {row["host"]: row for row in hosts if (row["last_at"] or 0) < began < (row["paused_until"] or 0)}
    if not paused and not is_idle:
        return []
    held, retrying = _in_back_off(store, latest, list(paused), began)
    known, limit = sum(latest.urls.values()) - latest.urls.get("skipped", 0), thresholds.max_failed_share
    if limit is not None and held.total() > limit * known:
        worst = "; ".join(f"{paused[host]['name']}: {paused[host]['error']} ({n})" for host, n in held.most_common(3))
        return [
            f"{held.total()} of the crawl's {known} URLs are due on hosts that are being left alone after failures, "
            f"and thresholds.max_failed_share is {limit:g}. {worst}."
        ]
    if is_idle and (held or retrying):
        history = read_rows(store.files, latest.paths("history"), ["commit", "kind"])
        last = store.record(max(row["commit"] for row in history if row["kind"] == "round"))
        if found := breaches(thresholds, last.figures):
            return [f"Nothing could be tried, as the failures of round {last.rounds} are still in back-off:", *found]
    return []


def _in_back_off(store: Store, commit: Commit, paused: list[int], now: float) -> tuple[Counter[int], int]:
    """The due URLs of each paused host, and the number of URLs that wait for another attempt."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from crawlround.store.parquet import read_batches

    held: Counter[int] = Counter()
    retrying = 0
    is_held = pc.field("host").isin(pa.array(paused, pa.int64())) & (pc.field("due") <= now)
    for batch in read_batches(store.files, commit.paths("state"), ["host", "due", "failures"], 1 << 17):
        rows = pa.Table.from_batches([batch])
        held.update(rows.filter(is_held)["host"].to_pylist())
        retrying += len(rows.filter(pc.field("failures") > 0))
    return held, retrying
