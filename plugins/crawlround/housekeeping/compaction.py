"""Merges small files and drops their dead rows, in a commit of its own. It reads about as much as it rewrites."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from crawlround.housekeeping.expiry import expire_warcs
from crawlround.housekeeping.indexing import index_files
from crawlround.housekeeping.merging import Merge
from crawlround.housekeeping.rewriting import copy_rows
from crawlround.housekeeping.tiers import COMPACTED, LARGEST_FILE, Tiers
from crawlround.state.commit import commit_work
from crawlround.store.checksums import listed_files
from crawlround.store.commits import Commit, Kind, Tables
from crawlround.store.parquet import Written, count_rows, read_batches, read_table
from crawlround.store.schemas import SORTED
from crawlround.store.stored_table import StoredTable
from crawlround.store.tallies import summed
from crawlround.work.attempts import AttemptPaths, removed_on_failure
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext
from crawlround.work.integrity import require_sound
from crawlround.work.plan import Plan
from crawlround.work.queries import SqlFiles
from crawlround.work.tables import SCHEMAS
from crawlround.work.task_writer import TaskWriter
from crawlround.work.workspace import by_part

_SQL = SqlFiles(__package__)
DUE_AT = 10  # commits with a file in one tier of one table
OUTCOMES_KEPT = 10  # rounds for each URL, beside that of its current version

_WORTH_AT = 4  # a tier that so many recent commits have added to joins a compaction, so that there are few of those
_MOST_ROWS = 1.5  # for each live one
_MOST_LOOKED_UP = 2**20  # URLs; for more, the engine joins with all of `state`
# The unsorted tables that can have dead rows, and the columns that decide it.
_OF_A_PAGE = {"id": "hash", "version": "version", "host": "host"}
_KEYS = {  # the columns of `rows_to_compact`, and where each comes from
    "documents": _OF_A_PAGE,
    "links": _OF_A_PAGE,
    "meanings": _OF_A_PAGE,
    "edges": {"id": "source", "version": "version"},
    "outcomes": _OF_A_PAGE | {"version": "round"},
}


@dataclass
class _Group:
    """Files that become one."""

    number: int
    table: str
    files: Written


def compact(context: StageContext) -> Commit | None:
    """Does nothing unless a table has too many files of a size or outside the index, or WARC files have expired."""
    base = context.base
    context.plan = Plan(Kind.COMPACTION, base.rounds, time.time(), base.next_seq, base.applied)
    with removed_on_failure(context.attempt):
        tiers = Tiers(base, DUE_AT, _WORTH_AT)
        has_expired = expire_warcs(context)
        if must_merge := tiers.is_due():
            _merge(context, tiers)
        if not (index_files(context) or must_merge or has_expired):
            return None
    staying = {path for files in context.tables.values() for path in files}
    context.figures["files_merged"] = sum(file.path not in staying for file in listed_files(base))
    return commit_work(context)


def _merge(context: StageContext, tiers: Tiers) -> None:
    base, wasteful = context.base, _wasteful_tables(context)
    chosen = [
        (table, files)
        for table in COMPACTED
        if table in base.tables and table != "tallies" and f"next_{table}" not in context.outputs
        for files in ([base.tables[table]] if table in wasteful else tiers.to_merge(table))
    ]
    merged = {path for _, files in chosen for path in files}
    inputs = (file for file in listed_files(base) if file.path in merged)
    damaged_caches = {file.path for file in require_sound(context.store, context.engine, inputs, again=True)}
    in_order: Tables = {}
    groups: list[_Group] = []
    for table, files in chosen:
        sound = {path: files[path] for path in sorted(files.keys() - damaged_caches, key=partial(_age_of_rows, base))}
        if table in SORTED:
            in_order[table] = sound
        else:
            for paths in bundles(sound.items(), LARGEST_FILE):
                groups.append(_Group(len(groups), table, {path: files[path] for path in paths}))
    results = _merge_sorted(context, in_order) + _merge_unsorted(context, groups)
    for table, files in list(context.tables.items()):
        if merged.intersection(files):
            context.put(table, {path: size for path, size in files.items() if path not in merged})
    context.add(results)
    if tiers.to_merge("tallies"):
        context.write("next_tallies", summed("SELECT * FROM tallies"))


def _age_of_rows(commit: Commit, path: str) -> tuple[list[int], str]:
    """Files are merged in this order, so that a reader of one version or round can pass over most of them."""
    ranges = commit.ranges.get(path, {})
    return next((ranges[column] for column in ("version", "commit", "round") if column in ranges), []), path


def _wasteful_tables(context: StageContext) -> set[str]:
    """Those that are rewritten whole, because a third of their rows or more are dead."""
    base = context.base

    def rows_in(table: str) -> int:
        return sum(base.rows.get(path) or count_rows(context.files, [path]) for path in base.paths(table))

    versions = context.rows("SELECT sum(urls) AS n FROM tallies WHERE has_version")[0]["n"] or 0
    live = {
        ("pages", "links", "meanings", "edges", "layouts"): int(versions),
        ("documents",): base.documents,
        ("outcomes",): (base.next_seq + rows_in("sources")) * (OUTCOMES_KEPT + 1),
    }
    return {table for tables, count in live.items() if rows_in(tables[0]) > _MOST_ROWS * count for table in tables}


def _merge_sorted(context: StageContext, chosen: Tables) -> list[Tables]:
    tasks, state = [], context.stored("state")
    for table, files in chosen.items():
        source = StoredTable.of(context.files, context.base, table, files)
        folder = context.attempt.folder(f"next_{table}")
        tasks += Merge(source, state, files == context.tables[table], folder).in_tasks()
    return [tables for result in context.engine.map(_run_merges, bundles(tasks)) for tables in result]


def _run_merges(merges: list[Merge]) -> list[Tables]:
    return [{merge.source.name: merge.run()} for merge in merges]


def _merge_unsorted(context: StageContext, groups: list[_Group]) -> list[Tables]:
    tasks = bundles((group, sum(group.files.values())) for group in groups)
    context.run_tasks(_list_rows, tasks)
    if context.paths("rows_to_compact"):
        named = context.write(
            "some_urls", "SELECT DISTINCT host, id AS hash FROM rows_to_compact WHERE host IS NOT NULL"
        )
        if are_few := count_rows(context.files, named) <= _MOST_LOOKED_UP:
            context.look_up("merged_state", "state", context.keys_of("some_urls"))
        urls = "merged_state" if are_few else "state"
        context.write("live_rows", _SQL["live_rows"], split=True, urls=urls, outcomes_kept=OUTCOMES_KEPT)
    live = by_part(context.paths("live_rows"))
    with_live = [[(group, live.get(group.number, [])) for group in task] for task in tasks]
    return [tables for result in context.engine.map(partial(_rewrite, context.attempt), with_live) for tables in result]


def _list_rows(out: TaskWriter, groups: list[_Group]) -> None:
    for group in (group for group in groups if group.table in _KEYS):
        start, keys = 0, _KEYS[group.table]
        for batch in read_batches(out.files, group.files, list(keys.values()), 1 << 17):
            size = len(batch)
            out["rows_to_compact"].add_columns(
                kind=pa.repeat(group.table, size),
                bundle=np.full(size, group.number, np.int32),
                nth=np.arange(start, start + size),
                **{name: batch[source] for name, source in keys.items()},
            )
            start += size


def _rewrite(attempt: AttemptPaths, task: list[tuple[_Group, list[str]]]) -> list[Tables]:
    results = []
    for group, live in task:
        keep = None
        if group.table in _KEYS:
            is_live = np.zeros(count_rows(attempt.files, group.files), bool)
            is_live[read_table(attempt.files, live, SCHEMAS["live_rows"])["nth"].to_numpy()] = True
            keep = partial(_slice_for, is_live)
        target = attempt.path(f"next_{group.table}", group.number)
        results.append({group.table: copy_rows(attempt.files, group.table, list(group.files), target, keep)})
    return results


def _slice_for(is_live: np.ndarray, batch: pa.RecordBatch, start: int) -> np.ndarray:
    return is_live[start : start + len(batch)]
