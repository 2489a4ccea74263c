"""A store in a folder."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawlround.store.fs.base import Files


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
