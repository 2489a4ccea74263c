"""One attempt of a stage has folders of its own, which it gives back at once if it fails."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from crawlround.errors import CrawlError
from crawlround.store.fs.base import Files
from crawlround.store.schemas import TABLES

READING = "reading"  # a folder of the store; see stages.parse.guarded_reader


@dataclass(frozen=True)
class AttemptPaths:
    """Where one attempt of a stage puts its files. Tasks carry it."""

    files: Files
    commit: int
    token: str
    step: int = 0  # rises so that a table can be written again

    def folder(self, table: str) -> str:
        own = f"{self.token}{self.step or ''}"
        if is_for_the_store(table):
            return f"tables/{table.partition('_')[2]}/{self.commit:08d}-{own}"
        return f"{work_folder(self.commit)}/{table}-{own}"

    def path(self, table: str, task: object) -> str:
        return f"{self.folder(table)}/{task}.parquet"


def is_for_the_store(table: str) -> bool:
    """Whether it is a `new_X` or `next_X`, which the commit appends to the store's table X or puts in its place."""
    return table.startswith(("new_", "next_")) and table.partition("_")[2] in TABLES


def new_token() -> str:
    return uuid.uuid4().hex[:12]


def work_folder(commit: int) -> str:
    return f"work/{commit:08d}"


@contextmanager
def removed_on_failure(attempt: AttemptPaths) -> Iterator[None]:
    """The block must neither publish a marker nor commit."""
    try:
        yield
    except Exception:
        files = attempt.files
        with suppress(OSError, CrawlError):
            for folder in [work_folder(attempt.commit), *(f"tables/{table}" for table in files.names("tables"))]:
                for name in files.names(folder):
                    if f"-{attempt.token}" in name:
                        files.remove(f"{folder}/{name}")
        raise
