"""One render task: the renderer, fed from the store and writing to it. It has the hosts of one fetch task."""

import json
import time
from dataclasses import dataclass, fields
from functools import partial
from itertools import count
from typing import Any

import pyarrow as pa

from crawlround.causes import Cause, Reason
from crawlround.fetch.model import FetchJob, HostState, Refusal
from crawlround.parse.model import Capture
from crawlround.render.model import Batch, Page
from crawlround.stages.fetch.setup import FetchSetup, host_row, recall, save
from crawlround.stages.leases import Lease, polled, take_over
from crawlround.stages.parse.captures import captures
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_batches, read_rows
from crawlround.store.schemas import HOSTS, OUTCOMES
from crawlround.warc.index import index_path
from crawlround.warc.writer import WarcWriter
from crawlround.work.attempts import work_folder

OUTCOMES_FILE, HOSTS_FILE = ".outcomes.parquet", ".hosts.parquet"
_LATELY = 3600.0  # seconds


@dataclass
class Part:
    """Files of the store."""

    number: int
    for_browser: list[str]
    host_state: list[str]
    seen: dict[str, list[str]]  # what its fetch task learned: hosts, dns and robots
    hosts: list[str]  # the store's table, for the other hosts that pages ask


def batches_folder(commit: int) -> str:
    return f"{work_folder(commit)}/renderings"


def render_part(setup: FetchSetup, part: Part) -> None:
    from crawlround.render.renderer import render

    files, work = setup.attempt.files, work_folder(setup.attempt.commit)
    if setup.permit.is_revoked():
        return
    lease, _ = take_over(files, f"{work}/leases/render-{part.number}")
    folder = f"{batches_folder(setup.attempt.commit)}/{part.number}"
    earlier = [f"{folder}/{name}" for name in files.names(folder)]
    done = {row["url"] for row in read_rows(files, [p for p in earlier if p.endswith(OUTCOMES_FILE)], ["url"])}
    rows = {row["url"]: row for row in read_rows(files, part.for_browser) if row["url"] not in done}
    pages = [Page(url, row["position"], partial(_capture, files, row), row["cookies"]) for url, row in rows.items()]
    with setup.job(
        f"{part.number}-render",
        lease,
        publish=lambda segment: None,
        blocked_hosts=polled(files, lambda: blocked_hosts(files)),
        resumed=True,  # the fetch may have only just left any address
    ) as job:
        seen_hosts = part.seen["hosts"] + [path for path in earlier if path.endswith(HOSTS_FILE)]
        recall(job, files, part.host_state, part.seen | {"hosts": seen_hosts})
        job.hosts = _lately_asked(files, part.hosts) | dict(job.hosts)
        render(pages, job, _Publisher(setup, job, lease, folder, rows).publish)


def _capture(files: Files, outcome: dict[str, Any]) -> Capture:
    for _, capture in captures(files, [outcome], warnings=[]):
        return capture
    raise Refusal("retry", Reason(Cause.RENDER_FAILED, f"its record in {outcome['warc']} is lost"))


def _lately_asked(files: Files, paths: list[str]) -> dict[str, HostState]:
    """Among them are hosts that only scripts ask, whose pauses must hold from round to round as well."""
    found, now = {}, time.time()
    for batch in read_batches(files, paths, [field.name for field in fields(HostState)]):
        last_at, paused_until = (batch[name].fill_null(0).to_numpy() for name in ("last_at", "paused_until"))
        for row in batch.filter(pa.array((last_at > now - _LATELY) | (paused_until > now))).to_pylist():
            found[row["name"]] = HostState(**row)
    return found


class _Publisher:
    def __init__(
        self, setup: FetchSetup, job: FetchJob, lease: Lease, folder: str, outcomes: dict[str, dict[str, Any]]
    ) -> None:
        self._setup, self._job, self._lease, self._folder, self._outcomes = setup, job, lease, folder, outcomes
        self._files = setup.attempt.files
        self._numbers = count()

    def publish(self, batch: Batch) -> None:
        """The file of outcomes is written last, and marks the batch as finished."""
        if not self._lease.is_current():  # the task that took over will render these again
            return
        files, stem = self._files, f"{self._job.name}-{next(self._numbers):05}"
        warc = f"warc/{self._setup.plan.round:06d}/{stem}.warc.gz"
        writer, rows = None, []
        for page, result in batch.pages:
            row = dict(self._outcomes[page.url])
            if isinstance(result, Refusal):
                row["result"], (row["cause"], row["reason"]) = result.result, result.reason
            else:
                writer = writer or WarcWriter(self._job.spool / f"{stem}.open", f"{stem}.warc.gz", self._job.settings)
                offset, length = writer.add_rendering(page.url, row["fetched_at"], result)
                # Without validators, the next visit gets the shell again, and renders it: its content lies elsewhere.
                row |= {"etag": None, "last_modified": None}
                row |= {"rendered_warc": warc, "rendered_offset": offset, "rendered_length": length}
            rows.append(row)
        about: dict[str, Any] = {"requests": batch.requests, "warc": None, "size": 0, "written_at": time.time()}
        if writer:
            writer.close()
            files.move_in(writer.path, warc)
            files.write(index_path(warc), b"")  # an index lists responses
            files.sync([warc])
            about |= {"warc": warc, "size": writer.size}
        hosts = pa.Table.from_pylist([host_row(host) for host in batch.hosts], HOSTS)
        save(files, f"{self._folder}/{stem}{HOSTS_FILE}", hosts)
        outcomes = pa.Table.from_pylist(rows, OUTCOMES)
        save(files, f"{self._folder}/{stem}{OUTCOMES_FILE}", outcomes, {"batch": json.dumps(about)})
