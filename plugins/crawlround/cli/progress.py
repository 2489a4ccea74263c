"""What a run shows while it works."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crawlround.cli.terminal import counted, tally, tell, tell_in_place, warn
from crawlround.rounds.in_process import Watcher
from crawlround.stages.request import Decision
from crawlround.store.commits import Commit, Kind

LOG_EVERY = 15.0


class Progress(Watcher):
    """One line that is rewritten on a terminal; a line now and then in a log."""

    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty()
        self._warned: set[str] = set()
        self._stage_began = self._logged = time.monotonic()

    def decided(self, decision: Decision) -> None:
        tell(decision.message)

    def stage(self, name: str) -> None:
        self._stage_began = self._logged = time.monotonic()
        if self._is_live:
            tell_in_place(f"  {name} ...")

    def fetched(self, done: int, total: int) -> None:
        now = time.monotonic()
        line = f"  fetch {done:,} of {total:,}, {done / max(now - self._stage_began, 0.5):,.1f} a second"
        if self._is_live:
            tell_in_place(f"  [{'#' * (20 * min(done, total) // max(total, 1)):<20}]{line}")
        elif now - self._logged >= LOG_EVERY:
            self._logged = now
            tell(line)

    def committed(self, commit: Commit) -> None:
        figures = commit.figures
        parts = [tally(figures["outcomes"])] if figures.get("outcomes") else []
        parts += [counted(figures[key], noun) for key, noun in _COUNTS.items() if figures.get(key)]
        if any(figures.get("changes", {}).values()):
            parts.append(f"documents: {tally(figures['changes'])}")
        name = f"Round {commit.rounds}" if commit.kind == Kind.ROUND else commit.kind.capitalize()
        tell(f"{name} is commit {commit.number}: {'; '.join(parts) or 'no document changed'}.")
        for message in figures.get("warnings", ()):
            self.warn(message)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)

    @contextmanager
    def showing_logged_warnings(self) -> Iterator[None]:
        """Left to `logging`, they would be printed raw, and again when the round commits."""
        logger, handler = logging.getLogger("crawlround"), _Forwarder(self.warn)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)


class _Forwarder(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        self._show(record.getMessage())


_COUNTS = {"new_urls": "new URL", "duplicates": "duplicate"}
