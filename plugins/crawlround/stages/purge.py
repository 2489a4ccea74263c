"""Removes a host's pages from the store. Each step can be repeated, so a second purge finishes an interrupted one."""

import time
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlround.config.model import Settings
from crawlround.ids import text_id
from crawlround.stages.attempts import removed_on_failure
from crawlround.stages.commit import commit_work
from crawlround.stages.overview import load_overview, save_overview
from crawlround.stages.purge_warcs import purge_warcs
from crawlround.stages.rewriting import bundles, copy_rows
from crawlround.stages.runner import held_stages
from crawlround.stages.tables import SCHEMAS
from crawlround.stages.work import Places, Plan, Step
from crawlround.store import blocks
from crawlround.store.cleanup import clean_up, remove_uncommitted
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import Written, read_batches, read_table
from crawlround.store.verify import PURGING

# The column by which a table's rows belong to a host.
_OWNER = dict.fromkeys(("documents", "pages", "links", "layouts", "outcomes"), "host")
_OWNER |= {"edges": "source", "dns": "name", "robots": "name"}

_UNPURGED = """
    SELECT count(*) AS n FROM state WHERE host = {host}
        AND (status NOT IN ('blocked', 'skipped', 'source') OR visited_at IS NOT NULL OR version IS NOT NULL)"""
_REMOVED = """
    SELECT {commit} AS commit, s.hash, u.url, 'removed' AS op, 'purged by the operator' AS reason,
        s.digest AS old_digest, NULL AS new_digest
    FROM state s JOIN urls u ON s.seq = u.seq WHERE s.host = {host} AND s.kept"""
# Its sitemaps and feeds stay known, as its URLs do, and are read afresh if the block is lifted.
_SOURCES = """
    SELECT * FROM sources WHERE host <> {host}
    UNION ALL
    SELECT hash, url, host, kind, depth, nesting, NULL, NULL, NULL, NULL, NULL FROM sources WHERE host = {host}"""


@dataclass
class _Job:
    places: Places
    host: str
    seqs: list[str]  # the files that list its URLs


def purge(settings: Settings, host: str) -> Commit | None:
    """Returns the commit that removed the host's rows, or None if the tables held none."""
    store = Store(settings.store)
    store.latest()  # refuses a newer format
    if host not in blocks.blocked_hosts(store.files):
        blocks.block(store.files, host)
    with held_stages(settings) as stages:
        notice = f"{PURGING}/{quote(host, safe='')}"
        store.files.write(notice, b"")
        stages.finish_interrupted_round()
        step = stages.step(store.latest().number + 1)
        commit = _purge_tables(step, host) if step.base.number else None
        step.require_claim()
        step.work.discard()
        remove_uncommitted(store)
        clean_up(store, settings.retention.model_copy(update={"snapshots": 1, "grace": -np.inf}))
        latest = store.latest()
        if latest.number and (load_overview(store.files) or {}).get("commit") != latest.number:
            save_overview(stages.engine, latest)  # an earlier one quotes the host's titles
        purge_warcs(store.files, stages.engine, host)
        store.files.remove(notice)
    return commit


def _purge_tables(step: Step, host: str) -> Commit | None:
    base, now, host_id = step.base, time.time(), text_id(host)
    # Without "blocks", the next run applies them again, even if this one has been lifted by then.
    applied = {name: value for name, value in base.applied.items() if name != "blocks"}
    step.plan = Plan("purge", base.rounds, now, base.next_seq, applied)
    with removed_on_failure(step.places):
        seqs = step.write("outside", "SELECT seq FROM state WHERE host = {host}", host=host_id)
        held_rows = _drop_rows(step, _Job(step.places, host, list(seqs)))
        if not held_rows and not step.rows(_UNPURGED, host=host_id)[0]["n"]:
            return None
        step.write("new_changes", _REMOVED, host=host_id)
        step.write("next_state", "after_purge", host=host_id, now=now)
        step.write("next_sources", _SOURCES, host=host_id)
    step.figures["purged"] = host
    return commit_work(step)


def _drop_rows(step: Step, job: _Job) -> bool:
    sized = [((table, path), size) for table in _OWNER for path, size in step.tables.get(table, {}).items()]
    results = step.engine.map(partial(_drop_from_files, job), list(enumerate(bundles(sized))))
    for result in results:
        for table, old, new in result:
            step.put(table, {path: size for path, size in step.tables[table].items() if path != old} | new)
    return any(results)


def _drop_from_files(job: _Job, task: tuple[int, list[tuple[str, str]]]) -> list[tuple[str, str, Written]]:
    """Returns the table, the path and the replacement of each file that had rows of the host."""
    number, listed = task
    files, replaced = job.places.files, []
    seqs = read_table(files, job.seqs, SCHEMAS["outside"])["seq"].to_numpy()
    own = {"host": np.array([text_id(job.host)]), "name": np.array([job.host], object), "source": seqs}
    for index, (table, path) in enumerate(listed):
        keep = partial(_is_anothers, _OWNER[table], own[_OWNER[table]])
        if not all(keep(batch, 0).all() for batch in read_batches(files, [path], [_OWNER[table]], 1 << 17)):
            target = job.places.path(f"next_{table}", f"{number}-{index}")
            replaced.append((table, path, copy_rows(files, table, [path], target, keep)))
    return replaced


def _is_anothers(column: str, own: np.ndarray, batch: pa.RecordBatch, start: int) -> NDArray[np.bool_]:
    return ~np.isin(batch[column].to_numpy(zero_copy_only=False), own)
