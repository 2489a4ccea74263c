"""Merges files of a sorted table as a stream, so that memory does not grow with the table or with its largest host."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from crawlround.parse.text.boilerplate import SAMPLE
from crawlround.store.checked_parquet import CheckedFile, TableFile
from crawlround.store.parquet import Written
from crawlround.store.schemas import DELTA, SORTED, TABLES, WITH_DELTAS
from crawlround.store.selection import Mask, Span, Wanted, numbers_of
from crawlround.store.sorted_files import ROWS_IN_A_FILE, write_sorted
from crawlround.store.stored_table import StoredTable

_TASK_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Merge:
    """One task: the rows that some files have in a range of the first column that they are sorted by."""

    source: StoredTable
    state: StoredTable  # says which rows of `pages` are live
    is_whole: bool  # the files are all of the table's, so the result is its base
    folder: str
    number: int = 0
    share: Wanted = Wanted()  # noqa: RUF009 - it is frozen

    def in_tasks(self) -> list[tuple["Merge", int]]:
        """Each with its share of the bytes. That column is a hash, so equal ranges have about as many."""
        size = sum(part.listed.size for part in self.source.parts)
        count, column = -(-size // _TASK_BYTES), SORTED[self.source.name][0]
        cuts = [2**64 * number // count - 2**63 for number in range(count + 1)] if count else []
        return [
            (replace(self, number=number, share=Wanted(span=Span(column, start, stop - 1))), size // count)
            for number, (start, stop) in enumerate(pairwise(cuts))
        ]

    def run(self) -> Written:
        written: Written = {}
        waiting = TABLES[self.source.name].empty_table()
        for rows in self._in_order():
            waiting = pa.concat_tables([waiting, self._live(rows)])
            full = len(waiting) - len(waiting) % ROWS_IN_A_FILE
            written |= self._write(waiting[:full], len(written))
            waiting = waiting[full:]
        return written | self._write(waiting, len(written))

    def _write(self, rows: pa.Table, before: int) -> Written:
        path_of = partial("{}/{}-{}-{}.parquet".format, self.folder, self.number, before)
        return write_sorted(self.source.files, self.source.name, rows, path_of)

    def _in_order(self) -> Iterator[pa.Table]:
        """Consecutive pieces of the table, each unsorted in itself. All rows with one key come in one piece."""
        name, files = self.source.name, self.source.files
        pieces, fresh = [TABLES[name].empty_table()], 0
        for first, second, part, group in self._row_groups():
            if fresh >= ROWS_IN_A_FILE // 2:
                rows = pa.concat_tables(pieces)
                firsts, seconds = (numbers_of(rows[column]) for column in SORTED[name])
                is_final = (firsts < first) | ((firsts == first) & (seconds < second))
                yield rows.filter(is_final)
                pieces, fresh = [rows.filter(~is_final)], 0
            with CheckedFile(files, part, remember=False) as file:
                rows = file.read(group, TABLES[name])
            pieces.append(rows.filter(self.share.mask(rows)))
            fresh += len(pieces[-1])
        yield pa.concat_tables(pieces)

    def _row_groups(self) -> list[tuple[int, int, TableFile, int]]:
        """In the order of their lowest values in the sorted columns, which none of their rows comes before."""
        groups, columns = [], SORTED[self.source.name]
        for part in self.source.files_with(self.share):
            with CheckedFile(self.source.files, part, remember=False) as file:
                firsts, seconds = map(file.footer.ranges, columns)
            wanted = np.flatnonzero(self.share.may_lie_in(columns[0], *firsts)).tolist()
            groups += [(int(firsts[0, group]), int(seconds[0, group]), part, group) for group in wanted]
        return sorted(groups, key=lambda group: group[:2])

    def _live(self, rows: pa.Table) -> pa.Table:
        """Sorted. What is outranked among these files is so in the whole table."""
        name = self.source.name
        if name == "pages":
            live = self.state.find(Wanted.keys(rows), ["hash", "version"])
            rows = rows.filter(np.isin(_version_ids(rows), _version_ids(live.drop_null())))
        if not len(rows):
            return rows
        age = DELTA if name in WITH_DELTAS else {"urls": "seq", "pointers": "row_group"}.get(name, "version")
        hosts, keys = (numbers_of(rows[column]) for column in SORTED[name])
        order = np.lexsort((numbers_of(rows[age]), keys, hosts))
        if name in (*WITH_DELTAS, "layouts"):
            order = order[_is_last(hosts[order]) | _is_last(keys[order])]
        if name == "layouts":
            order = order[np.arange(len(order)) - np.searchsorted(hosts[order], hosts[order]) < SAMPLE]
        rows = rows.take(order).cast(TABLES[name])
        if name in WITH_DELTAS and self.is_whole:
            return rows.drop_columns(DELTA).append_column(DELTA, pa.array(np.zeros(len(rows), np.int64)))
        return rows


def _version_ids(rows: pa.Table) -> np.ndarray:
    """As unlikely to collide as the hashes are."""
    return numbers_of(rows["hash"]) + numbers_of(rows["version"])


def _is_last(values: np.ndarray) -> Mask:
    return np.append(values[1:] != values[:-1], True)
