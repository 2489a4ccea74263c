"""The chunks' vectors. They lie in the store by a hash of their text, so that no text is embedded twice."""

import json
import logging
import time
import uuid
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tantivy import DocAddress, FieldType, Query

from crawlround.errors import CrawlError
from crawlround.ids import row_id
from crawlround.machine import cores
from crawlround.meaning.model import Model
from crawlround.reports.retrieval import folders
from crawlround.reports.retrieval.index import WordIndex
from crawlround.reports.retrieval.passages import SCHEMA, passage_of, text_to_embed
from crawlround.store.fs.base import Files
from crawlround.web.urls import host_of

log = logging.getLogger(__name__)

_COLUMNS = pa.schema({"key": pa.int64(), "host": pa.string(), "vector": pa.large_binary()})  # a byte for each number
_TEXTS_IN_A_FILE = 1000  # the most that a kill can waste
_MOST_FILES = 32
_COMPARED_EXACTLY = 10_000  # of more vectors than this, the signs of their numbers choose which
_PROGRESS = "vectors.json"


class Vectors:
    def __init__(self, store: Files, model: Model) -> None:
        self._model, self._folder = model, f"{folders.VECTORS}/{row_id(model.identity)}"
        self._places = [store, folders.cache_of(store)]  # the second is for one who may not write to the store
        self._files: dict[str, pa.Table] = {}

    def complete(self, index: WordIndex, most: int | None) -> int:
        """Embeds up to `most` of the index's chunks that have no vector. Returns how many are left."""
        with folders.locked(index.folder):
            self._load()
            done = self._progress(index)
        if done == index.updates:
            return 0
        keys, addresses = _entries(index, done)
        lacking = np.flatnonzero(~np.isin(keys, self._keys()))
        logged = time.monotonic()
        for start in range(0, len(now := lacking[:most]), _TEXTS_IN_A_FILE):
            if time.monotonic() - logged > 10:
                logged = time.monotonic()
                log.info("Embedding: %s of %s passages are done.", f"{start:,}", f"{len(lacking):,}")
            some = now[start : start + _TEXTS_IN_A_FILE]
            self._embed(index, keys[some], [addresses[place] for place in some])
        if len(now) == len(lacking):
            with folders.locked(index.folder):
                self._tidy(index)
                progress = [index.built, sorted(self._files), index.updates]
                (index.folder / _PROGRESS).write_text(json.dumps(progress))
        return len(lacking) - len(now)

    def space(self) -> "Space":
        return Space(pa.concat_tables([_COLUMNS.empty_table(), *self._files.values()]))

    def _progress(self, index: WordIndex) -> int:
        """The last update of the index whose chunks are all known to have vectors."""
        with suppress(OSError, ValueError):
            built, paths, updates = json.loads((index.folder / _PROGRESS).read_bytes())
            if built == index.built and paths and self._files.keys() >= set(paths):
                return min(updates, index.updates)
        return 0

    def _load(self) -> None:
        held, self._files = self._files, {}
        for files in self._places:
            for path in (f"{self._folder}/{name}" for name in files.names(self._folder)):
                if (table := held[path] if path in held else _read(files, path)) is not None:
                    self._files[path] = table

    def _keys(self) -> np.ndarray:
        return np.concatenate([np.empty(0, np.int64), *(table["key"].to_numpy() for table in self._files.values())])

    def _embed(self, index: WordIndex, keys: np.ndarray, addresses: list[DocAddress]) -> None:
        passages = [passage_of(index.searcher.doc(address)) for address in addresses]
        vectors = self._model.embed(list(map(text_to_embed, passages)), threads=cores())
        scaled = np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)).astype(np.int8)
        hosts = [host_of(passage["url"]) for passage in passages]
        self._add(pa.table([keys, hosts, [vector.tobytes() for vector in scaled]], schema=_COLUMNS))

    def _add(self, table: pa.Table) -> None:
        path = f"{self._folder}/{uuid.uuid4().hex}.parquet"
        try:
            _write(self._places[0], path, table)
        except (OSError, CrawlError):
            _write(self._places[1], path, table)
        self._files[path] = table

    def _tidy(self, index: WordIndex) -> None:
        """Joins the small files when there are many, and all when a third of the vectors belong to no chunk."""
        paths = sorted(self._files, key=lambda path: self._files[path].num_rows)
        is_wasteful = sum(table.num_rows for table in self._files.values()) > 1.5 * index.searcher.num_docs + 1000
        if not is_wasteful and len(paths) <= _MOST_FILES:
            return
        paths = paths if is_wasteful else paths[: -_MOST_FILES // 4]
        joined = pa.concat_tables([self._files.pop(path) for path in paths])
        keys, firsts = np.unique(joined["key"].to_numpy(), return_index=True)
        self._add(joined.take(firsts[np.isin(keys, _entries(index, 0)[0])] if is_wasteful else firsts))
        for files in self._places:
            with suppress(OSError, CrawlError):
                for path in paths:
                    files.remove(path)


class Space:
    """Vectors in memory, by key."""

    def __init__(self, table: pa.Table) -> None:
        self._keys, self._rows = np.unique(table["key"].to_numpy(), return_index=True)
        self._table, self._hosts = table, table["host"].take(self._rows).combine_chunks().dictionary_encode()
        self.size = len(table["vector"][0].as_py()) if table.num_rows else 0
        blocks = [
            np.frombuffer(chunk.buffers()[2], np.int8, len(chunk) * self.size, chunk.offset * self.size).reshape(
                -1, self.size
            )
            for chunk in table["vector"].chunks
            if len(chunk)
        ]
        self._blocks, self._starts = blocks, np.cumsum([0, *map(len, blocks)])

    def nearest(self, vector: np.ndarray, site: str | None, count: int) -> list[int]:
        """The keys of the closest vectors."""
        places = np.arange(len(self._keys))
        if site:
            names = self._hosts.dictionary.to_pylist()
            wanted = np.array([f"www.{name}" == site or f".{name}".endswith(f".{site}") for name in names], bool)
            places = places[wanted[self._hosts.indices.to_numpy()]]
        if len(places) > _COMPARED_EXACTLY:
            centre, signs = self._signs
            distances = np.zeros(len(self._keys), np.int16)
            for word, words in zip(_signs(vector[None] / np.abs(vector).max() * 127, centre)[0], signs, strict=True):
                distances += np.bitwise_count(words ^ word)
            places = places[np.argpartition(distances[places], _COMPARED_EXACTLY // 4)[: _COMPARED_EXACTLY // 4]]
        return self._keys[places[np.argsort(-self._cosines(vector, places), kind="stable")[:count]]].tolist()

    def cosines(self, vector: np.ndarray, keys: list[int]) -> np.ndarray:
        """NaN for a key without a vector."""
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._cosines(vector, places), np.nan)

    def _cosines(self, vector: np.ndarray, places: np.ndarray) -> np.ndarray:
        rows, vectors = self._rows[places], np.empty((len(places), self.size), np.float32)
        numbers = self._starts.searchsorted(rows, "right") - 1
        for number in np.unique(numbers):
            vectors[numbers == number] = self._blocks[number][rows[numbers == number] - self._starts[number]]
        return np.einsum("ij,j", vectors, vector) / np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1))

    @cached_property
    def _signs(self) -> tuple[np.ndarray, np.ndarray]:
        centre = sum(block.sum(axis=0, dtype=np.int64) for block in self._blocks) / self._starts[-1]
        signs = np.concatenate([_signs(block, centre.astype(np.int8)) for block in self._blocks])
        return centre, np.ascontiguousarray(signs[self._rows].T)


def forget_host(store: Files, host: str) -> None:
    """For a purge. The index of words goes, and the other hosts' vectors stay, since they are expensive."""
    for files in (store, folders.cache_of(store)):
        for path in files.sizes(folders.FOLDER):
            table = _read(files, path) if path.startswith(f"{folders.VECTORS}/") else None
            if table is not None and host not in table["host"].unique().to_pylist():
                continue
            if table is not None and (others := table.filter(pc.field("host") != host)).num_rows:
                _write(files, f"{path.rpartition('/')[0]}/{uuid.uuid4().hex}.parquet", others)
            files.remove(path)
        for folder in (folders.WORDS, folders.FOLDER):
            if not files.sizes(folder):
                files.remove(folder)


def _signs(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    bits = np.packbits(vectors > centre, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)


def _entries(index: WordIndex, after_update: int) -> tuple[np.ndarray, list[DocAddress]]:
    """The distinct keys of the chunks that later updates added, and an entry for each."""
    query = Query.range_query(SCHEMA, "update", FieldType.Integer, after_update + 1, index.updates)
    count = index.searcher.search(query, 1).count  # type: ignore[attr-defined]
    addresses = [address for _, address in index.searcher.search(query, count or 1, count=False).hits]
    keys, firsts = np.unique(np.array(index.searcher.fast_field_values("vector", addresses), np.int64), True)
    return keys[keys != 0], [addresses[first] for first in firsts[keys != 0]]


def _read(files: Files, path: str) -> pa.Table | None:
    """None if the file is damaged or has just gone. Its chunks are then embedded again."""
    with suppress(OSError, pa.ArrowException), files.open(path) as stream:
        return pq.ParquetFile(stream, page_checksum_verification=True).read(use_threads=False)
    return None


def _write(files: Files, path: str, table: pa.Table) -> None:
    with files.writing(path) as stream:
        pq.write_table(table, stream, compression="none", use_dictionary=["host"], write_page_checksum=True)
