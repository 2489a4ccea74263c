"""Writes the files of a sorted table, in small row groups, so that a look-up reads little."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawlround.store.fs.base import Files
from crawlround.store.parquet import ROWS_IN_A_GROUP, Written, dictionary_columns
from crawlround.store.schemas import DELTA, SORTED, TABLES
from crawlround.store.selection import numbers_of

ROWS_IN_A_FILE = 32 * ROWS_IN_A_GROUP


def write_sorted(files: Files, table: str, rows: pa.Table, path_of: Callable[[int], str]) -> Written:
    """`path_of` names the first file, the second, and so on."""
    schema, (first, second) = TABLES[table], SORTED[table]
    order = np.lexsort((numbers_of(rows[second]), numbers_of(rows[first])))
    is_index = table == "pointers"  # its footers are so small that it can afford more row groups
    rows = (rows if rows.schema.equals(schema) else rows.select(schema.names).cast(schema)).combine_chunks()
    written = {}
    for number, start in enumerate(range(0, len(rows), ROWS_IN_A_FILE)):
        with files.writing(path_of(number)) as stream:
            pq.write_table(
                rows.take(order[start : start + ROWS_IN_A_FILE]),
                stream,
                row_group_size=ROWS_IN_A_GROUP // 4 if is_index else ROWS_IN_A_GROUP,
                compression="zstd",
                compression_level=1,
                write_page_checksum=True,
                use_dictionary=dictionary_columns(schema),
                column_encoding={first if is_index else second: "DELTA_BINARY_PACKED"},
                write_statistics=[name for name in schema.names if name in (first, second, "seq", DELTA)],
                store_schema=False,
            )
            written[path_of(number)] = stream.tell()
    return written
