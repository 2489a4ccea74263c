"""What a repair takes from the WARC files, and what it can do for them."""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from crawlround.fetch.outcomes import judge_status
from crawlround.fetch.politeness.reservations import PATH, ReservedPaths
from crawlround.fetch.politeness.robots import Rules
from crawlround.ids import text_id
from crawlround.parse.usage import TDM_RESERVATION
from crawlround.reports.verify import warc_faults
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_rows
from crawlround.warc.index import REVISIT, index_entry, index_line, index_path, is_revisit
from crawlround.warc.reader import DamagedWarcError, read_records, read_response
from crawlround.web.urls import host_of, normalise, origin_of
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext
from crawlround.work.task_writer import TaskWriter

_TASK_BYTES = 256 * 2**20


@dataclass
class WarcFault:
    warc: str
    sentence: str
    is_mended: bool  # only its index was at fault


def on_disk(files: Files, last_round: int) -> list[dict[str, Any]]:
    """Rows for the table `warcs`. When a file was written is not known, so its age counts from now."""
    found = ((path, path.split("/")[1], size) for path, size in files.sizes("warc").items())
    return [
        {"round": int(folder), "warc": path, "size": size, "written_at": time.time()}
        for path, folder, size in found
        if path.endswith(".warc.gz") and folder.isdecimal() and int(folder) <= last_round
    ]


def check_warcs(context: StageContext, sizes: dict[str, int]) -> list[WarcFault]:
    """Reads every record. The index of a sound file is written anew if it is at fault."""
    tasks = bundles((((warc, size), size) for warc, size in sizes.items()), _TASK_BYTES)
    return [fault for faults in context.engine.map(partial(_check, context.files), tasks) for fault in faults]


def _check(files: Files, warcs: list[tuple[str, int]]) -> list[WarcFault]:
    faults = []
    for warc, size in warcs:
        if sentence := next(warc_faults(files, warc, size, set()), None):
            faults.append(WarcFault(warc, sentence, sentence.startswith(index_path(warc))))
            if faults[-1].is_mended:
                files.write(index_path(warc), "".join(sorted(_index_lines(files, warc))).encode())
    return faults


def _index_lines(files: Files, warc: str) -> Iterator[str]:
    with files.open(warc) as stream:
        for record in read_records(stream):
            if record.url and record.is_indexed:
                status, headers, _ = read_response(record.packed)
                kind = dict(headers).get("content-type", "") if record.is_response else REVISIT
                digest = record.fields["warc-payload-digest"]
                place = record.offset, len(record.packed), warc.rpartition("/")[2]
                yield index_line(record.url, record.fields["warc-date"], kind, status, digest[len("sha1:") :], *place)


def write_archived_outcomes(context: StageContext) -> None:
    """The table `archived` gets a row of `outcomes` for each response that can still be read."""
    tasks = bundles(((row, row["size"]) for row in on_disk(context.files, context.base.rounds)), _TASK_BYTES)
    context.run_tasks(partial(_write_outcomes, context.paths("robots"), context.settings.robots_name), tasks)


def _write_outcomes(robots: list[str], agent: str, out: TaskWriter, warcs: list[dict[str, Any]]) -> None:
    bodies = {row["origin"]: row["body"] for row in read_rows(out.files, robots) if row["body"]}
    rules = {origin: Rules(body, agent) for origin, body in bodies.items() if b"content-" in body.lower()}
    reserved = {origin_of(url): ReservedPaths(body) for url, body in bodies.items() if url.endswith(PATH)}
    for warc in warcs:
        for row in _outcomes(out.files, warc["warc"]):
            url, origin = row["url"], origin_of(row["url"])
            refused = rules[origin].refused_uses(url) if origin in rules else []
            refused += [TDM_RESERVATION] * (origin in reserved and reserved[origin].covers(url))
            out["archived"].add(row | {"round": warc["round"], "content_signal": ", ".join(refused) or None})


def _outcomes(files: Files, warc: str) -> Iterator[dict[str, Any]]:
    """Goes by the index, which leads past a damaged record to those behind it."""
    lines = files.read(index_path(warc)).splitlines() if files.exists(index_path(warc)) else []
    with files.open(warc) as stream:
        for line in lines:
            try:
                if is_revisit(entry := index_entry(line)):  # the response that it repeats stands for it
                    continue
                stream.seek(offset := int(entry["offset"]))
                packed = stream.read(int(entry["length"]))
                status, headers, _ = read_response(packed)
                fields = next(read_records(io.BytesIO(packed))).fields
            except (ValueError, DamagedWarcError):
                continue
            url, head = fields["warc-target-uri"], dict(headers)
            yield {
                "hash": text_id(url),
                "url": url,
                "host": text_id(host_of(url)),
                "kind": "page",
                "step": 0,
                **_judged(status, normalise(head.get("location", ""), url), "warc-truncated" in fields),
                "etag": head.get("etag"),
                "last_modified": head.get("last-modified"),
                "http_status": status,
                "warc": warc,
                "warc_offset": offset,
                "warc_length": len(packed),
                "position": min(offset, 2**30),
                "fetched_at": datetime.fromisoformat(fields["warc-date"]).timestamp(),
            }


def _judged(status: int, location: str | None, is_cut: bool) -> dict[str, Any]:
    result, cause, reason = judge_status(status, bool(location), is_cut)
    return {
        "result": "retry" if result == "failed" else result,  # the page is simply asked for again
        "cause": cause,
        "reason": reason,
        "location": location if result == "redirect" else None,
        "truncated": is_cut and result == "ok",
    }
