"""Parquet files of a store, read and written without an engine."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from types import TracebackType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from crawlround.store.fs.base import Files
from crawlround.store.schemas import TABLES

Written = dict[str, int]  # path -> size in bytes

# Dictionaries only waste time on columns whose values are long or all different.
_NO_DICTIONARY = {
    "hash",
    "key",
    "url",
    "text",
    "outline",
    "marks",
    "sketch",
    "digest",
    "exact",
    "simhash",
    "source",
    "seq",
    "body",
    "walk",
}
_BUFFERED = 16 * 2**20  # bytes in memory
# A look-up in one of the store's tables decodes a whole row group.
ROWS_IN_A_GROUP, _BYTES_IN_A_GROUP = 8192, 2 * 2**20


def dictionary_columns(schema: pa.Schema) -> list[str]:
    leaves = (f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name for field in schema)
    return [leaf for leaf in leaves if leaf not in _NO_DICTIONARY]


class TableWriter:
    """Streams rows into one file, which is made only if there are any."""

    def __init__(self, files: Files, path: str, schema: pa.Schema, metadata: Mapping[str, str] | None = None) -> None:
        self.written: Written = {}
        self._files, self._path, self._schema, self._metadata = files, path, schema, metadata
        self._rows: list[dict[str, Any]] = []
        self._batches: list[pa.RecordBatch] = []
        self._weight = 0
        self._stack = ExitStack()
        self._writer: pq.ParquetWriter | None = None

    def add(self, row: dict[str, Any], weight: int = 200) -> None:
        """Columns that it lacks are null. `weight` is its rough size, which decides when rows are flushed."""
        self._rows.append(row)
        self._weight += weight
        if self._weight > _BUFFERED:
            self._flush()

    def add_columns(self, **columns: Sequence[Any] | np.ndarray | pa.Array) -> None:
        """Some rows, by column. Those that are not given are null."""
        self._require_known(columns)
        nulls = pa.nulls(len(next(iter(columns.values()))))
        arrays = [pa.array(columns.get(field.name, nulls), field.type) for field in self._schema]
        self.add_batch(pa.RecordBatch.from_arrays(arrays, schema=self._schema))

    def add_batch(self, batch: pa.RecordBatch) -> None:
        self._batches.append(batch)
        self._weight += batch.nbytes
        if self._weight > _BUFFERED:
            self._flush()

    def add_table(self, table: pa.Table) -> None:
        if self._writer is None:
            self._stream = self._stack.enter_context(self._files.writing(self._path))
            self._writer = pq.ParquetWriter(
                self._stream,
                self._schema,
                compression="zstd",
                compression_level=1,
                write_page_checksum=True,
                use_dictionary=dictionary_columns(self._schema),
                write_statistics=[f.name for f in self._schema if pa.types.is_primitive(f.type)],
                store_schema=False,  # Arrow's copy of it would be a quarter of a small round's files
            )
            if self._metadata:
                self._writer.add_key_value_metadata(dict(self._metadata))
            self._stack.callback(self._finish, self._writer)
        is_as_declared = table.schema.equals(self._schema)  # a cast takes its time even then
        table = table if is_as_declared else table.select(self._schema.names).cast(self._schema)
        groups = max(table.nbytes / _BYTES_IN_A_GROUP, len(table) / ROWS_IN_A_GROUP)
        is_cut = groups > 1 and self._path.startswith("tables/")
        self._writer.write_table(table, math.ceil(len(table) / math.ceil(groups)) if is_cut else None)

    def _finish(self, writer: pq.ParquetWriter) -> None:
        writer.close()
        self.written[self._path] = self._stream.tell()

    def _require_known(self, names: Iterable[str]) -> None:
        if unknown := set(names).difference(self._schema.names):
            raise KeyError(f"{self._path} has no columns {sorted(unknown)}")

    def _flush(self) -> None:
        batches = self._batches
        if self._rows:
            self._require_known(set().union(*self._rows))
            rows = pa.array(self._rows, pa.struct(self._schema))
            batches.append(pa.RecordBatch.from_arrays(rows.flatten(), schema=self._schema))
        self._rows, self._batches, self._weight = [], [], 0
        if batches:
            self.add_table(pa.Table.from_batches(batches))

    def __enter__(self) -> "TableWriter":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            with self._stack:
                self._flush()
        else:
            self._stack.__exit__(kind, error, trace)


def write_table(files: Files, path: str, table: pa.Table, metadata: Mapping[str, str] | None = None) -> Written:
    with TableWriter(files, path, table.schema, metadata) as writer:
        if table.num_rows or metadata:
            writer.add_table(table)
    return writer.written


def write_rows(files: Files, path: str, schema: pa.Schema, rows: list[dict[str, Any]]) -> Written:
    return write_table(files, path, pa.Table.from_pylist(rows, schema))


def copy_files(files: Files, paths: Iterable[str], target: str, schema: pa.Schema) -> Written:
    with TableWriter(files, target, schema) as writer:
        for batch in read_batches(files, paths, size=1 << 17):
            writer.add_table(pa.Table.from_batches([batch]))
    return writer.written


def read_batches(
    files: Files, paths: Iterable[str], columns: list[str] | None = None, size: int = 8192
) -> Iterator[pa.RecordBatch]:
    """A file of the store's tables has nulls in the columns that were added after it was written."""
    for path in paths:
        schema = TABLES.get(path.split("/")[1]) if path.startswith("tables/") else None
        wanted = schema and pa.schema([schema.field(name) for name in columns or schema.names])
        for batch in _as_written(files, path, columns, size):
            yield with_columns(batch, wanted) if wanted else batch


def _as_written(files: Files, path: str, columns: list[str] | None, size: int) -> Iterator[pa.RecordBatch]:
    with files.open(path) as stream:
        yield from pq.ParquetFile(stream, pre_buffer=False).iter_batches(size, columns=columns, use_threads=False)


def with_columns(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The schema's columns in its order, with nulls for those that the batch lacks."""
    present = set(batch.schema.names)
    arrays = [batch[field.name] if field.name in present else pa.nulls(len(batch), field.type) for field in schema]
    return pa.RecordBatch.from_arrays(arrays, schema.names)


def read_rows(files: Files, paths: Iterable[str], columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    for batch in read_batches(files, paths, columns, 1024):
        yield from batch.to_pylist()


def read_table(files: Files, paths: Iterable[str], schema: pa.Schema, columns: list[str] | None = None) -> pa.Table:
    wanted = pa.schema([schema.field(name) for name in columns or schema.names])
    batches = (batch for path in paths for batch in _as_written(files, path, wanted.names, 1 << 20))
    return pa.Table.from_batches([_conformed(batch, wanted) for batch in batches], wanted)


def _conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    return batch if batch.schema.equals(schema) else with_columns(batch, schema).cast(schema)


def read_matching(files: Files, paths: Iterable[str], schema: pa.Schema, column: str, values: ArrayLike) -> pa.Table:
    """The rows that have one of these numbers in a column. The others never fill memory."""
    batches, wanted = [], np.unique(values)
    for path in paths:
        with files.open(path) as stream:
            file = pq.ParquetFile(stream, pre_buffer=False)
            groups = [
                group
                for group in range(file.num_row_groups)
                if np.isin(file.read_row_group(group, [column], use_threads=False)[0].to_numpy(), wanted).any()
            ]
            for batch in file.iter_batches(1 << 15, groups, schema.names, use_threads=False) if groups else ():
                matching = batch.filter(pa.array(np.isin(batch[column].to_numpy(), wanted)))
                batches.append(_conformed(matching, schema))
    return pa.Table.from_batches(batches, schema)


def footer(files: Files, path: str) -> pq.FileMetaData:
    with files.open(path) as stream:
        return pq.ParquetFile(stream).metadata


def count_rows(files: Files, paths: Iterable[str]) -> int:
    return sum(footer(files, path).num_rows for path in paths)
