"""Keeps the table `pointers` up with the files that it indexes; see store/pointers.py."""

from crawlround.ids import text_id
from crawlround.store.checked_parquet import TableFile
from crawlround.store.pointers import KEYS, coverage, pointers_into
from crawlround.work.bundles import bundles
from crawlround.work.task_writer import TaskWriter
from crawlround.work.workspace import Workspace

MOST_UNCOVERED = 16_384  # rows of one table; a look-up reads so many about as fast as it would the index
_TASK_BYTES = 256 * 2**20  # of files, of which a task reads a column or two


def index_files(workspace: Workspace) -> bool:
    """Covers the files of each table that has too many rows outside the index. True if there was one."""
    tables = [workspace.stored(table).parts for table in sorted({key.table for key in KEYS})]
    covered = coverage(workspace.stored("pointers"))
    live = sum(covered.get(text_id(part.listed.path), 0) for parts in tables for part in parts)
    if workspace.paths("pointers") and 2 * live <= sum(covered.values()):  # most of its files have been merged away
        workspace.put("pointers", {})
        covered = {}
    outside = ([part for part in parts if text_id(part.listed.path) not in covered] for parts in tables)
    chosen = [part for parts in outside if sum(part.rows or 0 for part in parts) > MOST_UNCOVERED for part in parts]
    if chosen:
        workspace.run_tasks(_index, bundles(((part, part.listed.size) for part in chosen), _TASK_BYTES))
        workspace.copy_sorted("pointers", "found_pointers")
    return bool(chosen)


def _index(out: TaskWriter, parts: list[TableFile]) -> None:
    for part in parts:
        for columns in pointers_into(out.files, part):
            out["found_pointers"].add_columns(**columns)
