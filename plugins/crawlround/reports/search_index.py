"""Which rows of a file of `documents` hold a term. Those files never change, so neither does the index of one."""

from bisect import bisect_left
from contextlib import suppress
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_128_hexdigest

from crawlround.errors import CrawlError
from crawlround.store.fs.base import Files

FOLDER = "search"
EVERY_ROW = ""  # no term is empty; this one lists each row, with the sum of its weights
_POSTINGS_IN_A_GROUP = 50_000


class Postings(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray


def index_path(documents_path: str) -> str:
    return f"{FOLDER}/{xxh3_128_hexdigest(documents_path.encode())}.parquet"


def look_up(files: Files, path: str, terms: list[str], keep: bool) -> dict[str, Postings]:
    """Makes the index if it is missing or damaged. With `keep` it is saved, unless the store is read-only."""
    with suppress(OSError, pa.ArrowException), files.open(index_path(path)) as stream:
        return _read(stream, terms)
    index = _invert(files, path)
    if keep:
        with suppress(OSError, CrawlError), files.writing(index_path(path)) as stream:
            _write(index, stream)
    return _pick(index, terms)


def remove_outdated(files: Files, paths: list[str]) -> None:
    """Removes the indexes of all files but these."""
    current = set(map(index_path, paths))
    with suppress(OSError, CrawlError):
        for outdated in {f"{FOLDER}/{name}" for name in files.names(FOLDER)} - current:
            files.remove(outdated)


def _invert(files: Files, path: str) -> pa.Table:
    """A row for each term, in order."""
    import pyarrow.compute as pc  # a search that finds its indexes starts faster without it

    with files.open(path) as stream:
        file = pq.ParquetFile(stream, read_dictionary=["terms.list.element"])
        groups = [file.read_row_group(n, ["terms", "weights"], use_threads=False) for n in range(file.num_row_groups)]
    table = pa.concat_tables(groups)
    terms = pc.list_flatten(table["terms"]).combine_chunks()
    weights = pc.list_flatten(table["weights"]).to_numpy()
    every_row = np.arange(table.num_rows, dtype=np.int32)
    rows = np.repeat(every_row, pc.list_value_length(table["terms"]).fill_null(0).to_numpy())
    alphabetical = pc.array_sort_indices(terms.dictionary)
    places = np.argsort(alphabetical.to_numpy())[terms.indices.to_numpy()]
    order = np.sort(places << 32 | np.arange(len(places))) & 0xFFFFFFFF  # several times faster than a stable argsort
    starts = pa.array(np.cumsum([0, len(every_row), *np.bincount(places, minlength=len(alphabetical))]), pa.int32())
    lengths = np.bincount(rows, weights, len(every_row))
    return pa.table(
        {
            "term": pa.concat_arrays([pa.array([EVERY_ROW]), terms.dictionary.take(alphabetical)]),
            "rows": pa.ListArray.from_arrays(starts, np.concatenate([every_row, rows[order]])),
            "weights": pa.ListArray.from_arrays(starts, np.concatenate([lengths, weights[order]], dtype=np.float32)),
        }
    )


def _write(index: pa.Table, stream: BinaryIO) -> None:
    starts = index["rows"].chunk(0).offsets.to_numpy()[:-1]
    cuts = sorted({0, 1, index.num_rows, *(np.flatnonzero(np.diff(starts // _POSTINGS_IN_A_GROUP)) + 1).tolist()})
    with pq.ParquetWriter(
        stream,
        index.schema,
        compression="zstd",
        compression_level=1,
        write_page_checksum=True,
        use_dictionary=["weights.list.element"],
        column_encoding={"rows.list.element": "DELTA_BINARY_PACKED"},
        write_statistics=["term"],
    ) as writer:
        for start, end in pairwise(cuts):
            writer.write_table(index[start:end])


def _read(stream: BinaryIO, terms: list[str]) -> dict[str, Postings]:
    file = pq.ParquetFile(stream, page_checksum_verification=True)
    groups = range(file.num_row_groups)
    found: dict[str, Postings] = {}
    for term in terms:
        group = bisect_left(groups, term, key=lambda n: file.metadata.row_group(n).column(0).statistics.max)
        if group in groups:
            found |= _pick(file.read_row_group(group, use_threads=False), [term])
    return found


def _pick(index: pa.Table, terms: list[str]) -> dict[str, Postings]:
    known, found = index["term"], {}
    for term in terms:
        place = bisect_left(known, term, key=pa.StringScalar.as_py)
        if place < len(known) and known[place].as_py() == term:
            found[term] = Postings(*(np.from_dlpack(index[name][place].values) for name in Postings._fields))
    return found
