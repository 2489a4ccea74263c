"""The table `pointers`, an index: in which row groups a table has a value that it is not sorted by.

It speaks of files, which never change, so it cannot be out of date. A file that it does not cover is read without it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from crawlround.causes import Cause
from crawlround.errors import DamagedStoreError
from crawlround.ids import text_id
from crawlround.store.checked_parquet import CheckedFile, TableFile
from crawlround.store.fs.base import Files
from crawlround.store.schemas import TABLES
from crawlround.store.selection import Wanted, is_one_of, is_set, numbers_of
from crawlround.store.stored_table import StoredTable
from crawlround.web.forms import HARD_TO_GUESS, Form

ANY_HOST = 0  # stands for a null in `unfollowed_hosts`


@dataclass(frozen=True)
class Key:
    """What a table's rows can be found by. Rename one whose `values` change, so that all files are indexed anew."""

    table: str
    name: str
    columns: tuple[str, ...]
    values: Callable[[pa.Table], ArrayLike] = lambda rows: rows[0].drop_null().to_numpy()

    def ids(self, values: ArrayLike) -> NDArray[np.int64]:
        return np.unique(np.asarray(values, np.int64)) ^ text_id(f"{self.table}.{self.name}")


def _hard_to_guess(urls: pa.Table) -> list[int]:
    import pyarrow.compute as pc

    return [Form.of(url).id for url in urls.filter(pc.match_substring_regex(urls[0], HARD_TO_GUESS))[0].to_pylist()]


def _unfollowed_hosts(links: pa.Table) -> NDArray[np.int64]:
    return links[0].fill_null([ANY_HOST]).combine_chunks().flatten().to_numpy()


def _hosts_in_trouble(state: pa.Table) -> NDArray[np.int64]:
    has_waited = is_one_of(state["status"], "queued") & ~is_one_of(state["cause"], Cause.WAITING)
    has_failed = is_one_of(state["status"], "gone", "failed") | (numbers_of(state["failures"]) > 0)
    return numbers_of(state["host"])[has_waited | has_failed | is_set(state["held_cause"])]


OUTCOME_BY_URL = Key("outcomes", "hash", ("hash",))
CHANGE_BY_URL = Key("changes", "hash", ("hash",))
LINKS_BY_UNFOLLOWED_HOST = Key("links", "unfollowed_host", ("unfollowed_hosts",), _unfollowed_hosts)
COPY_BY_ORIGINAL = Key("state", "duplicate_of", ("duplicate_of",))
VISITED_BY_SEQ = Key("state", "seq", ("seq", "visited_at"), lambda rows: rows[0].to_numpy()[is_set(rows[1])])
TROUBLE_BY_HOST = Key("state", "trouble", ("host", "status", "cause", "failures", "held_cause"), _hosts_in_trouble)
URL_BY_FORM = Key("urls", "form", ("url",), _hard_to_guess)
URL_BY_SOURCE = Key("urls", "via", ("via",), lambda rows: list(map(text_id, rows[0].drop_null().unique().to_pylist())))
KEYS = (
    OUTCOME_BY_URL,
    CHANGE_BY_URL,
    LINKS_BY_UNFOLLOWED_HOST,
    COPY_BY_ORIGINAL,
    VISITED_BY_SEQ,
    TROUBLE_BY_HOST,
    URL_BY_FORM,
    URL_BY_SOURCE,
)
_COVERED = text_id(" ".join(f"{key.table}.{key.name}" for key in KEYS))  # the key of a row for each covered file


def coverage(pointers: StoredTable) -> dict[int, int]:
    """How many rows it has for each file that it covers. If any of its rows are lost, it covers none."""
    try:
        found = pointers.find(Wanted.among("key", [_COVERED]), ["file", "total"]).to_pydict()
    except DamagedStoreError:
        return {}
    is_whole = sum(found["total"]) == sum(part.rows or 0 for part in pointers.parts)
    return dict(zip(found["file"], found["total"], strict=True)) if is_whole else {}


def pointed(pointers: StoredTable, key: Key, values: ArrayLike, wanted: Wanted) -> Wanted:
    """`wanted`, less the row groups that are known to have none of these values."""
    if wanted.is_nothing:
        return wanted
    groups: dict[int, set[int]] = {file: set() for file in coverage(pointers)}
    try:
        found = pointers.find(Wanted.among("key", key.ids(values) if groups else ()), ["file", "row_group"])
    except DamagedStoreError:
        return wanted
    for file, group in zip(*found.to_pydict().values(), strict=True):
        groups[file].add(group)
    return replace(wanted, row_groups=groups)


def pointers_into(files: Files, part: TableFile) -> Iterator[dict[str, Any]]:
    """The rows that cover a file, in batches of columns."""
    table, file_id, total = part.listed.table, text_id(part.listed.path), 1
    with CheckedFile(files, part, remember=False) as file:
        for group in range(file.footer.metadata.num_row_groups):
            for key in (key for key in KEYS if key.table == table):
                ids = key.ids(key.values(file.read(group, pa.schema(map(TABLES[table].field, key.columns)))))
                total += len(ids)
                if len(ids):
                    yield {"key": ids, "file": np.full(len(ids), file_id), "row_group": np.full(len(ids), group)}
    yield {"key": [_COVERED], "file": [file_id], "total": [total]}
