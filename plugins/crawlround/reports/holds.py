"""What is on hold, and why, in the words that every report uses."""

import shlex
from typing import Any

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
        by_edit = {bool(hold.get("is_by_edit")) for hold in commit.holds}
        lines.append(f"Held pages stay in the corpus as they were. {way_out(by_edit, file)}")
    return lines


def way_out(by_edit: set[bool], file: str | None = None) -> str:
    """How holds end, by whether an edit of the crawl `file` began them."""
    crawl = shlex.quote(file) if file else "CRAWL"
    ends = ["Undo the edit to keep them."] if True in by_edit else []
    if False in by_edit:
        ends.append(f"If the site is back, `crawlround run {crawl}` or a manual DAG run checks them at once.")
    return " ".join([*ends, f"If the change is real, `crawlround confirm {crawl}` applies it now."])


def _how_long(hold: dict[str, Any]) -> str:
    return "while the error lasts" if hold["ends_at"] is None else f"until {iso_time(hold['ends_at'])}"


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"
