"""Turns the round's responses into documents, and their links into edges of the graph."""

import math
from dataclasses import replace
from functools import partial

import pyarrow as pa

from crawlround.parse.text.boilerplate import SAMPLE
from crawlround.stages.parse.field_check import field_warnings
from crawlround.stages.parse.setup import ParseSetup
from crawlround.stages.parse.shares import Pass, share_out
from crawlround.stages.parse.task import parse_share
from crawlround.state.conditions import IS_KEPT
from crawlround.state.rules import planned_scope
from crawlround.state.update import number_new_urls, write_edges
from crawlround.store.parquet import read_table
from crawlround.store.schemas import OUTCOMES
from crawlround.store.selection import Wanted, is_one_of
from crawlround.store.stored_table import StoredTable
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
_PASSES = (
    Pass("round_outcomes", with_tika=False, fewest=400, most=4_000, candidates=10 * SAMPLE),
    # Each task of this pass may start a Tika server, so there are no more of them than can run at once.
    Pass("for_tika", with_tika=True, fewest=200, most=math.inf, candidates=2 * SAMPLE),
)
_WARNINGS_SHOWN = 20
# A capture from an archive counts only if it is one, and only if nothing newer is held.
_FROM_AN_ARCHIVE = {
    "held": "LEFT JOIN known_state s ON v.hash = s.hash",
    "applies": "v.outcome NOT IN ('deferred', 'retry', 'failed') AND v.fetched_at >= coalesce(s.visited_at, 0)",
}


def parse(context: StageContext) -> None:
    if context.base.documents:
        _look_up_stored_pages(context)
    for work in _PASSES:
        _parse(context, work)
    context.figures["new_urls"] = number_new_urls(context, context.plan.next_seq)
    _write_page_outcomes(context)
    write_edges(context, "new_edges", f"SELECT hash, {context.commit} AS version FROM page_outcomes WHERE clears")
    context.warnings += field_warnings(context)
    warnings = sorted(set(context.warnings))
    context.warnings = warnings[:_WARNINGS_SHOWN]
    if len(warnings) > _WARNINGS_SHOWN:
        context.warnings.append(f"There are {len(warnings) - _WARNINGS_SHOWN} more warnings like these.")


def _look_up_stored_pages(context: StageContext) -> None:
    """Those that have a response to be set against."""
    outcomes = read_table(context.files, context.paths("round_outcomes"), OUTCOMES, ["host", "hash", "result"])
    responses = Wanted.keys(outcomes.filter(pa.array(is_one_of(outcomes["result"], "ok"))))
    if context.look_up("known_state", "state", replace(responses, condition=IS_KEPT)):
        context.look_up("known_pages", "pages", context.keys_of("known_state"))


def _parse(context: StageContext, work: Pass) -> None:
    if not (shares := share_out(context, work)):
        return
    layouts = context.tables.get("layouts", {}) | context.tables.get("new_layouts", {})
    has_samples = context.settings.parse.boilerplate
    setup = ParseSetup(
        settings=context.settings,
        attempt=context.attempt,
        plan=context.plan,
        scope=planned_scope(context),
        fetch_list=context.paths("fetch_list"),
        topic=context.paths("topic"),
        known_state=context.paths("known_state"),
        known_pages=context.paths("known_pages"),
        layouts=StoredTable.of(context.files, context.base, "layouts", layouts if has_samples else {}),
        documents=context.stored("documents"),
    )
    results = context.engine.map(partial(parse_share, setup, work), list(enumerate(shares)))
    context.add(result.tables for result in results)
    context.warnings += [warning for result in results for warning in result.warnings]
    context.warnings += {key: text for result in results for key, text in result.unread.items()}.values()


def _write_page_outcomes(context: StageContext) -> None:
    """What became of each page, for the later stages."""
    values: dict = _FROM_AN_ARCHIVE if context.plan.archive_date is not None else {"held": "", "applies": "true"}
    context.write("page_outcomes", _SQL["page_outcomes"], **values)
