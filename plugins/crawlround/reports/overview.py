"""The dashboard's summary of the newest commit: one JSON file, whose size does not grow with the crawl."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawlround.engines.base import Engine
from crawlround.ids import text_id
from crawlround.reports.overview_tally import ANSWERED, FAILING, STATUSES, Tally
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Commit
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_table
from crawlround.store.schemas import HOSTS

PATH = "overview.json"
LAYOUT = 2  # of the file. It is no part of the store's format: one of another layout is ignored, and then replaced.
HOSTS_SHOWN = 30  # of those in trouble, and as many of the largest
GROUPS, COPIES = 15, 3
REASONS = 10  # for each status
_LONGEST_TEXT = 300

log = logging.getLogger(__name__)


def save_overview(engine: Engine, commit: Commit) -> dict[str, Any] | None:
    """For a commit that has been published. Never raises: nothing but the dashboard needs the file."""
    files = engine.files
    try:
        if commit.kind == "purge":  # at once, so that not even a kill leaves the host's URLs behind
            files.remove(PATH)
        # On one machine, a Spark task would cost more than the work does.
        overview = engine.map(partial(summarise, files), [commit])[0] if engine.clustered else summarise(files, commit)
        files.write(PATH, json.dumps(overview).encode())
        return overview
    except Exception as error:
        log.warning("Commit %d stands, but the dashboard's summary of it was not written: %r", commit.number, error)
        with suppress(Exception):
            files.remove(PATH)
        return None


def load_overview(files: Files) -> dict[str, Any] | None:
    try:
        overview = json.loads(files.read(PATH))
        return overview if overview["layout"] == LAYOUT else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def summarise(files: Files, commit: Commit) -> dict[str, Any]:
    hosts = read_table(files, commit.paths("hosts"), HOSTS, ["host", "paused_until", "failures"])
    tally = Tally(hosts["host"].to_numpy())
    tally.read(files, commit.paths("state"))
    group_count, groups = tally.groups(GROUPS, COPIES)
    reasons = _commonest(tally.reasons)

    def find(table: str, key: str, values: Iterable[int], *columns: str) -> Iterator[dict[str, Any]]:
        return _rows_with(files, commit.paths(table), key, values, columns)

    seqs = [seq for *_, copies in groups for seq in copies] + [seq for *_, seq in reasons]
    # A purged host's URLs stay known, as blocked ones, but none is quoted as an example.
    unquoted = set(map(text_id, blocked_hosts(files)))
    url_at = {row["seq"]: row["url"] for row in find("urls", "seq", seqs, "url", "host") if row["host"] not in unquoted}
    originals = [key for key, *_ in groups]
    versions = find("documents", "hash", tally.best["hash"].tolist() + originals, "version", "url", "title")
    documents = {(row["hash"], row["version"]): row for row in versions}
    url_of = {row["hash"]: row["url"] for row in documents.values()}
    url_of |= {row["hash"]: row["url"] for row in find("urls", "hash", set(originals) - url_of.keys(), "url")}
    troubled, failing, shown = _choose_hosts(hosts, tally, commit.committed_at)
    ids = hosts["host"].to_numpy()[shown].tolist()
    details = ("name", "paused_until", "crawl_delay", "robots", "error", "last_at")
    about = {row.pop("host"): row for row in find("hosts", "host", ids, *details)}
    return {
        "layout": LAYOUT,
        "commit": commit.number,
        "host_count": len(hosts),
        "troubled_host_count": troubled,
        "failing_host_count": failing,
        "failing_pages": tally.failing_pages,
        "hosts": [
            about[key]
            | {"error": _short(about[key]["error"] or tally.errors[place])}
            | {"urls": dict(zip(STATUSES, tally.counts[place].tolist(), strict=True))}
            for key, place in zip(ids, shown, strict=True)
        ],
        "pages": [
            {"url": row["url"], "title": _short(row["title"]), "rank": rank}
            for _, key, version, rank in tally.best.tolist()
            if (row := documents.get((key, version)))
        ],
        "group_count": group_count,
        "groups": [
            {"original": url_of.get(key), "size": size, "copies": [url_at[seq] for seq in copies if seq in url_at]}
            for key, size, copies in groups
        ],
        "reasons": [
            {"status": status, "reason": _short(reason), "count": count, "example": url_at.get(seq)}
            for status, reason, count, seq in reasons
        ],
    }


def _choose_hosts(hosts: pa.Table, tally: Tally, now: float) -> tuple[int, int, list[int]]:
    """How many have any errors, how many fail for most of what they were asked, and the places of those to show:
    those with the highest share that fails or was lost, then the largest.
    """
    sizes = tally.counts.sum(axis=1)
    errors = tally.counts[:, [STATUSES.index(status) for status in FAILING]].sum(axis=1)
    answered = tally.counts[:, [STATUSES.index(status) for status in ANSWERED]].sum(axis=1)
    down = (hosts["paused_until"].to_numpy() > now) | (hosts["failures"].to_numpy() > 0)
    harm = np.where(down, np.maximum(sizes, 1), errors)
    troubled = int(np.count_nonzero(harm))
    ids = hosts["host"].to_numpy()  # ties must not depend on the order in which an engine wrote the rows
    worst = np.lexsort((ids, -harm, ~down, -harm / np.maximum(sizes, 1)))[: min(troubled, HOSTS_SHOWN)].tolist()
    largest = np.lexsort((ids, -sizes))[:HOSTS_SHOWN].tolist()
    return troubled, int(np.count_nonzero(down | (errors > answered))), list(dict.fromkeys(worst + largest))


def _commonest(reasons: dict[tuple[str, str], list[int]]) -> list[tuple[str, str, int, int]]:
    ordered = sorted(reasons.items(), key=lambda pair: (-pair[1][0], pair[0]))
    rows = [(status, reason, count, seq) for (status, reason), (count, seq) in ordered]
    chosen = {row for status in STATUSES for row in [row for row in rows if row[0] == status][:REASONS]}
    return [row for row in rows if row in chosen]


def _rows_with(
    files: Files, paths: list[str], key: str, values: Iterable[int], columns: Iterable[str]
) -> Iterator[dict[str, Any]]:
    """Text is costly to decode, so it is read only in the row groups that hold a wanted key, and only that far."""
    wanted = pa.array(list(values), pa.int64())
    for path in paths if len(wanted) else ():
        with files.open(path) as stream:
            file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            for group in range(file.num_row_groups):
                keys = file.read_row_group(group, [key], use_threads=False)[key]
                places = np.flatnonzero(pc.is_in(keys, wanted).to_numpy())
                batches = file.iter_batches(8192, [group], [key, *columns], use_threads=False)
                while len(places):
                    batch = next(batches)
                    yield from batch.take(places[places < len(batch)]).to_pylist()
                    places = places[places >= len(batch)] - len(batch)


def _short(text: str | None) -> str | None:
    return f"{text[: _LONGEST_TEXT - 1]}…" if text and len(text) > _LONGEST_TEXT else text
