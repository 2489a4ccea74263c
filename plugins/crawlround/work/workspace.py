"""The tables that work towards a commit can see, an engine to query them, and what has been written."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from crawlround.engines.base import Engine, Task
from crawlround.store.checked_parquet import described
from crawlround.store.checksums import listed_files
from crawlround.store.commits import Commit, Store, Tables
from crawlround.store.migrations import migrated, stored_as
from crawlround.store.parquet import Written, copy_files, count_rows, read_table, write_rows
from crawlround.store.schemas import LONG, RANGED, SORTED, TABLES, WITH_DELTAS, columns
from crawlround.store.selection import Condition, Numbers, Wanted
from crawlround.store.stored_table import StoredTable
from crawlround.store.views import live_rows
from crawlround.work.attempts import AttemptPaths, is_for_the_store, new_token
from crawlround.work.integrity import require_sound
from crawlround.work.queries import filled_in
from crawlround.work.table_tasks import copy_wanted, sort_part
from crawlround.work.tables import SCHEMAS
from crawlround.work.task_writer import TaskWriter

_SLICE, _SLICES_IN_A_TASK = 16 * 2**20, 16  # bytes of files whose rows a look-up may hold at once
_ROWS_IN_A_SORT = 2**20
_STEP_BITS = 20  # a delta's number is its commit's, and then its place among the commit's deltas


class Workspace:
    """In SQL, a store's table stands for all its live rows, and costs as much. Rounds use `look_up`."""

    def __init__(self, store: Store, engine: Engine, commit: int) -> None:
        self.store, self.files, self.engine, self.commit = store, store.files, engine, commit
        self.base = store.commit(commit - 1) if commit > 1 else Commit()
        self.attempt = AttemptPaths(store.files, commit, new_token())
        self.tables: Tables = {name: dict(written) for name, written in self.base.tables.items()}
        self.outputs: Tables = {}
        self._checked: set[str] = set()

    def paths(self, table: str) -> list[str]:
        self._require_declared([table])
        return sorted(self.tables.get(table, ()))

    def size_of(self, *tables: str) -> int:
        """The bytes of their files."""
        return sum(self.tables[table][path] for table in tables for path in self.paths(table))

    def put(self, table: str, written: Written) -> None:
        self.tables[table] = self.outputs[table] = written

    def add(self, results: Iterable[Mapping[str, Written]]) -> None:
        """Takes in the files that tasks wrote."""
        for result in results:
            for table, written in result.items():
                self.put(table, self.tables.get(table, {}) | written)

    def add_rows(self, table: str, rows: list[dict[str, Any]]) -> None:
        self.add([{table: write_rows(self.files, self.attempt.path(table, "rows"), SCHEMAS[table], rows)}])

    def run_tasks(self, function: Callable[[TaskWriter, Task], None], tasks: Iterable[Task]) -> None:
        """Gives each task a writer of its own, and takes in what they wrote."""
        self.add(self.engine.map(partial(_run_task, self.attempt, function), list(enumerate(tasks))))

    def fold_in(self, *tables: str) -> None:
        """Moves each `new_X` and `next_X` into X, for these tables or else for all."""
        for name in [name for name in self.tables if is_for_the_store(name)]:
            change, _, table = name.partition("_")
            if table in tables or not tables:
                written = self.tables.pop(name)
                self.outputs.pop(name, None)
                if written or change == "next":
                    self.put(table, self.tables.get(table, {}) | written if change == "new" else written)
        self._start_anew()

    def define(self, name: str, query: str, *, keep: bool = False, **values: Any) -> None:
        self.engine.define(name, self._sql(query, values), keep)

    def define_as_in(self, name: str, table: str, commit: Commit, written: Written | None = None) -> None:
        """Names a table's live rows in a commit of any format, in today's columns. `written` replaces its files."""
        source, schema = stored_as(table, commit.format)
        self.engine.table(f"{name}_files", commit.tables.get(source, {}) if written is None else written, schema)
        rows = migrated(table, commit.format, f"SELECT * FROM {name}_files")
        if table in WITH_DELTAS:
            self.engine.define(f"{name}_rows", rows)
            rows = live_rows(table, f"{name}_rows")
        self.engine.define(name, rows)

    def rows(self, query: str, **values: object) -> list[dict[str, Any]]:
        return self.engine.rows(self._sql(query, values))

    def write(self, table: str, query: str, *, split: bool = False, about: int | None = None, **values: Any) -> Written:
        """The query may read the table's old rows. For a sorted table, `about` is roughly how many it gives."""
        sql, (change, _, stored) = self._sql(query, values), table.partition("_")
        if table in self.outputs:
            self._start_anew()
        if is_for_the_store(table) and stored in SORTED:
            about = about or (self.base.next_seq if change == "next" else 0)
            self.put(table, self._write_sorted(change, stored, sql, about))
        else:
            self.put(table, self.engine.write(sql, self.attempt.folder(table), SCHEMAS[table], split))
        return self.tables[table]

    def copy_sorted(self, table: str, source: str) -> None:
        """Adds to a sorted table the rows of another, which has its columns."""
        rows = count_rows(self.files, self.paths(source))
        if rows >= _ROWS_IN_A_SORT:
            self.write(f"new_{table}", f"SELECT * FROM {source}", about=rows)
        elif rows:
            folder, delta = self.attempt.folder(f"new_{table}"), self._next_delta(table)
            self.put(f"new_{table}", sort_part(self.files, table, folder, delta, (0, self.paths(source))))
        self.fold_in(table)

    def copy_checked(self, table: str, paths: list[str]) -> None:
        """Writes the rows of these files as a table, with a checksum for each page."""
        if table in self.outputs:
            self._start_anew()
        self.put(table, copy_files(self.files, paths, self.attempt.path(table, 0), SCHEMAS[table]))

    def stored(self, table: str) -> StoredTable:
        stored = StoredTable.of(self.files, self.base, table, self.tables.get(table, {}))
        # Files that no commit has listed yet need their ranges too, or a rewritten table would be one slice.
        earlier = self.base.tables.get(table, {})
        parts = (p if p.listed.path in earlier else described(self.files, p.listed, RANGED) for p in stored.parts)
        return replace(stored, parts=tuple(parts))

    def keys_of(self, *tables: str, column: str = "hash") -> Wanted:
        """The rows with the host and `column` of a row in these tables, which must be no larger than a round."""
        return Wanted.keys(self._read(tables, "host", column), column)

    def hosts_of(self, *tables: str, condition: Condition | None = None) -> Wanted:
        return Wanted(Numbers(self._read(tables, "host")["host"].to_numpy()), condition=condition)

    def values_of(self, table: str, column: str) -> Numbers:
        return Numbers(self._read([table], column)[column].drop_null().to_numpy())

    def look_up(self, name: str, table: str, wanted: Wanted) -> Written:
        """Writes the wanted live rows of a store's table as the table `name`, in that one's columns."""
        if name in self.outputs:
            self._start_anew()
        source = self.stored(table).narrowed(wanted)
        slices = source.slices(wanted, _SLICE) if source.parts else []
        count = -(-len(slices) // _SLICES_IN_A_TASK)
        tasks = [(number, slices[number::count]) for number in range(count)]
        self.put(name, self._map(partial(copy_wanted, source, self.attempt.folder(name), SCHEMAS[name]), tasks))
        return self.tables[name]

    def require_sound(self, paths: Iterable[str], again: bool = False) -> None:
        """For files of the last commit that are about to be read whole."""
        if wanted := set(paths) - (set() if again else self._checked):
            require_sound(self.store, self.engine, (f for f in listed_files(self.base) if f.path in wanted), again)
            self._checked |= wanted

    def _read(self, tables: Iterable[str], *names: str) -> pa.Table:
        paths = [path for table in tables for path in self.paths(table)]
        return read_table(self.files, paths, columns(**dict.fromkeys(names, LONG)))

    def _write_sorted(self, change: str, table: str, sql: str, about: int) -> Written:
        schema, delta = WITH_DELTAS.get(table) or TABLES[table], 0 if change == "next" else self._next_delta(table)
        if bits := (about // _ROWS_IN_A_SORT).bit_length():
            part = f"shiftright({SORTED[table][0]}, {64 - bits}) + {1 << bits - 1}"
            sql = f"SELECT *, {part} AS part FROM ({sql}\n) unparted"
        unsorted = self.attempt.folder(f"unsorted_{change}_{table}")
        written = self.engine.write(sql, unsorted, schema, bool(bits))
        parts = by_part(written) if bits else {0: list(written)} if written else {}
        result = self._map(
            partial(sort_part, self.files, table, self.attempt.folder(f"{change}_{table}"), delta), parts.items()
        )
        self.files.remove(unsorted)
        return result

    def _next_delta(self, table: str) -> int:
        steps = {path.split("/")[2] for path in self.paths(table) if path not in self.base.tables.get(table, ())}
        return (self.commit << _STEP_BITS) + len(steps)

    def _map(self, function: Any, tasks: Iterable[Any]) -> Written:
        """One task is as small as a round, and not worth sending to a cluster."""
        listed = list(tasks)
        results = self.engine.map(function, listed) if len(listed) > 1 else map(function, listed)
        return {path: size for written in results for path, size in written.items()}

    def _start_anew(self) -> None:
        self.attempt = replace(self.attempt, step=self.attempt.step + 1)

    def _require_declared(self, tables: list[str]) -> None:
        """Only a stage declares its tables."""

    def _sql(self, query: str, values: Mapping[str, object]) -> str:
        sql = filled_in(query, {"commit": self.commit, **values})
        named = list(dict.fromkeys(re.findall(r"(?:FROM|JOIN)\s+(\w+)", sql)))
        self._require_declared(named)
        self.require_sound(path for table in TABLES.keys() & named for path in self.tables.get(table, ()))
        for name in SCHEMAS.keys() & named:
            if name in WITH_DELTAS:
                self.engine.table(f"{name}_rows", self.tables.get(name, {}), TABLES[name])
                self.engine.define(name, live_rows(name, f"{name}_rows"))
            else:
                self.engine.table(name, self.tables.get(name, {}), SCHEMAS[name])
        return sql


def _run_task(attempt: AttemptPaths, function: Callable[[TaskWriter, Task], None], task: tuple[int, Task]) -> Tables:
    number, given = task
    with TaskWriter(attempt, number) as out:
        function(out, given)
    return out.written


def by_part(paths: Iterable[str]) -> dict[int, list[str]]:
    """Groups the files of a split table."""
    parts: dict[int, list[str]] = {}
    for path in sorted(paths):
        parts.setdefault(int(path.rpartition("part=")[2].partition("/")[0]), []).append(path)
    return parts
