"""Learns where a site has nothing: shapes of URL that keep giving duplicates, noindex pages or no text.

Nothing learned is stored. Each round judges anew from the state, so a shape that starts to give comes back by itself.
"""

from collections import Counter

from crawlround.state.update import write_within_budget
from crawlround.store.parquet import count_rows, read_rows
from crawlround.work.attempts import AttemptPaths, new_token
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
# Fruitless requests that any shape is allowed: one whose URLs name pages, and one that looks like views of them.
PAGE_SAMPLE, VIEW_SAMPLE = 25, 5
_SMALL_CRAWL = 2_000  # URLs


def leave_barren_shapes(context: StageContext, now: float) -> None:
    """Rewrites `next_state`, if any waiting URL is to be stopped or let go."""
    if not context.settings.traps.learn or not _has_enough_of_a_shape(context):
        return
    max_variants = context.settings.traps.max_variants
    context.define("shaped", _SQL["shaped"], keep=True, max_variants=max_variants)
    context.write(
        "shape_changes",
        _SQL["shape_changes"],
        now=now,
        page_sample=PAGE_SAMPLE,
        view_sample=VIEW_SAMPLE,
        max_variants=max_variants,
    )
    if count_rows(context.files, context.paths("shape_changes")):
        context.attempt = AttemptPaths(context.files, context.work.commit, new_token())
        superseded = context.paths("next_state")
        write_within_budget(context, _SQL["after_shapes"], now=now)
        for path in superseded:
            context.files.remove(path)


def _has_enough_of_a_shape(context: StageContext) -> bool:
    """Spares a small crawl the queries."""
    if context.plan.next_seq > _SMALL_CRAWL:
        return True
    paths = context.paths("urls") + context.paths("discovered")
    rows = list(read_rows(context.files, paths, ["host", "shape", "added", "words"]))
    levels = Counter(step[:2] for step in {(row["host"], row["added"], row["words"]) for row in rows if row["added"]})
    if any(count > 1 for count in levels.values()):  # a word that paths gain at several levels may be a filter
        return True
    counts = Counter((row["host"], "?" if "?" in shape else shape) for row in rows if (shape := row["shape"]))
    return any(count > (VIEW_SAMPLE if shape == "?" else PAGE_SAMPLE) for (_, shape), count in counts.items())
