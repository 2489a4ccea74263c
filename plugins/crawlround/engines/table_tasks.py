"""The executors' side of Spark's SQL over a bucket: Parquet files to Arrow batches, and back."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc

from crawlround.store.fs.base import Files
from crawlround.store.parquet import TableWriter, read_batches, with_columns

WRITTEN = pa.schema([("path", pa.string()), ("size", pa.int64())])


def read_groups(
    files: Files, groups: list[list[str]], schema: pa.Schema, numbers: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The rows of the groups of files whose numbers arrive."""
    for batch in numbers:
        for number in batch[0].to_pylist():
            for rows in read_batches(files, groups[number], schema.names):
                yield with_columns(rows, schema).cast(schema)


def write_partition(
    files: Files, folder: str, split: bool, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Gives a row for each file. Each attempt has names of its own, so one that Spark gave up spoils nothing."""
    name, writers = f"{uuid.uuid4().hex}.parquet", dict[str, TableWriter]()
    with ExitStack() as stack:
        for batch in batches:
            for place, rows in _by_part(batch, folder) if split else [(folder, batch)]:
                if place not in writers:
                    writers[place] = stack.enter_context(TableWriter(files, f"{place}/{name}", rows.schema))
                writers[place].add_columns(**dict(zip(rows.column_names, rows.columns, strict=True)))
    written = [{"path": path, "size": size} for writer in writers.values() for path, size in writer.written.items()]
    yield pa.RecordBatch.from_pylist(written, WRITTEN)


def _by_part(batch: pa.RecordBatch, folder: str) -> Iterator[tuple[str, pa.RecordBatch]]:
    for part in pc.unique(batch["part"]):
        yield f"{folder}/part={part}", batch.filter(pc.equal(batch["part"], part)).drop_columns("part")
