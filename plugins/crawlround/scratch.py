"""Temporary folders that a later run removes, should their process be killed."""

import fcntl
import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

_PREFIX, _LOCK = "crawlround-", ".in-use"


class ScratchFolder(tempfile.TemporaryDirectory[str]):
    """Holds a lock on a file inside it, which the system lets go however the process ends."""

    def __init__(self, purpose: str, inside: str | Path | None = None) -> None:
        super().__init__(prefix=f"{_PREFIX}{purpose}-", dir=inside)
        descriptor, path = tempfile.mkstemp(dir=self.name)
        self._unlock = weakref.finalize(self, os.close, descriptor)
        with suppress(OSError):  # on a file system without locks, the folder is never taken for abandoned
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            Path(path).rename(Path(self.name, _LOCK))  # only now, so that it is never seen unlocked

    def cleanup(self) -> None:
        super().cleanup()
        self._unlock()


def remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with (folder / _LOCK).open("r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
