"""Makes a step's tables the store's next commit."""

import json
import time
import uuid
from collections import Counter
from contextlib import suppress
from typing import Any

from crawlround.causes import Cause, Reason
from crawlround.state.holds import look_up_held
from crawlround.state.queue import keep_queue_short
from crawlround.store.commits import Commit, Kind
from crawlround.store.parquet import copy_files, read_rows
from crawlround.store.schemas import CHANGES, TABLES
from crawlround.store.views import views_sql
from crawlround.work.context import StageContext
from crawlround.work.integrity import describe_files
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
_HOLDS_LISTED = 20
_OF_A_RANKING = ("rank_drift", "rank_floor")
_REMOVED_BY = {
    Kind.ROLLBACK: Reason(Cause.ROLLED_BACK, "rolled back by the operator"),
    Kind.REPAIR: Reason(Cause.LOST, "lost from a damaged store"),
}


def commit_work(context: StageContext, began: float | None = None) -> Commit:
    plan, number = context.plan, context.commit
    kind = plan.restores or plan.kind
    if plan.restores:
        _write_feed_difference(context, *_REMOVED_BY[plan.restores])
    figures = _figures(context)
    context.fold_in()
    keep_queue_short(context)
    commit = Commit(number, kind, rounds=plan.round, next_seq=plan.next_seq, applied=plan.applied, figures=figures)
    commit.ranking = context.base.ranking | {name: figures[name] for name in _OF_A_RANKING if name in figures}
    _summarise(context, commit)
    if began is not None:
        figures["seconds"]["merge"] = round(time.monotonic() - began, 3)
    commit.committed_at = time.time()
    entry = {
        "commit": number,
        "kind": kind,
        "round": plan.round if plan.kind == Kind.ROUND else None,
        "logical_date": plan.logical_date,
        "run": plan.run,
        "epoch": context.epoch,
        "started_at": plan.started_at,
        "committed_at": commit.committed_at,
        "figures": json.dumps(figures | {"urls": commit.urls, "documents": commit.documents}),
    }
    context.add_rows("new_history", [entry])
    context.fold_in()
    commit.tables = {name: dict(sorted(context.tables[name].items())) for name in TABLES if context.tables.get(name)}
    context.files.sync(
        [path for name in commit.tables for path in commit.paths(name) if path not in context.base.tables.get(name, ())]
    )
    describe_files(context.engine, commit, context.listed_before)
    commit.store_id = context.store.id(context.base) or str(uuid.uuid4())
    context.require_claim()
    context.store.publish(commit)
    context.on_commit(commit, entry)
    with suppress(OSError):  # the commit stands, and the next one writes these again
        context.work.discard()
        context.files.write("views.sql", views_sql(context.files, commit).encode())
    return commit


def _write_feed_difference(context: StageContext, cause: Cause, reason: str) -> None:
    context.put("new_changes", {})  # they compare with a state that the feed's readers never saw
    context.fold_in()
    context.write("new_changes", _SQL["feed_difference"], cause=f"'{cause}'", reason=f"'{reason}'")


def _figures(context: StageContext) -> dict[str, Any]:
    plan = context.plan
    figures: dict[str, Any] = {"logical_date": plan.logical_date, "run": plan.run, "listed": plan.listed}
    figures |= (
        {"round": plan.round} if plan.kind == Kind.ROUND else {"replayed": plan.replayed} if plan.replayed else {}
    )
    figures |= {"archive": True} if plan.archive_date is not None else {}
    for marker in context.markers.values():
        figures |= marker.figures
    figures |= context.figures
    changes = figures.pop("changes_files", []) + context.paths("new_changes")
    figures["changes"] = dict(sorted(Counter(row["op"] for row in read_rows(context.files, changes, ["op"])).items()))
    figures["changes_path"] = _keep_changes(context, changes)
    figures["seconds"] = {stage: marker.seconds for stage, marker in context.markers.items()}
    figures["warnings"] = [text for marker in context.markers.values() for text in marker.warnings] + context.warnings
    return figures


def _keep_changes(context: StageContext, paths: list[str]) -> str | None:
    """Copies the commit's changes to a file whose name compaction does not change."""
    if not paths:
        return None
    path = f"changes/{context.commit:08d}-{context.attempt.token}.parquet"
    copy_files(context.files, paths, path, CHANGES)
    return context.files.uri(path)


def _summarise(context: StageContext, commit: Commit) -> None:
    rows = context.rows(_SQL["summary"], waiting="queue" if context.paths("queue") else "state")
    statuses = sorted((row for row in rows if row["topic"] == "status"), key=lambda row: row["label"])
    commit.urls = {row["label"]: int(row["n"]) for row in statuses}
    commit.urls.pop("source", None)
    commit.figures["kept"] = {row["label"]: int(row["kept"]) for row in statuses if row["kept"]}
    commit.documents = int(sum(row["kept"] or 0 for row in statuses))
    commit.held, commit.to_reread = (int(sum(row[name] for row in statuses)) for name in ("held", "to_reread"))
    if commit.held:
        look_up_held(context)
        context.look_up("known_urls", "urls", context.keys_of("held_state"))
        commit.holds = context.rows(_SQL["holds"], hold=context.settings.safety.hold, most=_HOLDS_LISTED)
        commit.figures["held"] = commit.held
    commit.next_due = min((row["due"] for row in rows if row["due"] is not None), default=None)
