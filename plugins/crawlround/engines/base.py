"""What a stage may ask of an engine. SQL is the part of Spark's that engines/embedded.py can translate."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from crawlround.engines.startup import keep_pandas_out
from crawlround.store.fs.base import Files
from crawlround.store.parquet import Written

Task = TypeVar("Task")
Result = TypeVar("Result")

_SQL_TYPES = {"int32": "INT", "int64": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "bool": "BOOLEAN"}
_TABLE_NAME = re.compile(r"(?:FROM|JOIN)\s+(\w+)")


class Engine(ABC):
    slots: int  # tasks that run at once
    clustered = False
    list_type: str  # how a list of {} is declared

    def __init__(self, files: Files) -> None:
        keep_pandas_out()
        self.files = files
        self._unbound: dict[str, tuple[Written, pa.Schema]] = {}
        self._bound: dict[str, Written] = {}
        self._sizes: dict[str, float] = {}  # bytes of the files behind each name

    def table(self, name: str, paths: Written, schema: pa.Schema) -> None:
        """Names Parquet files. They are opened only if a query needs them."""
        self._unbound[name] = dict(sorted(paths.items())), schema
        self._sizes[name] = sum(paths.values())

    def define(self, name: str, sql: str, keep: bool = False) -> None:
        """Names a query; with `keep`, it is computed once. Define it again after changing a table that it reads."""
        self._bind(sql)
        self._sizes[name] = self._largest_input(sql)
        self._define(name, sql, keep)

    def rows(self, sql: str) -> list[dict[str, Any]]:
        """Only for results that do not grow with the crawl."""
        self._bind(sql)
        return self._rows(sql)

    def write(self, sql: str, folder: str, schema: pa.Schema, split: bool = False) -> Written:
        """With `split`, rows go to a folder `part=N` by their column `part`."""
        self._bind(sql)
        columns = [f"CAST({field.name} AS {self.sql_type(field.type)}) AS {field.name}" for field in schema]
        return self._write(f"SELECT {', '.join(columns + ['part'] * split)} FROM ({sql}\n) AS written", folder, split)

    def sql_type(self, kind: pa.DataType) -> str:
        if pa.types.is_list(kind):
            return self.list_type.format(self.sql_type(kind.value_type))
        return _SQL_TYPES.get(str(kind), str(kind).upper())

    def _largest_input(self, sql: str) -> float:
        return max((self._sizes.get(name, 0) for name in _TABLE_NAME.findall(sql)), default=0)

    def _bind(self, sql: str) -> None:
        for name in self._unbound.keys() & set(_TABLE_NAME.findall(sql)):
            paths, schema = self._unbound.pop(name)
            if self._bound.get(name) != paths:
                if paths:
                    self._open(name, paths, schema)
                else:
                    nulls = ", ".join(f"CAST(NULL AS {self.sql_type(f.type)}) AS {f.name}" for f in schema)
                    self._define(name, f"SELECT {nulls} WHERE false", False)
                self._bound[name] = paths

    @abstractmethod
    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Runs picklable tasks side by side, each perhaps more than once. Their data travels through files."""

    @abstractmethod
    def forget(self) -> None:
        """Frees the results of kept queries."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _open(self, name: str, paths: Written, schema: pa.Schema) -> None: ...

    @abstractmethod
    def _define(self, name: str, sql: str, keep: bool) -> None: ...

    @abstractmethod
    def _rows(self, sql: str) -> list[dict[str, Any]]: ...

    @abstractmethod
    def _write(self, sql: str, folder: str, split: bool) -> Written:
        """Leaves no file without rows."""
