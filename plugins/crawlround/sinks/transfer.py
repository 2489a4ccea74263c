"""Writes to a destination what differs between it and the feed."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from crawlround.sinks.base import Row, Sink
from crawlround.sinks.embedding import Embedder
from crawlround.sinks.feed import Batch

log = logging.getLogger(__name__)

# They differ at every visit, so they alone are no reason to write a row again.
_INCIDENTAL = {"round", "fetched_at", "rank", "relevance", "warc", "warc_offset", "warc_length"}
_LOG_EVERY = 30.0


class Transfer:
    def __init__(self, name: str, sink: Sink, embedder: Embedder | None, count: int) -> None:
        self._name, self._sink, self._embedder = name, sink, embedder
        self.count = count  # of the destination's rows, if none is rejected
        self.written = self.removed = 0
        self.rejected: dict[str, str] = {}  # reasons, by URL

    def run(
        self, batches: Iterator[Batch], require_turn: Callable[[], None], before_removing: Callable[[int], None]
    ) -> None:
        """The destination works on one batch while the next is read."""
        was_empty, logged = not self.count, time.monotonic()
        writing: Future[None] | None = None
        with ThreadPoolExecutor(1) as writer:
            for batch in batches:
                if writing:
                    writing.result()
                if time.monotonic() - logged > _LOG_EVERY:
                    logged = time.monotonic()
                    log.info("The sink %s: %s rows written so far.", self._name, f"{self.written:,}")
                    require_turn()
                stored = {} if was_empty else {row["id"]: row for row in self._sink.read(batch.urls)}
                self.count += len(batch.rows) - len(stored)
                rows = [row for row in self._embedded(batch.rows, stored) if not _is_same(row, stored.get(row["id"]))]
                if removed := sorted(stored.keys() - {row["id"] for row in batch.rows}):
                    before_removing(len(removed))
                writing = writer.submit(self._write, rows, removed, stored, batch.urls)
            if writing:
                writing.result()

    def _embedded(self, rows: list[Row], stored: dict[str, Row]) -> list[Row]:
        failed = self._embedder.fill_in(rows, list(stored.values())) if self._embedder else {}
        self.rejected |= {row["url"]: failed[row["id"]] for row in rows if row["id"] in failed}
        return [row for row in rows if row["id"] not in failed]

    def _write(self, rows: list[Row], removed: list[str], stored: dict[str, Row], urls: list[str]) -> None:
        rejected = self._send(rows, removed) if rows or removed else {}
        self.written += sum(row["id"] not in rejected for row in rows)
        self.removed += sum(key not in rejected for key in removed)
        known = stored | {row["id"]: row for row in rows}
        for key, reason in rejected.items():
            url = known.get(key, {}).get("url")  # a sink need only tell the ids of its rows
            self.rejected |= dict.fromkeys([url] if url else urls, reason)

    def _send(self, rows: list[Row], removed: list[str]) -> dict[str, str]:
        """Splits a batch that fails as a whole, until the rows that cause it stand alone."""
        try:
            return dict(self._sink.write(rows, removed) or {})
        except Exception as error:
            if not self._sink.blames_rows(error):
                raise
            if len(rows) + len(removed) == 1:
                return {rows[0]["id"] if rows else removed[0]: reason_of(error)}
        if rows and removed:
            return self._send([], removed) | self._send(rows, [])
        half = (len(rows) + len(removed)) // 2
        return self._send(rows[:half], removed[:half]) | self._send(rows[half:], removed[half:])


def reason_of(error: Exception) -> str:
    """One line, since the later ones may quote the row."""
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"[:300]


def _is_same(row: Row, stored: Row | None) -> bool:
    return stored is not None and all(name in stored and stored[name] == row[name] for name in row.keys() - _INCIDENTAL)
