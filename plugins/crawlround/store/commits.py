"""A store, and the commits that say which of its files are live."""

import json
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import xxhash

from crawlround.errors import CrawlError, StoreBusyError
from crawlround.store.fs.base import Files
from crawlround.store.fs.choice import open_files

FORMAT = 2

Tables = dict[str, dict[str, int]]  # table -> path -> size in bytes


@dataclass
class Commit:
    """The whole state of a crawl at one moment. Number 0 is the empty store."""

    number: int = 0
    kind: str = "empty"  # round, replay, scope, purge, compaction or upgrade
    format: int = FORMAT
    rounds: int = 0
    next_seq: int = 0
    committed_at: float = 0.0
    urls: dict[str, int] = field(default_factory=dict)  # status -> count
    documents: int = 0
    held: int = 0  # pages whose removal is held
    holds: list[dict[str, Any]] = field(default_factory=list)  # the largest; see work/sql/holds.sql
    to_reread: int = 0  # pages that wait to be parsed again from the archive
    next_due: float | None = None  # when a page, sitemap or feed next comes due
    applied: dict[str, int] = field(default_factory=dict)  # hashes of the seeds and rules that `state` reflects
    figures: dict[str, Any] = field(default_factory=dict)  # of this commit alone
    tables: Tables = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)  # by path
    store_id: str | None = None  # see Store.id

    def paths(self, table: str) -> list[str]:
        return list(self.tables.get(table, ()))


class Store:
    def __init__(self, location: str | Files) -> None:
        self.files = open_files(location) if isinstance(location, str) else location

    def numbers(self) -> list[int]:
        return [int(name.removesuffix(".json")) for name in self.files.names("commits") if name.endswith(".json")]

    def latest(self) -> Commit:
        numbers = self.numbers()
        return self.commit(max(numbers)) if numbers else Commit()

    def commit(self, number: int) -> Commit:
        path = commit_path(number)
        try:
            fields = json.loads(self.files.read(path))
            if fields["format"] > FORMAT:
                raise CrawlError(
                    f"The store {self.files.root} has format {fields['format']}, and this crawlround reads formats "
                    f"up to {FORMAT}. Upgrade crawlround; the store was not touched."
                )
            stated = fields.pop("checksum", None)
            if (stated or fields["format"] != 1) and stated != _checksum(fields):
                raise ValueError("it does not match its checksum")
            return Commit(**fields)
        except (ValueError, KeyError, TypeError) as error:
            raise CrawlError(f"{self.files.uri(path)} is damaged: {error!r}") from error

    def record(self, number: int) -> Commit:
        """What any past commit did. Once its file has been cleaned away, this comes from `history`, without tables."""
        from crawlround.store.parquet import read_rows  # too heavy for every parse of the DAG file

        with suppress(FileNotFoundError):
            return self.commit(number)
        commit = Commit(number)
        for row in read_rows(self.files, self.latest().paths("history")):
            if row["commit"] <= number:
                commit.rounds = max(commit.rounds, row["round"] or 0)
            if row["commit"] == number:
                figures = json.loads(row["figures"])
                commit.kind, commit.committed_at = row["kind"], row["committed_at"]
                commit.urls, commit.documents, commit.figures = figures.pop("urls"), figures.pop("documents"), figures
        if not commit.committed_at:
            raise CrawlError(f"The store {self.files.root} has no commit {number}.")
        return commit

    def id(self, commit: Commit | None = None) -> str | None:
        """Tells this store from one that was begun afresh in its place. It has none until its first commit."""
        commit = commit or self.latest()
        if commit.format > 1:
            return commit.store_id
        from crawlround.store.parquet import read_rows

        # Format 1 recorded none. One that follows from its first commit is the same before and after the upgrade.
        times = (row["committed_at"] for row in read_rows(self.files, commit.paths("history"), ["committed_at"]))
        return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(min(times, default=0.0))))

    def publish(self, commit: Commit) -> None:
        try:
            self.files.create(commit_path(commit.number), encoded(commit))
        except FileExistsError:
            raise StoreBusyError(f"Commit {commit.number} was made by another run that is running here.") from None


def encoded(commit: Commit) -> bytes:
    """The content of a commit's file."""
    fields = json.loads(json.dumps(asdict(commit)))  # as a reader will see them
    return json.dumps(fields | {"checksum": _checksum(fields)}, indent=1).encode()


def _checksum(fields: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(fields).encode())


def commit_path(number: int) -> str:
    return f"commits/{number:08d}.json"
