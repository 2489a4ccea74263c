"""The cores and memory that this process may use. In a container, those are its limits, not the node's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CONTROL_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    """At least one."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([allowed, *(math.ceil(quota / period) for quota, period in limits)])


def megabytes() -> int:
    """Of memory."""
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([installed, *(size for (size,) in limits)]) >> 20


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for each group around this process that sets a limit. Version 2 has no controller."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    texts = [(_CONTROL_GROUPS / controller / group / name).read_text() for name in names]
                    if (numbers := [int(word) for word in " ".join(texts).split()]) and numbers[0] > 0:
                        yield numbers
