"""Work towards one commit. A stage writes into folders of its own attempt, and publishes them with a marker."""

import json
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import resources
from typing import Any

from crawlround.config.model import Settings
from crawlround.engines.base import Engine
from crawlround.errors import CrawlError
from crawlround.stages.model import STAGES
from crawlround.stages.tables import SCHEMAS
from crawlround.store import lock
from crawlround.store.commits import Commit, Store, Tables
from crawlround.store.files import Files
from crawlround.store.parquet import Written

# Raise it when the files that stages hand to each other change. Work in another layout is dropped, and done again.
WORK_LAYOUT = 1


@dataclass
class Plan:
    """What `generate` settles for the other stages."""

    kind: str  # the commit's: round, replay or scope
    round: int  # the newest, once this work is committed
    started_at: float
    next_seq: int
    applied: dict[str, int]
    run: str | None = None
    logical_date: float | None = None
    archive_date: float | None = None
    replayed: list[int] = field(default_factory=list)
    listed: int = 0  # pages
    sources: int = 0


@dataclass
class Marker:
    tables: Tables
    figures: dict[str, Any]
    warnings: list[str]
    seconds: float


@dataclass(frozen=True)
class Places:
    """Where one attempt of a stage puts its files. Tasks carry it."""

    files: Files
    commit: int
    attempt: str

    def folder(self, table: str) -> str:
        if table.startswith(("new_", "next_")) and (name := table.partition("_")[2]) in SCHEMAS:
            return f"tables/{name}/{self.commit:08d}-{self.attempt}"
        return f"{work_folder(self.commit)}/{table}-{self.attempt}"

    def path(self, table: str, task: object) -> str:
        return f"{self.folder(table)}/{task}.parquet"


class Work:
    def __init__(self, store: Store, commit: int) -> None:
        self.files, self.commit, self.folder = store.files, commit, work_folder(commit)

    def plan(self) -> Plan | None:
        fields = self._read("plan") if self.files.exists(self._path("generate")) else None
        return Plan(**fields) if fields and fields.pop("layout", None) == WORK_LAYOUT else None

    def save_plan(self, plan: Plan) -> None:
        self.files.write(self._path("plan"), json.dumps(asdict(plan) | {"layout": WORK_LAYOUT}).encode())

    def markers(self) -> dict[str, Marker]:
        present = self.files.names(self.folder)
        return {stage: Marker(**self._read(stage) or {}) for stage in STAGES if f"{stage}.json" in present}

    def publish(self, stage: str, marker: Marker) -> None:
        self.files.sync([path for written in marker.tables.values() for path in written])
        with suppress(FileExistsError):  # another attempt came first, and later stages build on that one
            self.files.create(self._path(stage), json.dumps(asdict(marker)).encode())

    def discard(self) -> None:
        self.files.remove(self._path("generate"))  # first, so that a crash leaves no plan without its files
        self.files.remove(self.folder)

    def _read(self, name: str) -> dict[str, Any] | None:
        try:
            return json.loads(self.files.read(self._path(name)))
        except FileNotFoundError:
            return None

    def _path(self, name: str) -> str:
        return f"{self.folder}/{name}.json"


class Step:
    """One attempt of one stage: the tables that it can see, and those that it has written."""

    def __init__(self, settings: Settings, store: Store, engine: Engine, epoch: int, commit: int) -> None:
        self.settings, self.store, self.engine, self.epoch = settings, store, engine, epoch
        self.files = store.files
        self.work = Work(store, commit)
        self.base = store.commit(commit - 1) if commit > 1 else Commit()
        self.places = Places(store.files, commit, new_token())
        self.markers = self.work.markers()
        self.tables: Tables = {name: dict(written) for name, written in self.base.tables.items()}
        for marker in self.markers.values():
            self.tables |= marker.tables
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
        for name in [name for name in self.tables if self.places.folder(name).startswith("tables/")]:
            change, _, table = name.partition("_")
            written = self.tables.pop(name)
            self.outputs.pop(name, None)
            self.put(table, self.tables.get(table, {}) | written if change == "new" else written)
        self.places = Places(self.files, self.work.commit, new_token())

    def define(self, name: str, query: str | None = None, *, keep: bool = False, **values: Any) -> None:
        self.engine.define(name, self._sql(query or name, values), keep)

    def write(self, table: str, query: str | None = None, *, split: bool = False, **values: Any) -> Written:
        sql = self._sql(query or table, values)
        self.put(table, self.engine.write(sql, self.places.folder(table), SCHEMAS[table], split))
        return self.tables[table]

    def rows(self, query: str, **values: object) -> list[dict[str, Any]]:
        return self.engine.rows(self._sql(query, values))

    def require_claim(self) -> None:
        lock.require_current(self.store, self.epoch)

    def _sql(self, query: str, values: Mapping[str, object]) -> str:
        """`query` is SQL, or names a file in sql/."""
        for name, schema in SCHEMAS.items():
            self.engine.table(name, self.tables.get(name, {}), schema)
        if " " not in query:
            query = resources.files(__package__).joinpath("sql", f"{query}.sql").read_text(encoding="utf-8")
        return query.format(commit=self.work.commit, **{name: literal(value) for name, value in values.items()})


def literal(value: object) -> str:
    """Strings are taken to be SQL already. Floats get an exponent, or the engines would take them for decimals."""
    if value is None:
        return "NULL"
    return f"{value:.17e}" if isinstance(value, float) else str(value)


def new_token() -> str:
    return uuid.uuid4().hex[:12]


def work_folder(commit: int) -> str:
    return f"work/{commit:08d}"


def by_part(paths: Iterable[str]) -> dict[int, list[str]]:
    """Groups the files of a split table."""
    parts: dict[int, list[str]] = {}
    for path in sorted(paths):
        parts.setdefault(int(path.rpartition("part=")[2].partition("/")[0]), []).append(path)
    return parts


def fetch_progress(store: Store) -> tuple[int, int] | None:
    """How many of its URLs the unfinished fetch has settled, and how many it has."""
    work = Work(store, max(store.numbers(), default=0) + 1)
    plan = work.plan()
    if plan is None or plan.kind != "round" or work.files.exists(f"{work.folder}/fetch.json"):
        return None
    done = 0
    for name in work.files.names(f"{work.folder}/progress"):
        with suppress(FileNotFoundError, ValueError):
            done += int(work.files.read(f"{work.folder}/progress/{name}"))
    total = plan.listed + plan.sources
    return min(done, total), total
