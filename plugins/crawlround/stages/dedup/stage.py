"""Finds which of the round's documents copy another, and holds its removals if they look like an outage."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from crawlround.config.model import Dedup
from crawlround.dedup.originals import compare
from crawlround.dedup.statements import COLUMNS, Statements
from crawlround.stages.dedup.fingerprints import look_up_candidates
from crawlround.stages.dedup.late_boilerplate import find_late_boilerplate
from crawlround.stages.dedup.stand_ins import unmask_stand_ins
from crawlround.state.holds import withhold_outcomes
from crawlround.store.commits import Kind, Tables
from crawlround.store.parquet import count_rows, read_table
from crawlround.store.selection import Wanted
from crawlround.store.stored_table import StoredTable
from crawlround.work.attempts import AttemptPaths
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles
from crawlround.work.tables import DEDUP_CANDIDATES
from crawlround.work.task_writer import TaskWriter

_SQL = SqlFiles(__package__)
_MORE_THAN_ANY_SEQ = 1 << 48
# In a replay, a page that came later is an original only for those that were its duplicates already.
_CAME_BEFORE = """(
    p.round <= {round}
    OR s.seq < (SELECT min(seq) FROM known_state WHERE hash IN (SELECT hash FROM page_outcomes))
    OR s.hash IN (
        SELECT duplicate_of FROM known_state WHERE duplicate_of IS NOT NULL AND hash IN (SELECT hash FROM page_outcomes)
    )
)"""


def dedup(context: StageContext) -> None:
    unmask_stand_ins(context)
    _find_duplicates(context)
    if withhold_outcomes(context):  # a page on hold stays an original, and what would replace it is none
        context.put("duplicates", {})
        context.put("similar_pages", {})
        _find_duplicates(context)
    find_late_boilerplate(context)
    context.figures["duplicates"] = count_rows(context.files, context.paths("duplicates"))


def _find_duplicates(context: StageContext) -> None:
    settings = context.settings.dedup
    if settings.enabled and context.paths("new_documents"):
        look_up_candidates(context)
        context.write(
            "dedup_candidates",
            _SQL["dedup_candidates"],
            replay=context.plan.kind == Kind.REPLAY,
            came_before=_CAME_BEFORE.format(round=max(context.plan.replayed)) if context.plan.replayed else "true",
            head_start=_MORE_THAN_ANY_SEQ,
        )
        # Whether a page is kept depends on those before it, so one task decides. It sees only the candidates.
        versions = Wanted(column="version", values=context.values_of("dedup_candidates", "version"))
        stored = context.stored("documents").files_with(versions)
        arriving = StoredTable.of(context.files, context.base, "documents", context.tables["new_documents"])
        decide = partial(_decide, context.attempt, settings, replace(arriving, parts=(*stored, *arriving.parts)))
        size = context.size_of("dedup_candidates", "new_documents")
        context.add([context.engine.run_one(decide, context.paths("dedup_candidates"), size)])


def _decide(attempt: AttemptPaths, settings: Dedup, documents: StoredTable, paths: list[str]) -> Tables:
    table = read_table(attempt.files, paths, DEDUP_CANDIDATES)
    standing, unchanged, place = (table[name].to_numpy() for name in ("standing", "unchanged", "place"))
    # Kept pages that were fetched again stay ahead of their new copies, the unchanged ones first.
    order = np.lexsort((place, ~unchanged))
    kept, arriving = (table.take(pa.array(order[standing[order] == wanted])) for wanted in (True, False))
    versions = {
        page: version
        for rows in (kept, arriving)
        for page, version in zip(rows["hash"].to_pylist(), rows["version"].to_pylist(), strict=True)
    }
    found = compare(kept, arriving, settings, partial(_read_statements, documents, versions))
    hosts = dict(zip(table["hash"].to_pylist(), table["host"].to_pylist(), strict=True))
    with TaskWriter(attempt, 0) as out:
        for page, original, cause, reason in found.duplicates:
            out["duplicates"].add(
                {"hash": page, "host": hosts[page], "original": original, "cause": cause, "reason": reason}
            )
        for page, other in found.similar:
            out["similar_pages"].add({"hash": page, "other": other})
    return out.written


def _read_statements(documents: StoredTable, versions: dict[int, int], pages: list[int]) -> dict[int, Statements]:
    by_page: dict[int, Statements] = {}
    distinct: dict[int, Statements] = {}  # identical pages share one
    for row in documents.sound_rows(Wanted.versions(pages, [versions[page] for page in pages]), ["hash", *COLUMNS]):
        statements = Statements(row)
        by_page[row["hash"]] = distinct.setdefault(statements.id, statements)
    return by_page
