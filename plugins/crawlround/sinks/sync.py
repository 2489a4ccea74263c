"""Brings one sink up to the newest commit."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from crawlround.config.connections import Connection
from crawlround.config.model import Settings
from crawlround.errors import CrawlError, StoreBusyError
from crawlround.ids import text_id
from crawlround.reports.sink_lag import save_receipt, sink_folder
from crawlround.sinks.base import Row, Sink
from crawlround.sinks.choice import embed_function, sink_class
from crawlround.sinks.cursor import Cursor, parse_cursor, require_ours, starting_commit
from crawlround.sinks.embedding import Embedder
from crawlround.sinks.feed import Batch, Feed
from crawlround.store import lock
from crawlround.store.commits import Store

log = logging.getLogger(__name__)

# They differ at every visit, so they alone are no reason to write a row again.
_INCIDENTAL = {"round", "fetched_at", "rank", "warc", "warc_offset", "warc_length"}
_MAX_REJECTED = 1_000
_LOG_EVERY = 30.0


@dataclass
class Synced:
    """What one `sync` did to one sink. The numbers count rows."""

    sink: str
    commit: int
    written: int = 0
    removed: int = 0
    embedded: int = 0
    total: int = 0

    def __str__(self) -> str:
        embedded = f", {self.embedded:,} embedded" if self.embedded else ""
        done = f"{self.written:,} written{embedded}, {self.removed:,} removed"
        return f"The sink {self.sink} is at commit {self.commit}, with {self.total:,} rows: {done}."


def sync(
    settings: Settings,
    name: str,
    connect: Callable[[Settings, str], Connection | None],
    open_store: Callable[[Settings], Store],
) -> Synced:
    """Waits for any other sync of this sink. A failure is noted in the store, and raised as a CrawlError."""
    store = open_store(settings)
    if not store.numbers():
        return Synced(name, 0)
    folder = open_store(settings.model_copy(update={"store": f"{settings.store}/{sink_folder(name)}"}))
    with _turn(folder, name) as claim:
        try:
            kind, connection = sink_class(settings, name), connect(settings, name)
            with _explained(name), closing(kind(settings.sinks[name], connection)) as sink:
                synced = _Sync(settings, name, sink).run(store, lambda: lock.require_current(folder, claim.epoch))
        except CrawlError as error:
            save_receipt(store, name, error=str(error))
            raise
        save_receipt(store, name, commit=synced.commit)
    return synced


@contextmanager
def _turn(folder: Store, name: str) -> Iterator[lock.Claim]:
    with ExitStack() as stack:
        has_waited = False
        while True:
            try:
                claim = stack.enter_context(lock.hold(folder))
                break
            except StoreBusyError:
                if not has_waited:
                    log.warning("Another sync of the sink %s is running. This one waits for it.", name)
                has_waited = True
                time.sleep(1)
        yield claim


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except CrawlError as error:
        if str(error).startswith("sinks."):
            raise
        raise type(error)(f"sinks.{name}: {error}") from error
    except Exception as error:
        raise CrawlError(f"sinks.{name}: {type(error).__name__}: {str(error).strip()}") from error


class _Sync:
    def __init__(self, settings: Settings, name: str, sink: Sink) -> None:
        self._settings, self._name, self._sink = settings, name, sink
        self._embedder: Embedder | None = None
        self._rejected: list[str] = []
        self._done = Synced(name, 0)

    def run(self, store: Store, require_turn: Callable[[], None]) -> Synced:
        sink, done, own = self._sink, self._done, self._settings.sinks[self._name]
        latest = store.latest()
        done.commit, done.total = latest.number, sink.count()
        feed = Feed(self._settings, own, store, latest)
        wanted = Cursor(store.id(latest), latest.number, done.total, [own.rows, own.embed], text_id(feed.shape))
        found = parse_cursor(sink.read_cursor())
        require_ours(found, wanted, done.total, self._name)
        if found == wanted:
            return done
        if function := embed_function(self._settings, self._name):
            self._embedder = Embedder(f"sinks.{self._name}.embed: {own.embed}", function)
        if found and found.kind != wanted.kind:
            log.warning("The sink %s is rebuilt, because its `rows` or `embed` has changed.", self._name)
            sink.drop()
            done.removed, done.total = done.total, 0
        since = starting_commit(found, wanted, store, latest)
        sink.create(feed.columns)
        sink.write_cursor(str(replace(wanted, count=None)))
        with closing(feed.since(since)) as batches:
            self._apply(batches, require_turn)
        if self._rejected:
            raise CrawlError(
                f"the destination rejected rows ({len(self._rejected):,}), which the next sync sends again:\n  "
                + "\n  ".join(self._rejected[:5])
            )
        require_turn()
        sink.write_cursor(str(replace(wanted, count=done.total)))
        return done

    def _apply(self, batches: Iterator[Batch], require_turn: Callable[[], None]) -> None:
        """The destination works on one batch while the next is read."""
        was_empty, logged = not self._done.total, time.monotonic()
        writing: Future[None] | None = None
        with ThreadPoolExecutor(1) as writer:
            for batch in batches:
                if writing:
                    writing.result()
                if len(self._rejected) > _MAX_REJECTED:
                    return
                if time.monotonic() - logged > _LOG_EVERY:
                    logged = time.monotonic()
                    log.info("The sink %s: %s rows written so far.", self._name, f"{self._done.written:,}")
                    require_turn()
                stored = [] if was_empty else list(self._sink.read(batch.urls))
                writing = writer.submit(self._write, *self._difference(batch.rows, stored))
            if writing:
                writing.result()

    def _difference(self, rows: list[Row], stored: list[Row]) -> tuple[list[Row], list[str]]:
        by_id = {row["id"]: row for row in stored}
        self._done.total += len(rows) - len(by_id)
        if self._embedder:
            self._embedder.fill_in(rows, stored)
            self._done.embedded = self._embedder.count
        changed = [row for row in rows if not _is_same(row, by_id.get(row["id"]))]
        return changed, sorted(by_id.keys() - {row["id"] for row in rows})

    def _write(self, rows: list[Row], removed: list[str]) -> None:
        rejected: Mapping[str, str] = (self._sink.write(rows, removed) if rows or removed else None) or {}
        urls = {row["id"]: row["url"] for row in rows} if rejected else {}
        self._rejected += [f"{urls.get(key, f'the removal of {key}')}: {why}" for key, why in rejected.items()]
        self._done.written += len(rows)
        self._done.removed += len(removed)


def _is_same(row: Row, stored: Row | None) -> bool:
    return stored is not None and all(name in stored and stored[name] == row[name] for name in row.keys() - _INCIDENTAL)
