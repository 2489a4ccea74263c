"""Where an index lies. Tantivy needs a local folder, so a remote store keeps a copy, which all machines start from."""

import fcntl
import io
import os
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crawlround.cache import cache_folder
from crawlround.errors import CrawlError
from crawlround.ids import row_id
from crawlround.store.fs.base import Files
from crawlround.store.fs.local import LocalFiles

FOLDER = "search"
WORDS, VECTORS = f"{FOLDER}/words", f"{FOLDER}/vectors"
_HEAD = f"{WORDS}/head.zip"  # all files that can change, so that they change together
_IS_SEGMENT = re.compile(r"[0-9a-f]{32}\.[a-z]+").fullmatch  # such a file never changes


def cache_of(store: Files) -> LocalFiles:
    return LocalFiles(str(cache_folder() / "indexes" / row_id(store.root)))


def working_folder(store: Files) -> Path:
    """In the store if that is local and may be written, and else in this user's cache."""
    if store.local:
        folder = store.local / WORDS
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if all(os.access(path, os.R_OK | os.W_OK) for path in (folder, *folder.glob("*.json"))):
                return folder
    folder = cache_of(store).local / WORDS
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def empty(folder: Path) -> None:
    for path in folder.iterdir():
        path.unlink(missing_ok=True)


def download(store: Files, folder: Path) -> None:
    """Fills an empty folder from the store's copy. It stays empty if that is missing, damaged or being replaced."""
    try:
        with zipfile.ZipFile(io.BytesIO(store.read(_HEAD))) as head:
            for name in filter(_IS_SEGMENT, store.names(WORDS)):
                with store.open(f"{WORDS}/{name}") as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target, 2**23)
            head.extractall(folder)
    except (OSError, CrawlError, zipfile.BadZipFile):
        empty(folder)


def upload(store: Files, folder: Path) -> None:
    """Sends the segments that the store lacks. A reader who may not write there goes without."""
    names = {path.name for path in folder.iterdir() if path.suffix != ".lock"}
    segments = set(filter(_IS_SEGMENT, names))
    with suppress(OSError, CrawlError):
        there = set(filter(_IS_SEGMENT, store.names(WORDS)))
        for name in segments - there:
            with (folder / name).open("rb") as source, store.writing(f"{WORDS}/{name}") as target:
                shutil.copyfileobj(source, target, 2**23)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as head:
            for name in names - segments:
                head.write(folder / name, name)
        store.write(_HEAD, packed.getvalue())
        for name in there - segments:
            store.remove(f"{WORDS}/{name}")
