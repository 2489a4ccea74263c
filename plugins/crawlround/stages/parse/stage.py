"""Turns the round's responses into documents, and their links into edges of the graph."""

import math
from functools import partial

from crawlround.parse.text.boilerplate import SAMPLE
from crawlround.stages.parse.documents import write_documents
from crawlround.stages.parse.field_check import field_warnings
from crawlround.stages.parse.link_texts import clean_link_texts
from crawlround.stages.parse.page_files import PageFile
from crawlround.stages.parse.page_outcomes import write_page_outcomes
from crawlround.stages.parse.pages import ReadSetup, read_outcomes
from crawlround.stages.parse.shares import share_out
from crawlround.state.rules import planned_scope
from crawlround.state.update import number_new_urls, write_edges
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
_FEWEST_IN_A_TASK = 400  # below this, another worker's start costs more than it saves
_MOST_IN_A_TASK = 4_000
_FEWEST_FOR_A_TIKA = 200
_WARNINGS_SHOWN = 20


def parse(context: StageContext) -> None:
    scope = planned_scope(context)
    setup = ReadSetup(
        context.settings, context.attempt, context.plan, scope, context.paths("fetch_list"), context.paths("topic")
    )
    parsed_pages = _read(context, setup, "round_outcomes", _FEWEST_IN_A_TASK, _MOST_IN_A_TASK)
    # Each task of this pass starts a Tika server, so there are no more of them than can run at once.
    parsed_pages += _read(context, setup, "for_tika", _FEWEST_FOR_A_TIKA, math.inf)
    if parsed_pages and context.settings.parse.boilerplate:
        context.write("sample", _SQL["sample"], size=SAMPLE)
    if parsed_pages and context.base.documents:
        context.write("held_versions", _SQL["held_versions"])
    tables = {name: context.paths(name) for name in ("sample", "held_versions", "documents")}
    finish = partial(write_documents, setup, tables)
    context.add(context.engine.map(finish, list(enumerate(parsed_pages))))
    clean_link_texts(context)
    write_page_outcomes(context)
    context.figures["new_urls"] = number_new_urls(context, context.plan.next_seq)
    write_edges(context, "new_edges", f"SELECT hash, {context.work.commit} AS version FROM page_outcomes WHERE clears")
    context.warnings += field_warnings(context)
    warnings = sorted(set(context.warnings))
    context.warnings = warnings[:_WARNINGS_SHOWN]
    if len(warnings) > _WARNINGS_SHOWN:
        context.warnings.append(f"There are {len(warnings) - _WARNINGS_SHOWN} more warnings like these.")


def _read(context: StageContext, setup: ReadSetup, table: str, fewest: int, most: float) -> list[PageFile]:
    shares = share_out(context.files, context.paths(table), context.engine.slots, fewest, most)
    results = context.engine.map(partial(read_outcomes, setup, table == "for_tika"), list(enumerate(shares)))
    context.add(result.tables for result in results)
    context.warnings += [warning for result in results for warning in result.warnings]
    context.warnings += {key: text for result in results for key, text in result.unread.items()}.values()
    return [result.parsed_pages for result in results]
