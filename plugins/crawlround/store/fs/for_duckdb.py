"""Lets DuckDB read a store on HDFS or in a bucket by its URIs."""

import io
import re
import threading
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, BinaryIO

from fsspec import AbstractFileSystem

from crawlround.store.fs.base import Files

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


_SMALL, _HELD = 2 * 2**20, 64 * 2**20  # bytes: of a file that is worth holding, and of all that are held


def register(database: "DuckDBPyConnection", files: Files) -> None:
    database.register_filesystem(_StoreFileSystem(files))


class _StoreFileSystem(AbstractFileSystem):
    cachable = False

    def __init__(self, files: Files) -> None:
        super().__init__()
        self.protocol, self._files = files.root.partition("://")[0], files
        self._sizes: dict[str, int] = {}  # the files of tables never change
        self._held: dict[str, bytes] = {}  # DuckDB opens a file several times for each query
        self._room, self._holding = _HELD, threading.Lock()

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def unstrip_protocol(self, name: str) -> str:
        return name

    def glob(self, path: str, maxdepth: int | None = None, **_: Any) -> list[str]:
        """Callers name single files, with the characters of patterns escaped."""
        return [re.sub(r"\[([\[*?])\]", r"\1", path)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if path not in self._sizes:
            with self._open(path) as stream:
                self._sizes[path] = stream.seek(0, 2)
        return {"name": path, "size": self._sizes[path], "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> BinaryIO:
        if (data := self._held.get(path)) is None:
            stream = self._files.open(path.removeprefix(f"{self._files.root}/"))
            size = stream.seek(0, 2)
            stream.seek(0)
            if size > _SMALL:
                return stream
            with stream:
                self._hold(path, data := stream.read())
        return io.BytesIO(data)

    def _hold(self, path: str, data: bytes) -> None:
        with self._holding:
            self._room += len(self._held.pop(path, b"")) - len(data)
            self._held[path] = data
            while self._room < 0:
                self._room += len(self._held.pop(next(iter(self._held))))
