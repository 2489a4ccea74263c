"""The few file operations that a store needs. Paths are relative to its root and use "/"."""

import os
import pwd
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from crawlround.errors import UsageError


class Files(ABC):
    """Picklable, so that tasks can carry one. Writes make their folders, and appear whole or not at all."""

    root: str
    local: Path | None = None  # the root, where it is a folder of this machine

    def uri(self, path: str) -> str:
        """The name by which engines and people find the file."""
        return f"{self.root}/{path}"

    def read(self, path: str) -> bytes:
        with self.open(path) as stream:
            return stream.read()

    def write(self, path: str, data: bytes) -> None:
        with self.writing(path) as stream:
            stream.write(data)

    @abstractmethod
    def open(self, path: str) -> BinaryIO:
        """A seekable stream. Raises FileNotFoundError."""

    @abstractmethod
    def writing(self, path: str) -> AbstractContextManager[BinaryIO]:
        """Replaces the file when the block ends without an error."""

    @abstractmethod
    def create(self, path: str, data: bytes) -> None:
        """Raises FileExistsError if the name is taken; of two callers, one wins."""

    @abstractmethod
    def move_in(self, source: Path, path: str) -> None:
        """Takes a local file into the store."""

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """The sorted entries of a folder, without hidden ones; none if it is missing."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """Every file below a folder, hidden ones too, by path."""

    @abstractmethod
    def remove(self, path: str) -> None:
        """Removes a file or a tree, if it is there."""

    def sync(self, paths: list[str]) -> None:  # noqa: B027 - only some file systems need it
        """Makes files outlast a power cut."""


class LocalFiles(Files):
    local: Path

    def __init__(self, root: str) -> None:
        self.local = Path(root).absolute()
        self.root = str(self.local)

    def open(self, path: str) -> BinaryIO:
        return (self.local / path).open("rb")

    @contextmanager
    def _draft(self, path: str) -> Iterator[Path]:
        target = self.local / path
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        with self._draft(path) as draft:
            with draft.open("wb") as stream:
                yield stream
            draft.replace(self.local / path)

    def create(self, path: str, data: bytes) -> None:
        with self._draft(path) as draft:
            draft.write_bytes(data)
            _fsync(draft)
            os.link(draft, self.local / path)
        _fsync((self.local / path).parent)

    def move_in(self, source: Path, path: str) -> None:
        with self._draft(path) as draft:
            shutil.move(source, draft)
            draft.replace(self.local / path)

    def exists(self, path: str) -> bool:
        return (self.local / path).exists()

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(entry.name for entry in os.scandir(self.local / folder) if not entry.name.startswith("."))
        except FileNotFoundError:
            return []

    def sizes(self, folder: str) -> dict[str, int]:
        found = {}
        for parent, _, names in os.walk(self.local / folder):
            for name in names:
                path = Path(parent, name)
                try:
                    found[path.relative_to(self.local).as_posix()] = path.stat().st_size
                except FileNotFoundError:  # a draft that was renamed meanwhile
                    continue
        return dict(sorted(found.items()))

    def remove(self, path: str) -> None:
        target = self.local / path
        if target.is_dir():
            shutil.rmtree(target, ignore_errors=True)
        else:
            target.unlink(missing_ok=True)

    def sync(self, paths: list[str]) -> None:
        targets = [self.local / path for path in paths]
        for target in [*targets, *{target.parent for target in targets}]:
            _fsync(target)


def _fsync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def open_files(uri: str) -> Files:
    if uri.startswith("hdfs://"):
        from crawlround.store.hdfs_rpc import RpcFiles

        return RpcFiles(uri)
    if uri.startswith("webhdfs://"):
        from crawlround.store.hdfs_web import WebFiles

        return WebFiles(uri)
    if "://" in uri:
        raise UsageError(f"store: {uri} is neither a folder nor on HDFS.")
    return LocalFiles(uri)


def hadoop_user() -> str:
    """Who Hadoop takes this process for, without Kerberos."""
    try:
        return os.environ.get("HADOOP_USER_NAME") or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        raise UsageError("This process's user has no name. Set HADOOP_USER_NAME.") from None
