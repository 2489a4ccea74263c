"""Reads parts of a table's file, and verifies what it reads: the footer against the commit, each page by its CRC."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from numpy.typing import NDArray

from crawlround.errors import DamagedStoreError
from crawlround.store.checksums import Listed, fault_of
from crawlround.store.fs.base import Files

_TAIL = 8  # bytes: the footer's length, and the mark of Parquet
_FOOTER_IN_MEMORY = 8  # times its size in the file
_LOWEST, _HIGHEST = -(2**63), 2**63 - 1


class TableFile(NamedTuple):
    """What a commit says of a file. One that no commit of format 3 has listed has no footer or ranges."""

    listed: Listed
    footer: str | None = None  # its checksum
    ranges: dict[str, list[int]] | None = None  # column -> its lowest and highest value
    rows: int | None = None


class _Recent:
    """What was last read. Files never change, and a round looks up the same hosts several times."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][0]
            return None

    def put(self, key: Hashable, value: Any, size: int) -> None:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = value, size
                self._room -= size
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._room += sum(size for _, size in self._entries.values())
            self._entries.clear()


recent = _Recent(192 * 2**20)


class Footer:
    def __init__(self, raw: bytes) -> None:
        self.checksum = xxhash.xxh3_64_hexdigest(raw)
        self.metadata: pq.FileMetaData = pq.read_metadata(pa.BufferReader(raw))
        schema = self.metadata.schema
        self._leaves = {schema.column(index).path.partition(".")[0]: index for index in range(len(schema))}
        self._ranges: dict[str, NDArray[np.int64]] = {}

    def has(self, column: str) -> bool:
        return column in self._leaves

    def ranges(self, column: str) -> NDArray[np.int64]:
        """The lowest and the highest value in each row group, as two rows. They are extreme where unknown."""
        if column not in self._ranges:
            ranges = np.tile(np.array([[_LOWEST], [_HIGHEST]]), self.metadata.num_row_groups)
            for group in range(self.metadata.num_row_groups if self.has(column) else 0):
                known = self.metadata.row_group(group).column(self._leaves[column]).statistics
                if known and known.has_min_max:
                    ranges[:, group] = known.min_raw, known.max_raw
            self._ranges[column] = ranges
        return self._ranges[column]


class CheckedFile(ExitStack):
    """It is opened only for what is not in memory. Raises DamagedStoreError."""

    def __init__(self, files: Files, file: TableFile, remember: bool = True) -> None:
        """A scan of a whole table should not `remember`, or it would push all else out of memory."""
        super().__init__()
        self._files, self._file, self._remember = files, file, remember
        self._key = files.root, file.listed.path, file.listed.size
        self._stream: BinaryIO | None = None
        self._parquet: pq.ParquetFile | None = None
        with self._naming_damage():
            try:
                self.footer: Footer = recent.get(self._key) or self._read_footer()
            except BaseException:
                self.close()
                raise

    def read(self, group: int, schema: pa.Schema) -> pa.Table:
        """A row group, with nulls in the columns that the file lacks."""
        columns = {name: recent.get((self._key, group, name)) for name in schema.names if self.footer.has(name)}
        if unread := [name for name, column in columns.items() if column is None]:
            with self._naming_damage():
                self._parquet = self._parquet or pq.ParquetFile(
                    self._opened(), metadata=self.footer.metadata, pre_buffer=False, page_checksum_verification=True
                )
                rows = self._parquet.read_row_group(group, unread, use_threads=False)
            for name, column in zip(rows.column_names, rows.columns, strict=True):
                columns[name] = column
                if self._remember:
                    recent.put((self._key, group, name), column, column.get_total_buffer_size() + 500)
        length = self.footer.metadata.row_group(group).num_rows
        arrays = [columns[f.name] if f.name in columns else pa.nulls(length, f.type) for f in schema]
        return pa.Table.from_arrays(arrays, schema=schema)

    def _opened(self) -> BinaryIO:
        self._stream = self._stream or self.enter_context(self._files.open(self._file.listed.path))
        return self._stream

    def _read_footer(self) -> Footer:
        stream, listed = self._opened(), self._file.listed
        if (size := stream.seek(0, 2)) != listed.size:
            raise self._damaged(f"has {size:,} bytes in place of {listed.size:,}")
        stream.seek(max(size - _TAIL, 0))
        stream.seek(max(size - _TAIL - int.from_bytes(stream.read(4), "little"), 0))
        footer = Footer(raw := stream.read())
        if self._file.footer not in (None, footer.checksum):
            raise self._damaged("does not match its checksum")
        has_page_checksums = footer.metadata.created_by.startswith("parquet-cpp")
        if (
            listed.checksum
            and not (has_page_checksums and self._file.footer)
            and (fault := fault_of(self._files, listed))
        ):
            raise self._damaged(fault)
        recent.put(self._key, footer, _FOOTER_IN_MEMORY * len(raw))
        return footer

    def _damaged(self, fault: str) -> DamagedStoreError:
        return DamagedStoreError(self._files.root, f"{self._file.listed.path} {fault}")

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise self._damaged("is missing") from error
        except (pa.ArrowException, OSError) as error:
            # Arrow reports a bad page as a plain OSError. The file system's faults have a number or a type.
            if isinstance(error, MemoryError) or (
                isinstance(error, OSError) and (type(error) is not OSError or error.errno)
            ):
                raise
            raise self._damaged(f"cannot be read: {str(error).strip().splitlines()[0].rstrip('.')}") from error


def described(files: Files, listed: Listed, columns: Sequence[str]) -> TableFile:
    """For a file that has just been written, with the ranges of those of these columns that it has."""
    with CheckedFile(files, TableFile(listed)) as file:
        ranges = {name: file.footer.ranges(name) for name in columns if file.footer.has(name)}
    ends = {name: [int(lowest.min()), int(highest.max())] for name, (lowest, highest) in ranges.items() if len(lowest)}
    return TableFile(listed, file.footer.checksum, ends, file.footer.metadata.num_rows)
