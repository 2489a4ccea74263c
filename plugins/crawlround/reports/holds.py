"""What is on hold, and why, in the words that every report uses."""

from crawlround.causes import Cause
from crawlround.reports.status import iso_time
from crawlround.store.commits import Commit

_NAMED = 5


def describe_holds(commit: Commit) -> list[str]:
    """A sentence for each of the largest holds, then what to do about them. Empty if nothing is held."""
    named = commit.holds[:_NAMED]
    lines = [
        f"The removal of {_pages(hold['pages'])} of {hold['host']} is held until {iso_time(hold['ends_at'])}: "
        f"{hold['reason']}, as at {hold['example']}"
        for hold in named
    ]
    if others := commit.held - sum(hold["pages"] for hold in named):
        lines.append(f"The removal of {_pages(others)} more is held too.")
    if lines:
        lines.append(f"Held pages stay in the corpus. {way_out({hold['cause'] for hold in commit.holds})}")
    return lines


def way_out(causes: set[str]) -> str:
    """How holds with these causes end."""
    ends = ["Undo the edit to keep them"] * (Cause.OUT_OF_SCOPE in causes)
    ends += ["They are asked for again within an hour"] * bool(causes - {Cause.OUT_OF_SCOPE})
    return f"{'. '.join(ends)}; `crawlround confirm` removes them now."


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"
