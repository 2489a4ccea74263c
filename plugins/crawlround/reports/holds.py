"""What is on hold, and why, in the words that every report uses."""

import shlex
from typing import Any

from crawlround.causes import Cause
from crawlround.reports.status import iso_time
from crawlround.store.commits import Commit

_NAMED = 5


def describe_holds(commit: Commit, file: str | None = None) -> list[str]:
    """A sentence for each of the largest holds, then what to do about them. Empty if nothing is held."""
    named = commit.holds[:_NAMED]
    lines = [
        f"The removal of {_pages(hold['pages'])} of {hold['host']} is held {_how_long(hold)}: "
        f"{hold['reason']}, as at {hold['example']}"
        for hold in named
    ]
    if others := commit.held - sum(hold["pages"] for hold in named):
        lines.append(f"The removal of {_pages(others)} more is held too.")
    if lines:
        lines.append(f"Held pages stay in the corpus. {way_out({hold['cause'] for hold in commit.holds}, file)}")
    return lines


def way_out(causes: set[str], file: str | None = None) -> str:
    """How holds with these causes end. `file` is the crawl file."""
    crawl = shlex.quote(file) if file else "CRAWL"
    ends = ["Undo the edit to keep them."] if Cause.OUT_OF_SCOPE in causes else []
    if causes - {Cause.OUT_OF_SCOPE}:
        ends.append(f"If the site is back, `crawlround run {crawl}` or a manual DAG run checks them at once.")
    return " ".join([*ends, f"If the change is real, `crawlround confirm {crawl}` applies it now."])


def _how_long(hold: dict[str, Any]) -> str:
    return "while the error lasts" if hold["ends_at"] is None else f"until {iso_time(hold['ends_at'])}"


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"
