"""A crawl in one small file, so that hundreds of crawls can be listed at once. Each commit replaces it."""

import json
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from crawlround.config.values import DAY, HOUR
from crawlround.reports.runs import HistoryRow, Run, add_commit, changes_in, read_history
from crawlround.store.commits import Commit, Store, commit_path
from crawlround.store.fs.base import Files

PATH = "summary.json"

log = logging.getLogger(__name__)


@dataclass
class Summary:
    commit: int = 0
    documents: int = 0
    held: int = 0
    failing_hosts: int | None = None  # None if they were not counted
    last_run: Run | None = None
    last_change: int = 0  # the newest commit that changed a page
    hourly_changes: dict[str, dict[str, int]] = field(default_factory=dict)  # by the hour's start, for the last day

    def changes_since(self, moment: float) -> dict[str, int]:
        """From the start of that hour, and at most a day before the commit."""
        hours = (Counter(changes) for hour, changes in self.hourly_changes.items() if int(hour) + HOUR > moment)
        return dict(sum(hours, Counter[str]()))

    def add(self, row: HistoryRow) -> None:
        runs = [self.last_run] if self.last_run else []
        add_commit(runs, row)
        self.last_run = runs[-1] if runs else None
        if changes := changes_in(row):
            now = int(row["committed_at"] // HOUR * HOUR)
            hours = {hour: counts for hour, counts in self.hourly_changes.items() if int(hour) >= now - DAY}
            self.hourly_changes = hours | {str(now): dict(Counter(hours.get(str(now))) + Counter(changes))}
            self.last_change = row["commit"]


def save_summary(files: Files, commit: Commit, row: HistoryRow, failing_hosts: int | None) -> None:
    """`row` is the commit's own in `history`. The commit stands whatever happens here."""
    try:
        summary = _load(files)
        is_next = summary and summary.commit == commit.number - 1
        summary = _advanced(summary if summary and is_next else Summary(), commit, [row] if is_next else None, files)
        summary.failing_hosts = failing_hosts
        files.write(PATH, json.dumps(asdict(summary)).encode())
    except (OSError, ValueError) as error:
        log.warning("Commit %d stands, but %s was not written: %r", commit.number, PATH, error)


def read_summary(store: Store) -> Summary:
    """Reads the history only if the file is missing, or is not of the newest commit."""
    files, summary = store.files, _load(store.files)
    if summary and files.exists(commit_path(summary.commit)) and not files.exists(commit_path(summary.commit + 1)):
        return summary
    return _advanced(Summary(), store.latest(), None, files)


def _advanced(summary: Summary, commit: Commit, rows: list[HistoryRow] | None, files: Files) -> Summary:
    for row in rows or (read_history(files, commit) if commit.number else ()):
        summary.add(row)
    summary.commit, summary.documents, summary.held = commit.number, commit.documents, commit.held
    return summary


def _load(files: Files) -> Summary | None:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        fields = json.loads(files.read(PATH))
        return Summary(**fields | {"last_run": fields["last_run"] and Run(**fields["last_run"])})
    return None
