"""The rows that a sink should hold, for each page that commits have touched."""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.config.outputs import SinkSettings
from crawlround.ids import row_id
from crawlround.reports.chunks import CHUNKS, PAGE_COLUMNS, chunks_of
from crawlround.reports.export import Export, as_dicts, read, stream
from crawlround.sinks.base import Row
from crawlround.store.commits import Commit, Store

_BATCH_CHARACTERS = 8_000_000
_BATCH_ROWS = 1_000
_BATCH_ROWS_TO_EMBED = 256  # embedding is slow, and a kill should waste little of it

_GONE = """
    SELECT DISTINCT url FROM raw.changes
    WHERE "commit" > {since} AND hash NOT IN (SELECT hash FROM raw.state WHERE kept) ORDER BY url"""
# A page that was read again may differ in what the change feed does not tell of, such as its description.
_TOUCHED = """version > {since} OR hash IN (SELECT hash FROM raw.changes WHERE "commit" > {since})"""


class Batch(NamedTuple):
    urls: list[str]
    rows: list[Row]  # all that those pages have; none for one that has gone


class Feed:
    def __init__(self, settings: Settings, sink: SinkSettings, store: Store, commit: Commit) -> None:
        self._sink, self._store, self._commit = sink, store, commit
        self._chunk_size = settings.chunks.size if sink.rows == "chunks" else None
        self._skips_opted_out = bool(sink.embed) if sink.skip_opted_out is None else sink.skip_opted_out
        self._documents = Export("documents", markdown=sink.markdown)
        self.columns = CHUNKS
        if not self._chunk_size:
            with read(store, self._documents, Commit()) as nothing:
                self.columns = nothing.schema.insert(0, pa.field("id", pa.string()))
        if sink.embed:
            self.columns = self.columns.append(pa.field("embedding", pa.list_(pa.float32())))
        # All but the pages themselves that the rows depend on.
        self.shape = repr((self.columns.names, self._chunk_size, sink.markdown, self._skips_opted_out))

    def since(self, commit: int) -> Generator[Batch, None, None]:
        """Removals come first. A page's rows are never parted."""
        most = _BATCH_ROWS_TO_EMBED if self._sink.embed else _BATCH_ROWS
        batch, size = Batch([], []), 0
        for url, rows in self._pages(commit):
            batch.urls.append(url)
            batch.rows.extend(rows)
            size += sum(len(row["text"] or "") + len(str(row.get("structured"))) for row in rows)
            if size >= _BATCH_CHARACTERS or len(batch.rows) >= most or len(batch.urls) >= _BATCH_ROWS:
                yield batch
                batch, size = Batch([], []), 0
        if batch.urls:
            yield batch

    def _pages(self, since: int) -> Iterator[tuple[str, list[Row]]]:
        store, commit, touched = self._store, self._commit, _TOUCHED.format(since=since)
        with stream(store, commit, _GONE.format(since=since)) as gone:
            yield from ((row["url"], []) for row in as_dicts(gone))
        with (
            stream(store, commit, f"SELECT {PAGE_COLUMNS} FROM raw.live_documents WHERE {touched}")
            if self._chunk_size
            else read(store, self._documents, commit, touched)
        ) as pages:
            for page in as_dicts(pages):
                yield page["url"], [] if page["opt_out"] and self._skips_opted_out else self._rows(page)

    def _rows(self, page: Row) -> list[Row]:
        rows = chunks_of(page, self._chunk_size) if self._chunk_size else [{"id": row_id(page["url"]), **page}]
        return [_without_nul(row) for row in rows]


def _without_nul(value: Any) -> Any:
    """PostgreSQL can hold that character neither in text nor in JSON."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(each) for key, each in value.items()}
    return list(map(_without_nul, value)) if isinstance(value, list) else value
