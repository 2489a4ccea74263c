"""Whether a table's file is still what its commit listed."""

from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from crawlround.store.commits import Commit
from crawlround.store.fs.base import Files

_BLOCK = 4 * 2**20


class Listed(NamedTuple):
    table: str
    path: str
    size: int
    checksum: str | None  # format 1 has none


def listed_files(commit: Commit) -> list[Listed]:
    """Every file of the commit's tables."""
    return [
        Listed(table, path, size, commit.checksums.get(path))
        for table, sizes in commit.tables.items()
        for path, size in sizes.items()
    ]


def checksums_of(files: Files, paths: list[str]) -> dict[str, str]:
    """XXH3-64 in hex, as `xxhsum -H3` gives it."""
    checksums = {}
    for path in paths:
        with files.open(path) as stream:
            checksums[path] = _checksum(stream)
    return checksums


def fault_of(files: Files, file: Listed) -> str | None:
    """The end of a sentence about the file. An error of the file system is raised, since it may pass."""
    try:
        with files.open(file.path) as stream:
            if (found := stream.seek(0, 2)) != file.size:
                return f"has {found:,} bytes in place of {file.size:,}"
            stream.seek(0)
            if file.checksum is None:
                return _decoding_fault(stream)
            return None if _checksum(stream) == file.checksum else "does not match its checksum"
    except FileNotFoundError:
        return "is missing"


def _checksum(stream: BinaryIO) -> str:
    digest = xxhash.xxh3_64()
    while block := stream.read(_BLOCK):
        digest.update(block)
    return digest.hexdigest()


def _decoding_fault(stream: BinaryIO) -> str | None:
    try:
        parquet = pq.ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
        for batch in parquet.iter_batches(1024, use_threads=False):
            batch.validate(full=True)
    except (OSError, ValueError, pa.ArrowException) as error:
        if getattr(error, "errno", None):
            raise
        return f"cannot be read: {str(error).strip().splitlines()[0].rstrip('.')}"
    return None
