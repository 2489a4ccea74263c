"""Finds rows of a store's table, and reads only the files, row groups and columns that can hold them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from crawlround.errors import DamagedStoreError
from crawlround.ids import text_id
from crawlround.store.checked_parquet import CheckedFile, TableFile
from crawlround.store.checksums import Listed
from crawlround.store.commits import Commit
from crawlround.store.fs.base import Files
from crawlround.store.parquet import Written
from crawlround.store.schemas import DELTA, SORTED, TABLES, WITH_DELTAS
from crawlround.store.selection import Span, Wanted, numbers_of

log = logging.getLogger(__name__)
_ROWS_AT_A_TIME = 256
_SCAN_REMEMBERED = 32 * 2**20  # bytes of files
_EVERY_HOST = Span("host")


@dataclass(frozen=True)
class StoredTable:
    """Tasks can carry it. Of a table with deltas, it gives the live rows."""

    files: Files
    name: str
    parts: tuple[TableFile, ...]

    @classmethod
    def of(cls, files: Files, commit: Commit, name: str, written: Written | None = None) -> "StoredTable":
        """With `written`, those files in place of the commit's."""
        parts = (
            TableFile(
                Listed(name, path, size, commit.checksums.get(path)),
                commit.footers.get(path),
                commit.ranges.get(path),
                commit.rows.get(path),
            )
            for path, size in sorted((commit.tables.get(name, {}) if written is None else written).items())
        )
        return cls(files, name, tuple(parts))

    def find(self, wanted: Wanted, columns: Sequence[str] | None = None) -> pa.Table:
        """In no particular order. The result must fit in memory; `slices` cuts up one that may not."""
        names = list(columns or TABLES[self.name].names)
        if self.name not in WITH_DELTAS:
            return self._scan(wanted, names)
        _, key = SORTED[self.name]
        versions = wanted
        if wanted.condition or wanted.column not in (None, key):  # an old row may match where the live one does not
            versions = Wanted.keys(self._scan(wanted, ["host", key]), key)
        live = _newest(self._scan(versions, list(dict.fromkeys([*names, *wanted.columns, "host", key, DELTA]))), key)
        return (live if versions is wanted else live.filter(wanted.mask(live))).select(names)

    def sound_rows(self, wanted: Wanted, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Of a table without deltas. Those in a damaged file are left out, so callers must be safe without them."""
        for part in self.files_with(wanted):
            try:
                for rows in replace(self, parts=(part,))._matching(wanted, self._schema(list(columns))):
                    for batch in rows.to_batches(_ROWS_AT_A_TIME):
                        yield from batch.to_pylist()
            except DamagedStoreError:
                log.warning("%s is damaged. `crawlround repair` rebuilds it.", part.listed.path)

    def files_with(self, wanted: Wanted) -> list[TableFile]:
        """Those that may hold a wanted row, as far as the commit tells."""
        return [
            file
            for file in (() if wanted.is_nothing else self.parts)
            if all(wanted.may_lie_in(column, *ends) for column, ends in (file.ranges or {}).items())
            and _row_groups(wanted, file) != []
        ]

    def narrowed(self, wanted: Wanted) -> "StoredTable":
        """Without the files that `find` has no need of. It needs a newer row that hides a wanted one, too."""
        parts = self.files_with(wanted)
        if parts and self.name in WITH_DELTAS:
            parts = self.files_with(Wanted(wanted.hosts, span=wanted.span))
        return replace(self, parts=tuple(parts))

    def slices(self, wanted: Wanted, size: int) -> list[Wanted]:
        """Cuts `wanted` into ranges of hosts, each with about `size` bytes of files. A host lies in one."""
        _, lowest, highest = wanted.span or _EVERY_HOST
        files = self.files_with(wanted)
        ranges, total = [], 0
        for end, file_size in sorted(((f.ranges or {}).get("host", _EVERY_HOST)[-1], f.listed.size) for f in files):
            total += file_size
            if total >= size and lowest <= end < highest:
                ranges.append((lowest, end))
                lowest, total = end + 1, 0
        return (
            [replace(wanted, span=Span("host", *ends)) for ends in [*ranges, (lowest, highest)]] if ranges else [wanted]
        )

    def _scan(self, wanted: Wanted, names: list[str]) -> pa.Table:
        schema = self._schema(names)
        return pa.concat_tables([schema.empty_table(), *self._matching(wanted, schema)])

    def _matching(self, wanted: Wanted, schema: pa.Schema) -> Iterator[pa.Table]:
        deciding = self._schema(wanted.columns)
        is_narrow = wanted.hosts is not None or wanted.row_groups or self.name == "pointers"
        is_modest = bool(is_narrow) or sum(part.listed.size for part in self.parts) <= _SCAN_REMEMBERED
        for part in self.files_with(wanted):
            with CheckedFile(self.files, part, remember=is_modest and self.name in SORTED) as file:
                possible = np.ones(file.footer.metadata.num_row_groups, bool)
                for column in wanted.narrowing:
                    possible &= wanted.may_lie_in(column, *file.footer.ranges(column))
                if groups := _row_groups(wanted, part):
                    possible &= np.isin(np.arange(len(possible)), groups)
                for group in np.flatnonzero(possible).tolist():
                    if not deciding:
                        yield file.read(group, schema)
                    elif (mask := wanted.mask(file.read(group, deciding))).any():
                        rows = file.read(group, schema)
                        yield rows if mask.all() else rows.take(np.flatnonzero(mask))

    def _schema(self, names: list[str]) -> pa.Schema:
        return pa.schema([TABLES[self.name].field(name) for name in names])


def _row_groups(wanted: Wanted, file: TableFile) -> list[int] | None:
    """None for all of them."""
    groups = wanted.row_groups.get(text_id(file.listed.path)) if wanted.row_groups else None
    return None if groups is None else list(groups)


def _newest(rows: pa.Table, key: str) -> pa.Table:
    deltas = numbers_of(rows[DELTA])
    if not deltas.any():
        return rows
    hosts, keys = numbers_of(rows["host"]), numbers_of(rows[key])
    order = np.lexsort((deltas, keys, hosts))
    is_last = (np.diff(keys[order]) != 0) | (np.diff(hosts[order]) != 0)
    return rows.take(order[np.append(is_last, True)])
