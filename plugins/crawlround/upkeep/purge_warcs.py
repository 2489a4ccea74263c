"""Overwrites a host's WARC records with fillers of the same length, so that every other record keeps its offset."""

from functools import partial

from crawlround.engines.base import Engine
from crawlround.errors import CrawlError
from crawlround.store.fs.base import Files
from crawlround.warc.filler import filler
from crawlround.warc.index import index_entry, index_path
from crawlround.warc.reader import DamagedWarcError, Record, read_records
from crawlround.web.urls import host_of
from crawlround.work.bundles import bundles

_TASK_BYTES = 256 * 2**20
_FAULTS_NAMED = 10


def purge_warcs(files: Files, engine: Engine, host: str) -> None:
    """Goes by the folder, not by the table, which lacks the files that a crash has orphaned."""
    sizes = files.sizes("warc")
    for path in sizes:
        if path.rpartition("/")[2].startswith(".") and path.endswith(".tmp"):
            files.remove(path)
    # An index can outlive its WARC file.
    warcs = {path.removesuffix(".cdxj") + ".warc.gz": 0 for path in sizes if path.endswith(".cdxj")}
    warcs |= {path: size for path, size in sizes.items() if path.endswith(".warc.gz")}
    results = engine.map(partial(_purge_files, files, host), bundles(sorted(warcs.items()), _TASK_BYTES))
    if faults := [fault for result in results for fault in result]:
        raise CrawlError(
            f"{host} is out of the tables, but may remain in {len(faults):,} damaged files. Restore or delete them, "
            "and purge again.\n" + "\n".join(faults[:_FAULTS_NAMED])
        )


def _purge_files(files: Files, host: str, warcs: list[str]) -> list[str]:
    faults = []
    for warc in warcs:
        try:
            _purge_file(files, host, warc)
        except DamagedWarcError as error:
            faults.append(f"{files.uri(warc)}: {error}")
    return faults


def _purge_file(files: Files, host: str, warc: str) -> None:
    """Every file is read, because an index does not list the answers 304."""
    index = index_path(warc)
    lines = files.read(index).splitlines(keepends=True) if files.exists(index) else []
    if (others := [line for line in lines if not _may_name(line, host)]) != lines:
        files.write(index, b"".join(others))
        files.sync([index])
    if not files.exists(warc):
        return
    with files.open(warc) as stream:
        if not any(_belongs(record, host) for record in read_records(stream)):
            return
    with files.writing(warc) as out, files.open(warc) as stream:
        for record in read_records(stream):
            out.write(filler(len(record.packed)) if _belongs(record, host) else record.packed)
    files.sync([warc])


def _belongs(record: Record, host: str) -> bool:
    return record.url is not None and host_of(record.url) == host


def _may_name(line: bytes, host: str) -> bool:
    try:
        return host_of(index_entry(line)["url"]) == host
    except (ValueError, IndexError):
        return True
