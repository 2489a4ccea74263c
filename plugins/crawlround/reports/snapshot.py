"""Looks rows up in a commit of any format. It reads, and verifies, only the parts of files that can hold them."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from crawlround.errors import DamagedStoreError
from crawlround.ids import text_id
from crawlround.store.commits import FORMAT, Commit, Store
from crawlround.store.migrations import migrated
from crawlround.store.pointers import OUTCOME_BY_URL, Key, pointed
from crawlround.store.schemas import CACHES, TABLES
from crawlround.store.selection import Condition, Numbers, Wanted, is_one_of
from crawlround.store.stored_table import StoredTable
from crawlround.store.views import RAW_TABLES, connect
from crawlround.web.urls import host_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]
EVERYTHING = Wanted()


class Snapshot(ExitStack):
    """Use it in a `with` statement. The default is the newest commit."""

    def __init__(self, store: Store, commit: Commit | None = None) -> None:
        super().__init__()
        self.store, self.commit = store, commit or store.latest()
        self._tables: dict[str, StoredTable] = {}

    @cached_property
    def database(self) -> "DuckDBPyConnection":
        """For the tables of an earlier format, which no key narrows."""
        whole = ("state",) if self.commit.format < FORMAT else ()  # `find` takes its rows from here
        return self.enter_context(connect(self.store, self.commit, whole, RAW_TABLES))

    def table(self, name: str) -> StoredTable:
        if name not in self._tables:
            self._tables[name] = StoredTable.of(self.store.files, self.commit, name)
        return self._tables[name]

    def find(self, table: str, wanted: Wanted = EVERYTHING, columns: Sequence[str] | None = None) -> pa.Table:
        """Live rows, in no particular order. A damaged cache has none."""
        if migrated(table, self.commit.format, ""):
            return self._find_migrated(table, wanted, list(columns or TABLES[table].names))
        try:
            return self.table(table).find(wanted, columns)
        except DamagedStoreError:
            if table not in CACHES:
                raise
            return replace(self.table(table), parts=()).find(wanted, columns)

    def find_by(
        self, key: Key, values: Iterable[int], wanted: Wanted, columns: Sequence[str] | None = None
    ) -> pa.Table:
        """The wanted rows of the key's table, of which all have one of these values of the key."""
        return self.find(key.table, pointed(self.table("pointers"), key, list(values), wanted), columns)

    def rows(self, table: str, wanted: Wanted = EVERYTHING, columns: Sequence[str] | None = None) -> list[Row]:
        return self.find(table, wanted, columns).to_pylist()

    def row(self, table: str, wanted: Wanted, columns: Sequence[str] | None = None) -> Row | None:
        return next(iter(self.rows(table, wanted, columns)), None)

    def near(self, table: str, hashes: Iterable[int], hosts: Iterable[int], *columns: str) -> pa.Table:
        """The rows of fetched pages whose host is not known. The likely `hosts` are tried first."""
        missing, names = set(hashes), ["hash", *columns]
        found = self.find(table, Wanted.among("hash", missing, hosts), names)
        missing.difference_update(found["hash"].to_pylist())
        anywhere = Wanted.among("hash", missing)
        fetched = self.find_by(OUTCOME_BY_URL, missing, anywhere, ["host", "hash"])
        elsewhere = Wanted.keys(fetched) if missing == set(fetched["hash"].to_pylist()) else anywhere
        return pa.concat_tables([found, self.find(table, elsewhere, names)])

    def after(self, number: int, column: str = "commit") -> Wanted:
        """The rows that later commits wrote."""
        return Wanted(column=column, values=Numbers(np.arange(number + 1, self.commit.number + 1)))

    def only(self, **wanted: Wanted) -> Commit:
        """The commit with just these tables, and just those of their files that may hold the wanted rows."""
        files = {name: self.table(name).files_with(rows) for name, rows in wanted.items()}
        tables = {name: {file.listed.path: file.listed.size for file in files[name]} for name in files}
        return replace(self.commit, tables=tables)

    def _find_migrated(self, table: str, wanted: Wanted, names: list[str]) -> pa.Table:
        schema = pa.schema(map(TABLES[table].field, dict.fromkeys(names + wanted.columns)))
        keys = [(name, keys) for name, keys in (("host", wanted.hosts), (wanted.column, wanted.values)) if keys]
        where = ["false" if wanted.is_nothing else "true", *(f'"{name}" IN (SELECT unnest(?))' for name, _ in keys)]
        query = f"""SELECT "{'", "'.join(schema.names)}" FROM raw.{table} WHERE {" AND ".join(where)}"""
        batches = self.database.sql(query, params=[numbers.sorted.tolist() for _, numbers in keys]).to_arrow_reader()
        parts = (pa.Table.from_batches([batch]).cast(schema) for batch in batches)
        return pa.concat_tables([schema.empty_table(), *(p.filter(wanted.mask(p)) for p in parts)]).select(names)


def of_urls(*urls: str) -> Wanted:
    return Wanted.among("hash", map(text_id, urls), (text_id(host_of(url)) for url in urls))


def of_hosts(hosts: Iterable[int], condition: Condition | None = None) -> Wanted:
    return Wanted(Numbers(list(hosts)), condition=condition)


def with_text(column: str, *values: str) -> Wanted:
    return Wanted(condition=Condition((column,), lambda rows: is_one_of(rows[column], *values)))
