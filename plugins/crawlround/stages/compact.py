"""Merges the small files of the appended tables and drops their dead rows, in a commit of its own."""

import time
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from crawlround.parse.furniture import SAMPLE
from crawlround.stages.attempts import removed_on_failure
from crawlround.stages.commit import commit_work
from crawlround.stages.expiry import expire_warcs
from crawlround.stages.rewriting import bundles, copy_rows
from crawlround.stages.tables import SCHEMAS
from crawlround.stages.work import Places, Plan, Step, by_part
from crawlround.store.commits import Commit, Tables
from crawlround.store.parquet import TableWriter, Written, count_rows, read_batches, read_table
from crawlround.store.schemas import APPENDED

DUE_AT = 10  # commits with a file in one tier of one table
OUTCOMES_KEPT = 10  # rounds for each URL, beside that of its current version

_WORTH_AT = 4  # once a compaction is due, other tiers join it from here on, so that there are few such commits
_TIERS = [2**18, 2**21, 2**24, 2**27]  # upper sizes; a larger file is rewritten only for its dead rows
_MOST_ROWS = 1.5  # for each live one
# The tables that can have dead rows, and the columns that decide it.
_KEYS = {
    "documents": ["hash", "version"],
    "pages": ["hash", "version"],
    "links": ["hash", "version"],
    "edges": ["source", "version"],
    "layouts": ["hash", "version", "host"],
    "outcomes": ["hash", "round"],
}


@dataclass
class _Group:
    """Files that become one."""

    number: int
    table: str
    files: Written


def compact(step: Step) -> Commit | None:
    """Does nothing unless a table has too many files of a size, or retention has WARC files to remove."""
    base = step.base
    step.plan = Plan("compaction", base.rounds, time.time(), base.next_seq, base.applied)
    with removed_on_failure(step.places):
        is_due = any(_commits_in(tier) >= DUE_AT for table in APPENDED for tier in _tiers(base.tables.get(table, {})))
        expired = expire_warcs(step)
        if not is_due and not expired:
            return None
        groups = _groups(step) if is_due else []
        _merge(step, groups)
    step.figures["files_merged"] = sum(len(group.files) for group in groups)
    return commit_work(step)


def _tiers(files: Written) -> list[Written]:
    tiers: defaultdict[int, Written] = defaultdict(dict)
    for path, size in sorted(files.items()):
        if size < _TIERS[-1]:
            tiers[bisect_right(_TIERS, size)][path] = size
    return list(tiers.values())


def _commits_in(files: Written) -> int:
    """Commits are counted, not files, or each large round would be rewritten at once."""
    return len({path.split("/")[2].partition("-")[0] for path in files})


def _groups(step: Step) -> list[_Group]:
    groups: list[_Group] = []
    wasteful = _wasteful_tables(step)
    for table in APPENDED:
        files = dict(sorted(step.tables.get(table, {}).items()))
        for chosen in [files] if table in wasteful else [t for t in _tiers(files) if _commits_in(t) >= _WORTH_AT]:
            for paths in bundles(chosen.items(), _TIERS[-1]):
                groups.append(_Group(len(groups), table, {path: files[path] for path in paths}))
    return groups


def _wasteful_tables(step: Step) -> set[str]:
    """Those that are rewritten whole, because a third of their rows or more are dead."""

    def exceeds(table: str, live: int) -> bool:
        return count_rows(step.files, step.paths(table)) > _MOST_ROWS * live

    versions = step.rows("SELECT count(version) AS n FROM state")[0]["n"]
    asked = step.base.next_seq + count_rows(step.files, step.paths("sources"))
    wasteful = {"pages", "links", "edges", "layouts"} if exceeds("pages", versions) else set()
    if exceeds("documents", step.base.documents):
        wasteful.add("documents")
    if exceeds("outcomes", asked * (OUTCOMES_KEPT + 1)):
        wasteful.add("outcomes")
    return wasteful


def _merge(step: Step, groups: list[_Group]) -> None:
    tasks = bundles((group, sum(group.files.values())) for group in groups)
    step.add(step.engine.map(partial(_list_rows, step.places), tasks))
    if step.paths("held_rows"):
        step.write("live_rows", split=True, sample=SAMPLE, outcomes_kept=OUTCOMES_KEPT)
    live = by_part(step.paths("live_rows"))
    with_live = [[(group, live.get(group.number, [])) for group in task] for task in tasks]
    results = step.engine.map(partial(_rewrite, step.places), with_live)
    for group in groups:
        step.put(group.table, {p: size for p, size in step.tables[group.table].items() if p not in group.files})
    step.add(tables for result in results for tables in result)


def _list_rows(places: Places, groups: list[_Group]) -> Tables:
    schema = SCHEMAS["held_rows"]
    with TableWriter(places.files, places.path("held_rows", groups[0].number), schema) as writer:
        for group in (group for group in groups if group.table in _KEYS):
            start, keys = 0, _KEYS[group.table]
            for batch in read_batches(places.files, group.files, keys, 1 << 17):
                size = len(batch)
                place = pa.repeat(group.table, size), np.full(size, group.number), np.arange(start, start + size)
                values = [*place, *(batch[name] for name in keys), pa.nulls(size)]
                writer.add_table(pa.table(values[: len(schema)], schema.names))
                start += size
    return {"held_rows": writer.written}


def _rewrite(places: Places, task: list[tuple[_Group, list[str]]]) -> list[Tables]:
    results = []
    for group, live in task:
        keep = None
        if group.table in _KEYS:
            is_live = np.zeros(count_rows(places.files, group.files), bool)
            is_live[read_table(places.files, live, SCHEMAS["live_rows"])["nth"].to_numpy()] = True
            keep = partial(_slice_for, is_live)
        target = places.path(f"next_{group.table}", group.number)
        results.append({group.table: copy_rows(places.files, group.table, list(group.files), target, keep)})
    return results


def _slice_for(is_live: np.ndarray, batch: pa.RecordBatch, start: int) -> np.ndarray:
    return is_live[start : start + len(batch)]
