"""Blocks a host, and removes its pages. Each step can be repeated, so a second purge finishes an interrupted one."""

import time
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlround.config.model import Settings
from crawlround.housekeeping.cleanup import clean_up, remove_uncommitted
from crawlround.housekeeping.rewriting import copy_rows
from crawlround.ids import text_id
from crawlround.reports.overview import load_overview, save_overview
from crawlround.reports.retrieval.vectors import forget_host
from crawlround.rounds.in_process import locked_stages
from crawlround.state.commit import commit_work
from crawlround.state.queue import drop_queue
from crawlround.state.writer import apply_events
from crawlround.store import blocklist
from crawlround.store.commits import Commit, Kind, Store, Tables
from crawlround.store.parquet import Written, read_batches, read_table
from crawlround.store.schemas import SORTED, TABLES
from crawlround.store.sorted_files import write_sorted
from crawlround.store.tallies import summed
from crawlround.upkeep.purge_warcs import purge_warcs
from crawlround.work.attempts import AttemptPaths, removed_on_failure
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan
from crawlround.work.tables import SCHEMAS

# The column by which a table's rows belong to a host.
_OWNER = dict.fromkeys(("documents", "pages", "links", "layouts", "outcomes", "not_found"), "host")
_OWNER |= {"meanings": "host", "url_vectors": "host", "edges": "source", "dns": "name", "robots": "name"}

_EVENTS = """
    SELECT s.*, s.host <> {host} AND o.hash IS NOT NULL AS on_{Event.ORPHANED}, s.host = {host} AS on_{Event.PURGED},
        s.host = {host} AS on_{Event.BLOCKLISTED}
    FROM state s LEFT JOIN (SELECT hash FROM state WHERE host = {host}) o ON s.duplicate_of = o.hash"""
_UNPURGED = """
    SELECT count(*) AS n FROM state WHERE host = {host}
        AND (status NOT IN ('blocked', 'skipped', 'source') OR visited_at IS NOT NULL OR version IS NOT NULL)"""
_REMOVED = """
    SELECT {commit} AS commit, s.hash, u.url, 'removed' AS op, {Cause.PURGED} AS cause,
        'purged by the operator' AS reason, s.digest AS old_digest, NULL AS new_digest
    FROM state s JOIN urls u ON s.seq = u.seq WHERE s.host = {host} AND s.kept"""
# Its sitemaps and feeds stay known, as its URLs do, and are read afresh if the block is lifted.
_SOURCES = """
    SELECT {sources_except: due, etag, last_modified, visited_at, cause, reason}, {forgotten},
        CASE WHEN host <> {host} THEN cause ELSE {Cause.WAITING} END AS cause
    FROM sources"""
_FORGOTTEN = ("due", "etag", "last_modified", "visited_at", "reason")


@dataclass
class _Job:
    attempt: AttemptPaths
    host: str
    seqs: list[str]  # the files that list its URLs


def purge(settings: Settings, host: str) -> Commit | None:
    """Returns the commit that removed the host's rows, or None if the tables held none."""
    store = Store.of(settings)
    store.latest()  # refuses a newer format
    if host not in blocklist.blocked_hosts(store.files):
        blocklist.block(store.files, host)
    with locked_stages(settings) as stages:
        notice = f"{blocklist.PURGING}/{quote(host, safe='')}"
        store.files.write(notice, b"")
        stages.finish_interrupted_round()
        commit = _purge_host(stages.context(store.latest().number + 1), host)
        store.files.remove(notice)
    return commit


def _purge_host(context: StageContext, host: str) -> Commit | None:
    """Returns the commit that removed the host's rows, or None if the tables held none."""
    store = context.store
    commit = _purge_tables(context, host) if context.base.number else None
    context.require_claim()
    context.work.discard()
    remove_uncommitted(store)
    forget_host(store.files, host)
    nothing_kept = {"snapshots": 1, "grace": -np.inf, "rollback": -np.inf}
    clean_up(store, context.settings.retention.model_copy(update=nothing_kept), thorough=True)
    latest = store.latest()
    if latest.number and (load_overview(store.files) or {}).get("commit") != latest.number:
        save_overview(context.engine, latest)  # an earlier one quotes the host's titles
    purge_warcs(store.files, context.engine, host)
    return commit


def _purge_tables(context: StageContext, host: str) -> Commit | None:
    base, now, host_id = context.base, time.time(), text_id(host)
    # Without "blocks", the next run applies them again, even if this one has been lifted by then.
    applied = {name: value for name, value in base.applied.items() if name != "blocks"}
    context.plan = Plan(Kind.PURGE, base.rounds, now, base.next_seq, applied)
    with removed_on_failure(context.attempt):
        seqs = context.write("purged_urls", "SELECT seq FROM state WHERE host = {host}", host=host_id)
        job = _Job(context.attempt, host, list(seqs))
        had_rows = _drop_rows(context, job, {table: context.tables.get(table, {}) for table in _OWNER})
        if not had_rows and not context.rows(_UNPURGED, host=host_id)[0]["n"]:
            return None
        context.write("new_changes", _REMOVED, host=host_id)
        drop_queue(context)
        # Each of its URLs gets a new row, so that all earlier ones can go.
        apply_events(context, _EVENTS, forced=f"host = {host_id}", host=host_id, now=now)
        _drop_rows(context, job, {"state": base.tables.get("state", {})})
        context.write("next_tallies", summed("SELECT * FROM tallies"))
        forgotten = ", ".join(f"CASE WHEN host <> {host_id} THEN {name} END AS {name}" for name in _FORGOTTEN)
        context.write("next_sources", _SOURCES, host=host_id, forgotten=forgotten)
    context.figures["purged"] = host
    return commit_work(context)


def _drop_rows(context: StageContext, job: _Job, tables: Tables) -> bool:
    sized = [((table, path), size) for table, files in tables.items() for path, size in files.items()]
    context.require_sound((path for (_, path), _ in sized), again=True)
    results = context.engine.map(partial(_drop_from_files, job), list(enumerate(bundles(sized))))
    for result in results:
        for table, old, new in result:
            context.put(table, {path: size for path, size in context.tables[table].items() if path != old} | new)
    return any(results)


def _drop_from_files(job: _Job, task: tuple[int, list[tuple[str, str]]]) -> list[tuple[str, str, Written]]:
    """Returns the table, the path and the replacement of each file that had rows of the host."""
    number, listed = task
    files, replaced = job.attempt.files, []
    seqs = read_table(files, job.seqs, SCHEMAS["purged_urls"])["seq"].to_numpy()
    own = {"host": np.array([text_id(job.host)]), "name": np.array([job.host], object), "source": seqs}
    for index, (table, path) in enumerate(listed):
        column = _OWNER.get(table, "host")
        keep = partial(_is_anothers, column, own[column])
        if all(keep(batch, 0).all() for batch in read_batches(files, [path], [column], 1 << 17)):
            continue
        stem = f"{job.attempt.folder(f'next_{table}')}/{number}-{index}"
        if table in SORTED:
            rows = read_table(files, [path], TABLES[table])
            written = write_sorted(files, table, rows.filter(keep(rows, 0)), f"{stem}-{{}}.parquet".format)
        else:
            written = copy_rows(files, table, [path], f"{stem}.parquet", keep)
        replaced.append((table, path, written))
    return replaced


def _is_anothers(column: str, own: np.ndarray, batch: pa.RecordBatch, start: int) -> NDArray[np.bool_]:
    return ~np.isin(batch[column].to_numpy(zero_copy_only=False), own)
