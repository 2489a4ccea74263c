"""Makes a step's tables the store's next commit."""

import json
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import pyarrow as pa

from crawlround.stages.overview import save_overview
from crawlround.stages.work import Step
from crawlround.store.commits import Commit
from crawlround.store.parquet import TableWriter, read_batches, read_rows, write_rows
from crawlround.store.schemas import CHANGES, HISTORY, TABLES
from crawlround.store.views import views_sql


def commit_work(step: Step, began: float | None = None) -> Commit:
    plan, number = step.plan, step.work.commit
    figures = _figures(step)
    step.fold_in()
    commit = Commit(number, plan.kind, rounds=plan.round, next_seq=plan.next_seq, applied=plan.applied, figures=figures)
    _summarise(step, commit)
    if began is not None:
        figures["seconds"]["merge"] = round(time.monotonic() - began, 3)
    commit.committed_at = time.time()
    entry = {
        "commit": number,
        "kind": plan.kind,
        "round": plan.round if plan.kind == "round" else None,
        "logical_date": plan.logical_date,
        "run": plan.run,
        "started_at": plan.started_at,
        "committed_at": commit.committed_at,
        "figures": json.dumps(figures | {"urls": commit.urls, "documents": commit.documents}),
    }
    step.put("new_history", write_rows(step.files, step.places.path("new_history", 0), HISTORY, [entry]))
    step.fold_in()
    commit.tables = {name: dict(sorted(step.tables[name].items())) for name in TABLES if step.tables.get(name)}
    step.files.sync(
        [path for name in commit.tables for path in commit.paths(name) if path not in step.base.tables.get(name, ())]
    )
    step.require_claim()
    step.store.publish(commit)
    save_overview(step.engine, commit)
    with suppress(OSError):  # the commit stands, and the next one writes these again
        step.work.discard()
        step.files.write("views.sql", views_sql(step.files, commit).encode())
    return commit


def _figures(step: Step) -> dict[str, Any]:
    plan = step.plan
    figures: dict[str, Any] = {"logical_date": plan.logical_date, "run": plan.run, "listed": plan.listed}
    figures |= {"round": plan.round} if plan.kind == "round" else {"replayed": plan.replayed} if plan.replayed else {}
    for marker in step.markers.values():
        figures |= marker.figures
    figures |= step.figures
    changes = figures.pop("changes_files", []) + step.paths("new_changes")
    figures["changes"] = dict(sorted(Counter(row["op"] for row in read_rows(step.files, changes, ["op"])).items()))
    figures["changes_path"] = _keep_changes(step, changes)
    figures["seconds"] = {stage: marker.seconds for stage, marker in step.markers.items()}
    figures["warnings"] = [text for marker in step.markers.values() for text in marker.warnings] + step.warnings
    return figures


def _keep_changes(step: Step, paths: list[str]) -> str | None:
    """Copies the commit's changes to a file whose name compaction does not change."""
    if not paths:
        return None
    path = f"changes/{step.work.commit:08d}-{step.places.attempt}.parquet"
    with TableWriter(step.files, path, CHANGES) as writer:
        for batch in read_batches(step.files, paths, size=1 << 17):
            writer.add_table(pa.Table.from_batches([batch]))
    return step.files.uri(path)


def _summarise(step: Step, commit: Commit) -> None:
    rows = step.rows("summary")
    statuses = [row for row in rows if row["topic"] == "status"]
    commit.urls = {row["label"]: row["n"] for row in sorted(statuses, key=lambda row: row["label"])}
    commit.urls.pop("source", None)
    commit.documents = int(sum(row["kept"] or 0 for row in statuses))
    commit.next_due = min((row["due"] for row in rows if row["due"] is not None), default=None)
