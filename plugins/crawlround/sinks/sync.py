"""Brings one sink up to the newest commit."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace

from crawlround.config.connections import Connection
from crawlround.config.model import Settings
from crawlround.errors import CrawlError, StoreBusyError
from crawlround.ids import text_id
from crawlround.reports.sink_lag import save_receipt, sink_folder
from crawlround.sinks.base import Sink
from crawlround.sinks.choice import embed_function, embed_name, sink_class
from crawlround.sinks.cursor import Cursor, load_rejected, parse_cursor, require_ours, save_rejected, starting_commit
from crawlround.sinks.embedding import Embedder
from crawlround.sinks.feed import Feed
from crawlround.sinks.transfer import Transfer
from crawlround.store import lock
from crawlround.store.commits import Store

log = logging.getLogger(__name__)

_PAGES_NAMED = 50


@dataclass
class Synced:
    """What one `sync` did to one sink. The numbers up to `total` count rows."""

    sink: str
    commit: int
    written: int = 0
    removed: int = 0
    embedded: int = 0
    total: int = 0
    left_out: int = 0  # pages of the whole corpus that opt out of this sink
    opt_outs: dict[str, int] = field(default_factory=dict)  # how many of them have each signal

    def __str__(self) -> str:
        embedded = f", {self.embedded:,} embedded" if self.embedded else ""
        done = f"{self.written:,} written{embedded}, {self.removed:,} removed"
        signals = ", ".join(f"{signal} ({count:,})" for signal, count in self.opt_outs.items())
        left_out = f"{_pages(self.left_out)} left out" + (f" for opting out: {signals}" if signals else "")
        return f"The sink {self.sink} is at commit {self.commit}, with {self.total:,} rows: {done}. {left_out}."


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
                job = _Sync(settings, name, store, folder, lambda: lock.require_current(folder, claim.epoch))
                synced = job.run(sink)
        except CrawlError as error:
            save_receipt(store, name, error=str(error))
            raise
        save_receipt(store, name, commit=synced.commit)
        if job.rejected:
            save_receipt(store, name, error=(message := _rejections(synced, job.rejected)))
            raise CrawlError(message)
    return synced


def _rejections(synced: Synced, rejected: dict[str, str]) -> str:
    lines = [f"{url}: {reason}" for url, reason in sorted(rejected.items())]
    if len(lines) > _PAGES_NAMED:
        log.warning("The sink %s rejected:\n  %s", synced.sink, "\n  ".join(lines[_PAGES_NAMED:]))
        lines[_PAGES_NAMED:] = [f"and {len(lines) - _PAGES_NAMED:,} more, which the log names"]
    problem = f"sinks.{synced.sink}: rows of {_pages(len(rejected))} were rejected. The next sync sends them again:"
    return "\n  ".join([problem, *lines]) + f"\nAll others were sent. {synced}"


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"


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
    def __init__(
        self, settings: Settings, name: str, store: Store, folder: Store, require_turn: Callable[[], None]
    ) -> None:
        self._settings, self._name, self._own = settings, name, settings.sinks[name]
        self._store, self._folder, self._require_turn = store, folder, require_turn
        self._latest = latest = store.latest()
        self._feed = Feed(settings, self._own, store, latest)
        kind: list[str | None] = [self._own.rows, embed_name(settings, name)]
        self._wanted = Cursor(store.id(latest), latest.number, None, kind, text_id(self._feed.shape))
        self._done = Synced(name, latest.number)
        self.rejected: dict[str, str] = {}  # reasons, by URL

    def run(self, sink: Sink) -> Synced:
        done = self._done
        done.left_out, done.opt_outs = self._feed.left_out()
        count, found = sink.count(), parse_cursor(sink.read_cursor())
        require_ours(found, self._wanted, count, self._name)
        if found == replace(self._wanted, count=count):
            done.total = count
        elif found and found.kind != self._wanted.kind:
            log.warning("The sink %s is rebuilt, because its `rows` or `embed` has changed.", self._name)
            self._rebuild(sink, found)
            done.removed = count
        else:
            if found and found.rebuilding and (abandoned := sink.beside()):
                with closing(abandoned):
                    if parse_cursor(abandoned.read_cursor()):
                        abandoned.drop()
            self._fill(sink, found, count, self._embedder())
        return done

    def _embedder(self) -> Embedder | None:
        function = embed_function(self._settings, self._name)
        return function and Embedder(f"sinks.{self._name}.embed: {self._wanted.kind[1]}", function)

    def _rebuild(self, sink: Sink, old: Cursor) -> None:
        embedder, beside = self._embedder(), sink.beside()
        if beside is None:
            if embedder:
                embedder.require_working()
            sink.drop()
            return self._fill(sink, None, 0, embedder)
        with closing(beside):
            sink.write_cursor(str(replace(old, rebuilding=True)))
            found = parse_cursor(beside.read_cursor())
            if found and (found.store_id, found.kind) != (self._wanted.store_id, self._wanted.kind):
                beside.drop()
                found = None
            count = beside.count()
            require_ours(found, self._wanted, count, self._name)
            self._fill(beside, found, count, embedder)
            if self.rejected and not self._done.total:
                url, reason = min(self.rejected.items())
                raise CrawlError(f"every new row was rejected, so the old ones stay. For {url}: {reason}")
            before = self._own.model_copy(update={"rows": old.kind[0], "embed": old.kind[1]})
            columns = Feed(self._settings, before, self._store, self._latest).columns.names
            if rejected := sink.swap(beside, [name for name in columns if name not in self._feed.columns.names]):
                self.rejected |= rejected
                self._finish(sink, sink.count())

    def _fill(self, sink: Sink, found: Cursor | None, count: int, embedder: Embedder | None) -> None:
        again = load_rejected(self._folder.files, found)
        since = 0 if again is None else starting_commit(found, self._wanted, count, self._store, self._latest)
        rejected = found.rejected if found and since else None
        under_way = replace(self._wanted, commit=since, heading_for=self._latest.number, rejected=rejected)
        fewest = count

        def before_removing(rows: int) -> None:
            """So that, if this sync is cut off, the next can tell whether rows were lost meanwhile."""
            nonlocal fewest
            fewest -= rows
            sink.write_cursor(str(replace(under_way, count=fewest)))

        sink.create(self._feed.columns)
        before_removing(0)
        transfer = Transfer(self._name, sink, embedder, count)
        with closing(self._feed.since(since, again or ())) as batches:
            transfer.run(batches, self._require_turn, before_removing)
        self._done.written, self._done.removed = transfer.written, transfer.removed
        self._done.embedded = embedder.count if embedder else 0
        self.rejected = transfer.rejected
        self._finish(sink, sink.count() if self.rejected else transfer.count)

    def _finish(self, sink: Sink, count: int) -> None:
        self._require_turn()
        self._done.total = count
        rejected = save_rejected(self._folder.files, self.rejected)
        sink.write_cursor(str(replace(self._wanted, count=count, rejected=rejected)))
