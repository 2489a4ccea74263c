"""Looks at a store the way its users and their tools do."""

import gzip
import io
import json

import pyarrow.parquet as pq
from fastwarc.warc import ArchiveIterator as FastIterator
from warcio.archiveiterator import ArchiveIterator

from crawlround.reports.export import Export, export

ALWAYS_DUE = {"after": 0.001, "adaptive": False}


def exported(store, table, **options):
    out = io.BytesIO()
    export(store, Export(table, **options), out)
    return [json.loads(line) for line in out.getvalue().splitlines()]


def files_of(crawl, pattern="*"):
    return sorted(path for path in crawl.store.files.local.rglob(pattern) if path.is_file())


def files_that_hold(crawl, text):
    """Looks inside compressed files too."""

    def content(path):
        if path.suffix == ".parquet":
            return repr(pq.read_table(path, partitioning=None).to_pylist()).encode()
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return [path for path in files_of(crawl) if text.encode() in content(path)]


def checked_records(path):
    """The type and URL of each record, once two other libraries have read it and checked its digests."""
    records = []
    with path.open("rb") as stream:
        for record in ArchiveIterator(stream, check_digests="raise"):
            record.content_stream().read()
            assert record.digest_checker.passed or record.rec_type == "revisit"  # warcio checks no revisit
            records.append((record.rec_type, record.rec_headers.get_header("WARC-Target-URI")))
    with path.open("rb") as stream:
        passed = [record.verify_block_digest() for record in FastIterator(stream, parse_http=False)]
    assert passed == [True] * len(records)
    return records
