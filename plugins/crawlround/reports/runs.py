"""Groups commits into runs: one command, or one DAG run with the rounds that `continue_for` added to it."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from crawlround.store.commits import Commit
from crawlround.store.fs.base import Files

HistoryRow = dict[str, Any]

_LATER_ROUND = re.compile(r"(__round_\d+(_again_\d+)?)?(\+\d+)?$")


@dataclass
class Run:
    name: str
    first_commit: int
    last_commit: int
    ended_at: float
    changes: dict[str, int] = field(default_factory=dict)  # by op


def read_history(files: Files, commit: Commit) -> list[HistoryRow]:
    """Oldest first."""
    from crawlround.store.parquet import read_rows  # `status` starts faster without it

    return sorted(read_rows(files, commit.paths("history")), key=lambda row: row["commit"])


def changes_in(row: HistoryRow) -> dict[str, int]:
    return json.loads(row["figures"]).get("changes", {})


def add_commit(runs: list[Run], row: HistoryRow) -> None:
    """Extends the last run, or starts one. Upkeep that changes no page belongs to none."""
    changes = changes_in(row)
    if not changes and row["kind"] not in ("round", "replay", "reread"):
        return
    name = _LATER_ROUND.sub("", row["run"]) if row["run"] else f"command {row['epoch'] or -row['commit']}"
    if not runs or runs[-1].name != name:
        runs.append(Run(name, row["commit"], row["commit"], row["committed_at"]))
    run = runs[-1]
    run.last_commit, run.ended_at = row["commit"], row["committed_at"]
    run.changes = dict(Counter(run.changes) + Counter(changes))


def all_runs(files: Files, commit: Commit) -> list[Run]:
    """Oldest first."""
    runs: list[Run] = []
    for row in read_history(files, commit):
        add_commit(runs, row)
    return runs
