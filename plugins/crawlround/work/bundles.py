"""Shares files out among tasks by their sizes."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

_TASK_BYTES = 32 * 2**20  # below this, another worker's start costs more than it saves


def bundles(sized: Iterable[tuple[Item, int]], enough: int = _TASK_BYTES) -> list[list[Item]]:
    """Runs of items, each ended as soon as its sizes add up to `enough`."""
    runs: list[list[Item]] = []
    total = enough
    for item, size in sized:
        if total >= enough:
            runs.append([])
            total = 0
        runs[-1].append(item)
        total += size
    return runs
