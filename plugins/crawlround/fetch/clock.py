"""The time by which a fetch waits. It is the machine's, but does not follow when that is set back."""

import time

_ahead_of_monotonic = float("-inf")


def start() -> None:
    """Takes the machine's time as it is now."""
    global _ahead_of_monotonic
    _ahead_of_monotonic = float("-inf")


def now() -> float:
    """Seconds since 1970."""
    global _ahead_of_monotonic
    wall, steady = time.time(), time.monotonic()
    _ahead_of_monotonic = max(_ahead_of_monotonic, wall - steady)
    return steady + _ahead_of_monotonic
