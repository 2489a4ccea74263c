"""Takes and checks the checksums of files, on the cluster if there is one."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from crawlround.engines.base import Engine
from crawlround.store.checksums import Listed, checksums_of, damaged_caches, faults_of, listed_files, worth_checking
from crawlround.store.commits import Commit, Store, Tables
from crawlround.store.schemas import APPENDED, TABLES
from crawlround.work.bundles import bundles

Item = TypeVar("Item")
Result = TypeVar("Result")

# A round does not read these, so once they are large they are checked only by the work that does.
BULKY = frozenset({"documents", "links", "meanings", "outcomes"})
_TASK_BYTES = 2**30


def add_checksums(engine: Engine, commit: Commit, known: dict[str, str]) -> None:
    """A file keeps the checksum that it was first listed with, so that damage is never taken for the truth."""
    sizes = {path: size for files in commit.tables.values() for path, size in files.items()}
    fresh = ((path, size) for path, size in sizes.items() if path not in known)
    for taken in _spread(engine, partial(checksums_of, engine.files), fresh):
        known = known | taken
    commit.checksums = {path: known[path] for path in sizes}


def find_faults(store: Store, engine: Engine | None, listed: Iterable[Listed]) -> dict[Listed, str]:
    """What is wrong with each of these files that is damaged."""
    results = _spread(engine, partial(faults_of, store.files), ((file, file.size) for file in listed))
    return {file: fault for result in results for file, fault in result.items()}


def require_sound(store: Store, engine: Engine | None, listed: Iterable[Listed], again: bool = False) -> list[Listed]:
    """Raises DamagedStoreError for a damaged file, but returns those of caches, which need only be left out.

    A file of an appended table is read once in a process, unless it is asked for `again`.
    """
    unread = [file for file in listed if again or file.path not in store.found_sound]
    caches = damaged_caches(store.files, find_faults(store, engine, unread))
    store.found_sound.update(file.path for file in unread if file.table in APPENDED and file not in caches)
    return caches


def check_commit(store: Store, engine: Engine | None, commit: Commit, in_use: Tables | None = None) -> list[Listed]:
    """`require_sound` for all that a round builds on. With `in_use`, only for the files that are listed there."""
    # Without checksums, whatever passes now is about to be given one, so all is read.
    listed = worth_checking(commit, TABLES.keys() - BULKY) if commit.checksums else listed_files(commit)
    return require_sound(store, engine, (f for f in listed if in_use is None or f.path in in_use.get(f.table, ())))


def _spread(
    engine: Engine | None, function: Callable[[list[Item]], Result], sized: Iterable[tuple[Item, int]]
) -> list[Result]:
    tasks = bundles(sized, _TASK_BYTES)
    return engine.map(function, tasks) if engine and len(tasks) > 1 else list(map(function, tasks))
