"""Fills the gaps that damaged files leave in tables, with rows that are kept elsewhere too."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from crawlround.state.writer import replace_state
from crawlround.store.checksums import Listed, listed_files
from crawlround.store.commits import RESTORING, Commit, Kind
from crawlround.store.parquet import count_rows, read_rows
from crawlround.store.schemas import TABLES
from crawlround.upkeep.repair.report import Report
from crawlround.work.context import StageContext
from crawlround.work.integrity import find_faults

# What tells a table's rows apart.
_KEYS = {
    **dict.fromkeys(("state", "sources", "urls"), ("hash",)),
    **dict.fromkeys(("documents", "pages", "links", "layouts"), ("hash", "version")),
    "hosts": ("host",),
    "edges": ("source", "version"),
    "outcomes": ("hash", "round"),
    "changes": ("commit", "hash"),
    "added_seeds": ("url",),
    "history": ("commit",),
}
_OLDER = "SELECT * FROM older"
_NEWER = f"{_OLDER} o WHERE NOT EXISTS (SELECT 1 FROM state t WHERE t.hash = o.hash AND t.delta >= o.delta)"
_NO_FIGURES: dict[str, Any] = {"listed": 0, "changes": {}, "seconds": {}, "warnings": []}


def add_missing(context: StageContext, table: str, query: str, **values: Any) -> int:
    """Adds those of the query's rows that the table lacks, and counts them."""
    same = " AND ".join(f"t.{key} = q.{key}" for key in _KEYS[table])
    missing = f"SELECT * FROM ({query}\n) q WHERE NOT EXISTS (SELECT 1 FROM {table} t WHERE {same})"
    written = context.write(f"next_{table}", missing, **values)
    context.put(f"next_{table}", context.tables.get(table, {}) | written)
    context.fold_in()
    return count_rows(context.files, written)


def fill_from_older_commits(context: StageContext, damaged: Collection[str], report: Report) -> None:
    """An older commit has the files that a compaction merged, and the last version of a rewritten table."""
    wanted, base = _KEYS.keys() & damaged, context.base
    lost = {table: base.tables.get(table, {}).keys() - context.tables.get(table, {}).keys() for table in wanted}
    for commit in _ancestors(context):
        for table in sorted(wanted):
            if lost[table] and lost[table] <= commit.tables.get(table, {}).keys():
                continue  # the rows lay in the same files then
            others = [f for f in listed_files(commit) if f.table == table and f.path not in base.tables.get(table, ())]
            if others and not find_faults(context.store, context.engine, others):
                context.define_as_in("older", table, commit, {file.path: file.size for file in others})
                if count := _add_newer_state(context) if table == "state" else add_missing(context, table, _OLDER):
                    report.mended.append(f"`{table}` got {count:,} of its rows from commit {commit.number}.")
                wanted.remove(table)
        if not wanted:
            return


def _add_newer_state(context: StageContext) -> int:
    """Where a delta is lost, a URL may have a row still, but an outdated one."""
    if count := context.rows(f"SELECT count(*) AS n FROM ({_NEWER}) newer")[0]["n"]:
        others = f"SELECT * FROM state s WHERE NOT EXISTS (SELECT 1 FROM ({_NEWER}) newer WHERE newer.hash = s.hash)"
        replace_state(context, f"{_NEWER} UNION ALL {others}")
    return int(count)


def _ancestors(context: StageContext) -> Iterator[Commit]:
    """From the newest back, as long as each followed from the one before."""
    later = context.base
    for number in reversed(context.store.numbers()[:-1]):
        if later.kind in (*RESTORING, "purge"):
            return
        yield (later := context.store.commit(number))


def fill_history(context: StageContext) -> None:
    """A commit whose file is gone too keeps only its number."""
    known = {row["commit"] for row in read_rows(context.files, context.paths("history"), ["commit"])}
    kept, rows = set(context.store.numbers()), []
    for number in sorted(set(range(1, context.base.number + 1)) - known):
        commit = context.store.commit(number) if number in kept else Commit(number, Kind.LOST)
        figures = _NO_FIGURES | commit.figures | {"urls": commit.urls, "documents": commit.documents}
        rows.append(
            {"commit": number, "kind": commit.kind, "figures": json.dumps(figures)}
            | {name: figures.get(name) for name in ("round", "logical_date", "run")}
            | dict.fromkeys(("started_at", "committed_at"), commit.committed_at or context.plan.started_at)
        )
    context.add_rows("new_history", rows)
    context.fold_in()


def fill_changes(context: StageContext, report: Report) -> None:
    """From the copies under changes/. Call it after `fill_history`, which says which attempt's copy counts."""
    history = {row["commit"]: json.loads(row["figures"]) for row in read_rows(context.files, context.paths("history"))}
    copies = {}
    for path, size in context.files.sizes("changes").items():
        named = re.fullmatch(r"changes/([0-9]{8})-\w+\.parquet", path)
        figures = history.get(int(named[1])) if named else None
        if named and figures and (figures.get("changes_path", path) or "").endswith(path):
            copies[named[1]] = Listed("changes", path, size, None)
    sound = set(copies.values()) - find_faults(context.store, context.engine, copies.values()).keys()
    context.engine.table("copies", {file.path: file.size for file in sound}, TABLES["changes"])
    add_missing(context, "changes", "SELECT * FROM copies")
    told = sum(sum(figures.get("changes", {}).values()) for figures in history.values())
    if (missing := told - count_rows(context.files, context.paths("changes"))) > 0:
        report.lost.append(f"{missing:,} old rows of `changes` are lost. The repair's own rows make up for them.")
