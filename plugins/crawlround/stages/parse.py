"""Turns the round's responses into links and drafts, learns each site's furniture, then writes the documents."""

import math
from functools import partial

from crawlround.parse.furniture import SAMPLE
from crawlround.stages.draft_files import Drafts
from crawlround.stages.parse_documents import write_documents
from crawlround.stages.parse_drafts import ReadSetup, read_answers
from crawlround.stages.rules import planned_scope
from crawlround.stages.shares import share_out
from crawlround.stages.work import Step

_FEWEST_IN_A_TASK = 400  # below this, another worker's start costs more than it saves
_MOST_IN_A_TASK = 4_000
_FEWEST_FOR_A_TIKA = 200
_WARNINGS_SHOWN = 20


def parse(step: Step) -> None:
    scope, seeds = planned_scope(step)
    setup = ReadSetup(step.settings, step.places, step.plan, scope, seeds, step.paths("fetch_list"))
    drafts = _read(step, setup, "answers", _FEWEST_IN_A_TASK, _MOST_IN_A_TASK)
    # Each task of this pass starts a Tika server, so there are no more of them than can run at once.
    drafts += _read(step, setup, "for_tika", _FEWEST_FOR_A_TIKA, math.inf)
    if drafts and step.settings.parse.boilerplate:
        step.write("sample", size=SAMPLE)
    finish = partial(write_documents, step.settings, step.places, step.paths("sample"))
    step.add(step.engine.map(finish, list(enumerate(drafts))))
    warnings = sorted(set(step.warnings))
    step.warnings = warnings[:_WARNINGS_SHOWN]
    if len(warnings) > _WARNINGS_SHOWN:
        step.warnings.append(f"There are {len(warnings) - _WARNINGS_SHOWN} more warnings like these.")


def _read(step: Step, setup: ReadSetup, table: str, fewest: int, most: float) -> list[Drafts]:
    shares = share_out(step.files, step.paths(table), step.engine.slots, fewest, most)
    results = step.engine.map(partial(read_answers, setup, table == "for_tika"), list(enumerate(shares)))
    step.add(result.tables for result in results)
    step.warnings += [warning for result in results for warning in result.warnings]
    return [result.drafts for result in results]
