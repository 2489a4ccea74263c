"""Copies table files without some of their rows. Text is streamed, and never passes through an engine's joins."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlround.store.fs.base import Files
from crawlround.store.parquet import TableWriter, Written, read_batches
from crawlround.store.schemas import TABLES

Keep = Callable[[pa.RecordBatch, int], NDArray[np.bool_]]  # is given a batch, and the number of its first row


def copy_rows(files: Files, table: str, paths: list[str], target: str, keep: Keep | None) -> Written:
    schema, start = TABLES[table], 0
    with TableWriter(files, target, schema) as writer:
        for batch in read_batches(files, paths, schema.names, 512 if table in ("documents", "links") else 8192):
            kept = batch.filter(pa.array(keep(batch, start))) if keep else batch
            start += len(batch)
            if len(kept):
                writer.add_batch(kept.cast(schema))
    return writer.written
