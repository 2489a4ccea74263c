"""What a stage works with: the tables that it can see, an engine to query them, and what it has written."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from crawlround.config.model import Settings
from crawlround.engines.base import Engine
from crawlround.errors import CrawlError
from crawlround.fetch.model import Secret
from crawlround.pipeline import Stage
from crawlround.store import lock
from crawlround.store.checksums import listed_files
from crawlround.store.commits import Commit, Store, Tables
from crawlround.store.parquet import Written
from crawlround.store.schemas import TABLES
from crawlround.work.attempts import AttemptPaths, is_for_the_store, new_token
from crawlround.work.integrity import BULKY, check_commit, require_sound
from crawlround.work.plan import Plan, Work
from crawlround.work.queries import filled_in
from crawlround.work.tables import SCHEMAS


class StageContext:
    """One attempt of one stage: the tables that it can see, and those that it has written."""

    def __init__(
        self, settings: Settings, store: Store, engine: Engine, epoch: int, commit: int, stage: Stage | None = None
    ) -> None:
        """Without `stage`, it is for work that makes a commit by itself, such as a compaction."""
        self.settings, self.store, self.engine, self.epoch = settings, store, engine, epoch
        self.stage = stage
        self.secrets: Mapping[str, Secret] = {}  # by connection id
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        self.files = store.files
        self.work = Work(store, commit)
        self.base = store.commit(commit - 1) if commit > 1 else Commit()
        self.checksums = dict(self.base.checksums)  # of the files that earlier commits have listed
        self.attempt = AttemptPaths(store.files, commit, new_token())
        self.markers = self.work.markers()
        self.tables: Tables = {name: dict(written) for name, written in self.base.tables.items()}
        for marker in self.markers.values():
            self.tables |= marker.tables
        self._undeclared = self.tables.keys() - {*TABLES, *stage.reads, *stage.writes} if stage else set()
        self.outputs: Tables = {}
        self.figures: dict[str, Any] = {}
        self.warnings: list[str] = []

    @cached_property
    def plan(self) -> Plan:
        plan = self.work.plan()
        if plan is None:
            raise CrawlError(
                f"Commit {self.work.commit} has no work planned, or only by another release. Run `generate` first."
            )
        return plan

    def paths(self, table: str) -> list[str]:
        self._require_declared([table])
        return sorted(self.tables.get(table, ()))

    def put(self, table: str, written: Written) -> None:
        self.tables[table] = self.outputs[table] = written

    def add(self, results: Iterable[Mapping[str, Written]]) -> None:
        """Takes in the files that tasks wrote."""
        for result in results:
            for table, written in result.items():
                self.put(table, self.tables.get(table, {}) | written)

    def fold_in(self) -> None:
        """Moves each `new_X` and `next_X` into X, and starts a new attempt so that they can be written again."""
        for name in [name for name in self.tables if is_for_the_store(name)]:
            change, _, table = name.partition("_")
            written = self.tables.pop(name)
            self.outputs.pop(name, None)
            self.put(table, self.tables.get(table, {}) | written if change == "new" else written)
        self.attempt = AttemptPaths(self.files, self.work.commit, new_token())

    def define(self, name: str, query: str, *, keep: bool = False, **values: Any) -> None:
        self.engine.define(name, self._sql(query, values), keep)

    def write(self, table: str, query: str, *, split: bool = False, **values: Any) -> Written:
        sql = self._sql(query, values)
        self.put(table, self.engine.write(sql, self.attempt.folder(table), SCHEMAS[table], split))
        return self.tables[table]

    def rewrite(self, table: str, query: str, **values: Any) -> Written:
        """Like `write`, for a table that this attempt may have written before. The query can read the old rows."""
        self.attempt = AttemptPaths(self.files, self.work.commit, new_token())
        return self.write(table, query, **values)

    def rows(self, query: str, **values: object) -> list[dict[str, Any]]:
        return self.engine.rows(self._sql(query, values))

    def require_claim(self) -> None:
        lock.require_current(self.store, self.epoch)

    def check_tables(self) -> None:
        """Refuses to build on a damaged store, but drops a damaged cache."""
        for file in check_commit(self.store, self.engine, self.base, self.tables):
            self.put(file.table, {path: size for path, size in self.tables[file.table].items() if path != file.path})
            self.warnings.append(f"The cache {file.path} was damaged, and has been dropped.")

    def require_sound(self, paths: Iterable[str], again: bool = False) -> None:
        """For files of the last commit whose rows are about to be passed on."""
        wanted = set(paths)
        require_sound(self.store, self.engine, (f for f in listed_files(self.base) if f.path in wanted), again)

    def declared_outputs(self) -> Tables:
        """What later stages get to see. The rest was this stage's own scratch work."""
        assert self.stage
        outputs = {name: files for name, files in self.outputs.items() if name in TABLES or name in self.stage.writes}
        if lost := [name for name in self.outputs.keys() - outputs.keys() if is_for_the_store(name)]:
            raise RuntimeError(f"`{self.stage.name}` wrote {lost}, which crawlround.pipeline does not declare.")
        return outputs

    def _require_declared(self, tables: list[str]) -> None:
        if self.stage and (read := self._undeclared.intersection(tables)):
            raise RuntimeError(f"`{self.stage.name}` reads {sorted(read)}, which crawlround.pipeline does not declare.")

    def _sql(self, query: str, values: Mapping[str, object]) -> str:
        sql = filled_in(query, {"commit": self.work.commit, **values})
        named = re.findall(r"(?:FROM|JOIN)\s+(\w+)", sql)
        self._require_declared(named)
        if bulky := BULKY.intersection(named):
            self.require_sound(path for table in bulky for path in self.tables.get(table, ()))
        for name, schema in SCHEMAS.items():
            self.engine.table(name, self.tables.get(name, {}), schema)
        return sql


def by_part(paths: Iterable[str]) -> dict[int, list[str]]:
    """Groups the files of a split table."""
    parts: dict[int, list[str]] = {}
    for path in sorted(paths):
        parts.setdefault(int(path.rpartition("part=")[2].partition("/")[0]), []).append(path)
    return parts
