"""DuckDB and a process pool, for one machine."""

import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from crawlround import machine
from crawlround.engines.base import Engine, Result, Task, names_in
from crawlround.engines.outputs import files_with_rows, move_table
from crawlround.engines.pool import WorkerPool
from crawlround.errors import CrawlError
from crawlround.scratch import ScratchFolder
from crawlround.store.fs.base import Files
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import Written, read_table
from crawlround.store.views import select_files

_FROM_SPARK = {
    "explode": "unnest",
    "collect_list": "list",
    "sort_array": "list_sort",
    "array_join": "array_to_string",
    "array_min": "list_min",
    "array_max": "list_max",
    "array": "list_value",
}
# Spark 3 has no operators for these.
_SHIFTS = "CREATE MACRO shiftleft(a, b) AS a << b; CREATE MACRO shiftright(a, b) AS a >> b"
_SPARK_FUNCTION = re.compile(rf"\b({'|'.join(_FROM_SPARK)})\(")
# httpfs would take s3:// for itself.
_NO_EXTENSIONS: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_MEMORY_LIMIT = 2000  # megabytes; beyond it, DuckDB spills to disk
_SMALL_TABLE = 250_000  # bytes; over these, any plan will do
_FOR_ONE_THREAD = 2_000_000  # bytes; so few rows are one thread's work, and the others would only spin
_LOADED_UP_TO = 1_000_000  # bytes; reading it once costs less than opening its files for each mention in a query


class EmbeddedEngine(Engine):
    list_type = "{}[]"
    slots = 1

    def __init__(self, files: Files, megabytes: int = _MEMORY_LIMIT) -> None:
        super().__init__(files)
        self._pool = WorkerPool()
        self.slots = self._pool.size
        self._scratch = ScratchFolder("engine")
        self._kept: set[str] = set()
        self._sizes: dict[str, int] = {}  # of each table, and of the largest one behind each view
        self._loaded: dict[str, set[str]] = {}  # the files of each table that is in memory
        self._optimises, self._threads = False, 1
        self._db = duckdb.connect(
            config={
                "memory_limit": f"{min(megabytes, machine.megabytes() // 2)}MB",
                "threads": self._threads,
                "temp_directory": self._scratch.name,
                "preserve_insertion_order": False,
                "default_null_order": "nulls_first_on_asc_last_on_desc",  # as in Spark
                **_NO_EXTENSIONS,
            }
        )
        self._db.execute("SET enable_progress_bar = false; PRAGMA disable_optimizer")
        self._db.execute(_SHIFTS)
        if not files.local:
            from crawlround.store.fs.for_duckdb import register

            register(self._db, files)

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        if len(tasks) <= 1:  # starting workers would cost more than a small round does
            return [function(task) for task in tasks]
        return self._pool.map(function, tasks)

    def forget(self) -> None:
        while self._kept:
            self._run(f"DROP TABLE {self._kept.pop()}")

    def close(self) -> None:
        self._pool.close()
        self._db.close()
        self._scratch.cleanup()

    def _run(self, sql: str) -> duckdb.DuckDBPyConnection:
        try:
            return self._db.execute(sql)
        except duckdb.IOException as error:
            raise CrawlError(f"Could not read or write the store: {error}") from error
        except RuntimeError as error:
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise

    def _open(self, name: str, paths: Written, schema: pa.Schema) -> None:
        size = self._sizes[name] = sum(paths.values())
        before = self._loaded.pop(name, set())
        if not 0 < size <= _LOADED_UP_TO:
            rows = select_files(schema, [self.files.uri(path) for path in paths])
            self._run(f"CREATE OR REPLACE VIEW {name} AS {rows}")
            return
        if before and before < paths.keys():
            self._load(f"INSERT INTO loaded_{name}", paths.keys() - before, schema)
        else:
            self._load(f"CREATE OR REPLACE TABLE loaded_{name} AS", paths, schema)
        if not before:
            self._run(f"CREATE OR REPLACE VIEW {name} AS FROM loaded_{name}")
        self._loaded[name] = set(paths)

    def _load(self, statement: str, paths: Iterable[str], schema: pa.Schema) -> None:
        """Through Arrow, this takes half as long as it takes DuckDB to plan the reading of the files."""
        arrow_rows = read_table(self.files, sorted(paths), schema).__arrow_c_stream__()  # noqa: F841 - found by name
        self._tune_for(0)
        self._db.execute(f"{statement} FROM arrow_rows")

    def _tune_for(self, size: int) -> None:
        """Over small tables, DuckDB spends longer on improving a plan and on waking threads than on the rows."""
        optimises, threads = size > _SMALL_TABLE, self.slots if size > _FOR_ONE_THREAD else 1
        if optimises != self._optimises:
            self._run(f"PRAGMA {'enable' if optimises else 'disable'}_optimizer")
        if threads != self._threads:
            self._run(f"SET threads = {threads}")
        self._optimises, self._threads = optimises, threads

    def _size_behind(self, sql: str) -> int:
        return max((self._sizes.get(name, 0) for name in names_in(sql)), default=0)

    def _prepared(self, sql: str) -> str:
        self._tune_for(self._size_behind(sql))
        return _translated(sql)

    def _define(self, name: str, sql: str, keep: bool) -> None:
        self._run(f"CREATE OR REPLACE {'TABLE' if keep else 'VIEW'} {name} AS {self._prepared(sql)}")
        self._sizes[name] = self._size_behind(sql)
        if keep:
            self._kept.add(name)

    def _rows(self, sql: str) -> list[dict[str, Any]]:
        result = self._run(self._prepared(sql))
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def _write(self, sql: str, folder: str, schema: pa.Schema, split: bool) -> Written:
        sql = self._cast(sql, schema, split)
        if self.files.local:
            self._copy(sql, Path(self.files.uri(folder)), split)
            return files_with_rows(self.files, folder)
        with tempfile.TemporaryDirectory(dir=self._scratch.name) as made:
            self._copy(sql, Path(made, "table"), split)
            return move_table(LocalFiles(made), "table", self.files, folder)

    def _copy(self, sql: str, target: Path, split: bool) -> None:
        target.mkdir(parents=True, exist_ok=True)
        options = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1"
        if split:
            options += ", PARTITION_BY (part), OVERWRITE_OR_IGNORE"
        else:
            target /= "0.parquet"
        self._run(f"COPY ({self._prepared(sql)}) TO {_quoted(str(target))} ({options})")


def objection_to(query: str, table: str, schema: pa.Schema) -> str | None:
    """What DuckDB finds wrong with a query over one table, which is taken to be empty."""
    with duckdb.connect(config={"threads": 1, **_NO_EXTENSIONS}) as database:
        database.execute(f"{_SHIFTS}; CREATE TABLE {table} AS {select_files(schema, [])}")
        try:
            database.execute(_translated(query))
        except duckdb.Error as error:
            return str(error).splitlines()[0]
    return None


def _translated(sql: str) -> str:
    return _SPARK_FUNCTION.sub(lambda match: f"{_FROM_SPARK[match[1]]}(", sql)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
