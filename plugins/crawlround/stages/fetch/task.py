"""One fetch task: the fetcher, fed from the store and writing to it."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import asdict, replace
from itertools import starmap

import numpy as np
import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.fetch.model import Item, NextRound, Segment
from crawlround.fetch.spool import ITEM_FIELDS
from crawlround.frontier.admission import refusal
from crawlround.ids import text_id
from crawlround.stages.fetch.for_browser import for_browser, unconditional_if_rendered
from crawlround.stages.fetch.handover import adopt_segments, counted_segments
from crawlround.stages.fetch.setup import FetchSetup, host_row, recall, save
from crawlround.stages.gc_tuning import collected_rarely
from crawlround.stages.leases import Lease, in_background, polled, take_over
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_batches, read_rows, read_table
from crawlround.store.schemas import OUTCOMES
from crawlround.web.urls import host_of
from crawlround.work.attempts import work_folder
from crawlround.work.tables import SCHEMAS

Part = tuple[int, list[str], list[str], list[str]]  # its number, and its files of fetch_list, host_state and settled

_REMOTE_PROGRESS_EVERY = 10.0


def segments_folder(commit: int) -> str:
    return f"{work_folder(commit)}/segments"


@collected_rarely()
def fetch_part(setup: FetchSetup, task: Part) -> Counter[str]:
    """Returns counts of what this attempt did."""
    from crawlround.fetch.fetcher import fetch

    part, fetch_list, host_state, settled = task
    files, work = setup.attempt.files, work_folder(setup.attempt.commit)
    counts: Counter[str] = Counter()
    if setup.permit.is_revoked():
        return counts
    lease, resumed = take_over(files, f"{work}/leases/{part}")
    folder = f"{segments_folder(setup.attempt.commit)}/{part}"
    names = files.names(folder)
    finished = counted_segments(files, folder, names)
    if resumed:
        adopt_segments(files, folder, lease, finished)

    def earlier(table: str) -> list[str]:
        return [f"{folder}/{stem}.{table}.parquet" for stem in finished if f"{stem}.{table}.parquet" in names]

    def publish(segment: Segment) -> None:
        _publish(setup, lease, folder, segment)
        counts.update(outcome.result for outcome in segment.outcomes)
        counts["requests"] += segment.requests

    done = sum(row["step"] == 0 for row in read_rows(files, earlier("round_outcomes"), ["step"]))
    progress = _Progress(files, f"{work}/progress/{part}", done)
    with setup.job(
        str(part),
        lease,
        publish=publish,
        admit=lambda url, depth: refusal(url, depth, setup.scope, setup.settings.traps),
        is_settled=_among(files, settled),
        blocked_hosts=lambda: blocked_hosts(files),
        progress=progress.report,
        resumed=resumed,
        next_round=_next_round(setup),
        archive_date=setup.plan.archive_date,
    ) as job:
        if setup.settings.may_render and setup.plan.archive_date is None:
            from crawlround.render.need import Need  # other fetches have no use for the HTML reader

            job.needs_browser = Need(setup.settings)
        recall(job, files, host_state, {table: earlier(f"seen_{table}") for table in ("hosts", "dns", "robots")})
        fetch(
            _items(files, fetch_list, setup.settings),
            job,
            (row["url"] for row in read_rows(files, earlier("round_outcomes"), ["url"])),
        )
    progress.finish()
    return counts


def _next_round(setup: FetchSetup) -> NextRound | None:
    if setup.plan.followed_until is None:
        return None
    files, note = setup.attempt.files, f"{work_folder(setup.attempt.commit)}/dry-host"
    is_announced = polled(files, lambda: files.exists(note))
    return NextRound(
        setup.round_cost, setup.plan.followed_until, setup.plan.round + 1, lambda: files.write(note, b""), is_announced
    )


class _Progress:
    """On HDFS, a write takes several trips, so it is made seldom and does not hold up the fetch."""

    def __init__(self, files: Files, path: str, earlier: int) -> None:
        self._files, self._path, self._earlier = files, path, earlier
        self._done, self._written, self._next_at = 0, -1, 0.0
        self._writing: Future[None] | None = None

    def report(self, done: int) -> None:
        self._done = done
        if self._files.local:
            self._write()
        elif time.monotonic() >= self._next_at and (self._writing is None or self._writing.done()):
            self._next_at, self._writing = time.monotonic() + _REMOTE_PROGRESS_EVERY, in_background(self._write)

    def finish(self) -> None:
        if self._writing:
            wait([self._writing])
        self._write()

    def _write(self) -> None:
        if (done := self._done) != self._written:
            self._files.write(self._path, b"%d" % (self._earlier + done))
            self._written = done


def _among(files: Files, paths: list[str]) -> Callable[[str], bool]:
    hashes = np.sort(read_table(files, paths, SCHEMAS["settled"])["hash"].to_numpy())

    def contains(url: str) -> bool:
        place = int(hashes.searchsorted(key := text_id(url)))
        return place < len(hashes) and bool(hashes[place] == key)

    return contains


def _items(files: Files, paths: list[str], settings: Settings) -> Iterator[Item]:
    # A revisit record would outlive its payload, and leave the page without a copy in the archive.
    payloads_expire = settings.retention.warc is not None and not settings.retention.keep_current
    for batch in read_batches(files, paths, ITEM_FIELDS):
        items: Iterator[Item] = starmap(Item, zip(*(batch[name].to_pylist() for name in ITEM_FIELDS), strict=True))
        if payloads_expire:
            items = (replace(item, response_id=None) for item in items)
        yield from unconditional_if_rendered(items, settings)


def _publish(setup: FetchSetup, lease: Lease, folder: str, segment: Segment) -> None:
    """The file of answers is written last, and marks the segment as finished."""
    if not lease.is_current():  # the task that took over will fetch these again
        return
    files, stem = setup.attempt.files, segment.name.removesuffix(".warc.gz")
    warc, size = None, 0
    if segment.warc:
        warc, size = f"warc/{setup.plan.round:06d}/{segment.name}", segment.warc.stat().st_size
        files.move_in(segment.warc, warc)
        if segment.cdxj:
            files.move_in(segment.cdxj, warc.removesuffix(".warc.gz") + ".cdxj")
        files.sync([warc])
    seen = {
        "seen_hosts": [host_row(host) for host in segment.hosts],
        "seen_dns": [asdict(entry) for entry in segment.dns],
        "seen_robots": [asdict(entry) for entry in segment.robots],
    }
    for table, rows in seen.items():
        save(files, f"{folder}/{stem}.{table}.parquet", pa.Table.from_pylist(rows, SCHEMAS[table]))
    about = {name: getattr(segment, name) for name in ("requests", "dns_hits", "dns_misses", "refers_to")}
    about |= {"warc": warc, "size": size, "written_at": time.time()}
    outcomes = _outcomes(segment, setup.plan.round, warc)
    save(files, f"{folder}/{stem}.for_browser.parquet", for_browser(segment, outcomes, setup.settings))
    save(files, f"{folder}/{stem}.round_outcomes.parquet", outcomes, {"segment": json.dumps(about)})


def _outcomes(segment: Segment, round_number: int, warc: str | None) -> pa.Table:
    outcomes = segment.outcomes
    values = {
        "round": [round_number] * len(outcomes),
        "hash": [text_id(outcome.url) for outcome in outcomes],
        "host": [text_id(host_of(outcome.url)) for outcome in outcomes],
        "warc": [None if outcome.offset is None else warc for outcome in outcomes],
        "warc_offset": [outcome.offset for outcome in outcomes],
        "warc_length": [outcome.length for outcome in outcomes],
    }
    values |= dict.fromkeys(("rendered_warc", "rendered_offset", "rendered_length"), [None] * len(outcomes))
    values |= {name: [getattr(each, name) for each in outcomes] for name in OUTCOMES.names if name not in values}
    return pa.Table.from_pydict(values, OUTCOMES)
