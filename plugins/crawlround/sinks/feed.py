"""The rows that a sink should hold, for each page that commits have touched."""

import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crawlround.config.model import Settings
from crawlround.config.outputs import SinkSettings
from crawlround.ids import row_id
from crawlround.reports.chunks import CHUNKS, PAGE_COLUMNS, chunks_of
from crawlround.reports.excerpts import KEYS, with_changes
from crawlround.reports.export import JSON_COLUMNS, Export, as_dicts, read, stream
from crawlround.reports.opt_outs import refusing_ai_input
from crawlround.reports.records import RECORDS, records_of
from crawlround.reports.snapshot import Snapshot
from crawlround.sinks.base import Row
from crawlround.store.commits import Commit, Store
from crawlround.store.selection import Condition, Wanted, is_one_of, numbers_of

_BATCH_CHARACTERS = 8_000_000
_BATCH_ROWS = 1_000
_BATCH_ROWS_TO_EMBED = 256  # embedding is slow, and a kill should waste little of it

_GONE = """
    SELECT DISTINCT url FROM raw.changes
    WHERE "commit" > {since} AND NOT ({again}) AND hash NOT IN (SELECT hash FROM raw.state WHERE kept) ORDER BY url"""
# A page that was read again may differ in what the change feed does not tell of, such as its description.
_TOUCHED = """version > {since} OR {again} OR hash IN (SELECT hash FROM raw.changes WHERE "commit" > {since})"""
_OPTS_OUT = Condition(("opt_out",), lambda rows: numbers_of(pc.list_value_length(rows["opt_out"])) > 0)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL holds these neither in text nor in JSON


class Batch(NamedTuple):
    urls: list[str]
    rows: list[Row]  # all that those pages have; none for one that has gone


class Feed:
    def __init__(self, settings: Settings, sink: SinkSettings, store: Store, commit: Commit) -> None:
        self._sink, self._store, self._commit = sink, store, commit
        self._chunk_size = settings.chunks.size if sink.rows == "chunks" else None
        # True: any opt-out leaves a page out. False: none does.
        self._skips = (bool(sink.embed) and "AI input") if sink.skip_opted_out is None else sink.skip_opted_out
        self._documents = Export("documents", markdown=sink.markdown)
        self.columns = RECORDS if sink.rows == "records" else CHUNKS
        if sink.rows == "documents":
            with read(store, self._documents, Commit()) as nothing:
                self.columns = nothing.schema.insert(0, pa.field("id", pa.string()))
        if sink.embed:
            self.columns = self.columns.append(pa.field("embedding", pa.list_(pa.float32())))
        # All but the pages themselves that the rows depend on.
        self.shape = repr((self.columns.names, self._chunk_size, sink.markdown, self._skips))

    def left_out(self) -> tuple[int, dict[str, int]]:
        """How many of the corpus's pages opt out of this sink, in all and by each signal."""
        pages, signals = 0, Counter[str]()
        if self._skips:
            with Snapshot(self._store, self._commit) as snapshot:
                opted_out = snapshot.find("documents", Wanted(condition=_OPTS_OUT), [*KEYS.names, "version", "opt_out"])
                state = snapshot.find("state", Wanted.keys(opted_out), ["hash", "version", "kept"])
            live = opted_out.filter(Wanted.live(state.filter(is_one_of(state["kept"], True))).mask(opted_out))
            for refusals in map(self._refusals, live["opt_out"].to_pylist()):
                pages += bool(refusals)
                signals.update(set(refusals))
        return pages, dict(sorted(signals.items(), key=lambda item: (-item[1], item[0])))

    def since(self, commit: int, again: Sequence[Sequence[int]] = ()) -> Generator[Batch, None, None]:
        """Also the pages whose host and hash are in `again`. Removals come first. A page's rows are never parted."""
        most = _BATCH_ROWS_TO_EMBED if self._sink.embed else _BATCH_ROWS
        batch, size = Batch([], []), 0
        for url, rows in self._pages(commit, again):
            batch.urls.append(url)
            batch.rows.extend(rows)
            size += sum(len(str(row.get(name))) for row in rows for name in ("text", *JSON_COLUMNS))
            if size >= _BATCH_CHARACTERS or len(batch.rows) >= most or len(batch.urls) >= _BATCH_ROWS:
                yield batch
                batch, size = Batch([], []), 0
        if batch.urls:
            yield batch

    def _pages(self, since: int, again: Sequence[Sequence[int]]) -> Iterator[tuple[str, list[Row]]]:
        store, keys = self._store, pa.table([[host for host, _ in again], [key for _, key in again]], schema=KEYS)
        with Snapshot(store, self._commit) as snapshot:
            state = snapshot.find("state", Wanted.keys(keys), [*KEYS.names, "kept"])
            gone_again = snapshot.rows("urls", Wanted.keys(state.filter(~is_one_of(state["kept"], True))), ["url"])
            if since:
                read_since = snapshot.find("documents", snapshot.after(since, "version"), KEYS.names)
                keys = pa.concat_tables([keys, read_since])
            commit = with_changes(snapshot, since, keys)
        yield from ((row["url"], []) for row in gone_again)
        listed = f"hash IN ({', '.join(str(key) for _, key in again)})" if again else "false"
        touched = _TOUCHED.format(since=since, again=listed)
        with stream(store, commit, _GONE.format(since=since, again=listed), reads=("state", "changes")) as gone:
            yield from ((row["url"], []) for row in as_dicts(gone))
        with (
            stream(store, commit, f"SELECT {PAGE_COLUMNS} FROM raw.live_documents WHERE {touched}")
            if self._chunk_size
            else read(store, self._documents, commit, touched)
        ) as pages:
            for page in as_dicts(pages):
                yield page["url"], [] if self._refusals(page["opt_out"]) else self._rows(page)

    def _refusals(self, opt_out: list[str] | None) -> list[str]:
        if not (self._skips and opt_out):
            return []
        return opt_out if self._skips is True else refusing_ai_input(opt_out)

    def _rows(self, page: Row) -> list[Row]:
        if self._sink.rows == "records":
            return _storable(records_of(page))
        rows = chunks_of(page, self._chunk_size) if self._chunk_size else [{"id": row_id(page["url"]), **page}]
        return [_storable(row) for row in rows]


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("\0", "\ufffd") if value.isascii() else _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_storable(key): _storable(each) for key, each in value.items()}
    return list(map(_storable, value)) if isinstance(value, list) else value
