"""Takes and checks the checksums of files, on the cluster if there is one."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from crawlround.errors import DamagedStoreError
from crawlround.store.checksums import Listed, checksums_of, fault_of
from crawlround.store.commits import Commit
from crawlround.store.fs.base import Files
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASK_BYTES = 2**30


def add_checksums(context: StageContext, commit: Commit) -> None:
    """A file keeps the checksum that it was first listed with, so that damage is never taken for the truth."""
    known = context.checksums
    sizes = {path: size for files in commit.tables.values() for path, size in files.items()}
    fresh = ((path, size) for path, size in sizes.items() if path not in known)
    for taken in _spread(context, partial(checksums_of, context.files), fresh):
        known = known | taken
    commit.checksums = {path: known[path] for path in sizes}


def find_faults(context: StageContext, listed: Iterable[Listed]) -> dict[Listed, str]:
    """What is wrong with each of these files that is damaged."""
    results = _spread(context, partial(_faults, context.files), ((file, file.size) for file in listed))
    return {file: fault for result in results for file, fault in result.items()}


def require_sound(context: StageContext, listed: Iterable[Listed]) -> None:
    """Raises DamagedStoreError unless every one of these files is as it was written."""
    for file, fault in find_faults(context, listed).items():
        raise DamagedStoreError(context.files.root, f"{file.path} {fault}")


def _faults(files: Files, listed: list[Listed]) -> dict[Listed, str]:
    return {file: fault for file in listed if (fault := fault_of(files, file))}


def _spread(
    context: StageContext, function: Callable[[list[Item]], Result], sized: Iterable[tuple[Item, int]]
) -> list[Result]:
    tasks = bundles(sized, _TASK_BYTES)
    return context.engine.map(function, tasks) if len(tasks) > 1 else list(map(function, tasks))
