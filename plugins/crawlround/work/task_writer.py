"""Writes a task's rows."""

from contextlib import ExitStack

from crawlround.store.commits import Tables
from crawlround.store.parquet import TableWriter
from crawlround.work.attempts import AttemptPaths
from crawlround.work.tables import SCHEMAS


class TaskWriter(ExitStack):
    """A task's file in each table that it adds rows to."""

    def __init__(self, attempt: AttemptPaths, task: object) -> None:
        super().__init__()
        self.files, self.commit = attempt.files, attempt.commit
        self._attempt, self._task = attempt, task
        self._writers: dict[str, TableWriter] = {}

    def __getitem__(self, table: str) -> TableWriter:
        if table not in self._writers:
            path = self._attempt.path(table, self._task)
            self._writers[table] = self.enter_context(TableWriter(self.files, path, SCHEMAS[table]))
        return self._writers[table]

    @property
    def written(self) -> Tables:
        return {table: writer.written for table, writer in self._writers.items()}
