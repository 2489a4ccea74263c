"""The few file operations that a store needs. Paths are relative to its root and use "/"."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO


class Files(ABC):
    """Picklable, so that tasks can carry one. Writes make their folders, and appear whole or not at all."""

    root: str
    local: Path | None = None  # the root, where it is a folder of this machine
    in_bucket = False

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
