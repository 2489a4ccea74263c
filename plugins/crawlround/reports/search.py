"""The best pages for some words: BM25 over the weighted terms, raised by PageRank."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawlround.config.text import quoted
from crawlround.engines.startup import keep_pandas_out
from crawlround.errors import CrawlError, UsageError
from crawlround.parse.text.words import index_words
from crawlround.reports.search_index import EVERY_ROW, look_up, remove_outdated
from crawlround.store.commits import Commit, Store
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_table
from crawlround.store.schemas import STATE

MAX_WORDS = 32
_SATURATION = 4.0  # BM25's k1. Above the usual 1.2, because a word in the title already weighs 5.
_LENGTH_SHARE = 0.5  # BM25's b
_RANK_SHARE = 0.05  # what a page gains each time that its rank doubles
_INDEXED_FROM = 8 * 2**20  # bytes of documents; fewer are read as fast as an index
_THREADS = 4
_SNIPPET = 200  # characters


@dataclass(frozen=True)
class Hit:
    """A page that `search` found. The title and the snippet are plain text from the site."""

    url: str
    title: str | None
    snippet: str
    score: float
    rank: float | None


class _File(NamedTuple):
    hashes: np.ndarray
    versions: np.ndarray
    weights: np.ndarray  # a line for each term, with a number for each row


def search(store: Store, words: str, limit: int = 10) -> list[Hit]:
    """Pages that have all of the words come before those that have some."""
    keep_pandas_out()
    terms = index_words([words]).vocabulary.to_pylist()
    if not 0 < len(terms) <= MAX_WORDS:
        raise UsageError(f"{quoted(words)} has {len(terms)} words to search for. Give from 1 to {MAX_WORDS}.")
    commit = store.latest()
    try:
        return _search(store.files, commit, terms, max(limit, 0)) if commit.documents else []
    except (OSError, pa.ArrowException) as error:
        raise CrawlError(
            f"The store {store.files.root} could not be read: {error}\n"
            "If this happens again, `crawlround verify` names what is damaged."
        ) from error


def _search(files: Files, commit: Commit, terms: list[str], limit: int) -> list[Hit]:
    paths = commit.paths("documents")
    keep = sum(commit.tables["documents"].values()) >= _INDEXED_FROM
    remove_outdated(files, paths)
    with ThreadPoolExecutor(_THREADS) as pool:
        read = list(pool.map(partial(_read_file, files, [EVERY_ROW, *terms], keep), paths))
        hashes, versions, weights = (np.concatenate(column, axis=-1) for column in zip(*read, strict=True))
        live, ranks = _live_rows(files, commit, hashes, versions)
        lengths, weights = weights[0, live], weights[1:, live]
        if not lengths.any():
            raise UsageError("The kept pages have no terms. Set `parse: {terms: true}`, and replay their rounds.")
        scores = _scores(weights, lengths, ranks)
        found = np.flatnonzero(scores)
        best = found[np.lexsort((hashes[live[found]], -scores[found], ~weights[:, found].all(axis=0)))[:limit]]
        starts = np.cumsum([0, *(len(file.hashes) for file in read)])
        numbers = starts.searchsorted(live[best], "right") - 1
        pages = pool.map(partial(_read_page, files), [paths[n] for n in numbers], live[best] - starts[numbers])
        return [
            Hit(page["url"], page["title"], _snippet(page["text"] or "", terms), round(score, 4), rank or None)
            for page, score, rank in zip(pages, scores[best].tolist(), ranks[best].tolist(), strict=True)
        ]


def _read_file(files: Files, terms: list[str], keep: bool, path: str) -> _File:
    with files.open(path) as stream:
        keys = pq.ParquetFile(stream).read(["hash", "version"], use_threads=False)
    weights = np.zeros((len(terms), keys.num_rows), np.float32)
    for term, postings in look_up(files, path, terms, keep).items() if keys.num_rows else ():
        weights[terms.index(term), postings.rows] = postings.weights
    return _File(keys["hash"].to_numpy(), keys["version"].to_numpy(), weights)


def _live_rows(files: Files, commit: Commit, hashes: np.ndarray, versions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are a kept page's live version, and the ranks of those."""
    state = read_table(files, commit.paths("state"), STATE, ["hash", "version", "rank", "kept"])
    state = state.filter(state["kept"])
    kept, current, ranks = (state[name].to_numpy() for name in ("hash", "version", "rank"))
    order = np.argsort(kept)
    places = order[kept[order].searchsorted(hashes).clip(max=len(kept) - 1)]
    live = np.flatnonzero((kept[places] == hashes) & (current[places] == versions))
    return live, np.nan_to_num(ranks[places[live]])


def _scores(weights: np.ndarray, lengths: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    pages_with = np.count_nonzero(weights, axis=1)
    rarity = np.log1p((len(lengths) - pages_with + 0.5) / (pages_with + 0.5))
    saturation = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / lengths.mean())
    relevance = (rarity[:, None] * weights * (_SATURATION + 1) / (weights + saturation)).sum(axis=0)
    return relevance * (1 + _RANK_SHARE * np.log2(1 + ranks / (ranks.mean() or 1)))


def _read_page(files: Files, path: str, row: int) -> dict[str, Any]:
    with files.open(path) as stream:
        file, group = pq.ParquetFile(stream), 0
        while row >= (size := file.metadata.row_group(group).num_rows):
            row, group = row - size, group + 1
        (page,) = file.read_row_group(group, ["url", "title", "text"], use_threads=False).slice(row, 1).to_pylist()
        return page


def _snippet(text: str, terms: list[str]) -> str:
    """The first stretch of text that has as many of the terms as any."""
    # Scripts without spaces have no edges between their words.
    patterns = [rf"\b{re.escape(term)}\b" if max(term) < "\u0e00" else re.escape(term) for term in terms]
    matches = [found for found, _ in zip(re.finditer("|".join(patterns), text, re.I), range(200), strict=False)]

    def terms_after(first: re.Match[str]) -> int:
        return len({found[0].lower() for found in matches if 0 <= found.start() - first.start() < _SNIPPET * 3 // 4})

    place = max(matches, key=terms_after).start() if matches else 0
    start = max(place - _SNIPPET // 4, text.rfind("\n", 0, place) + 1)
    if is_cut := start > 0 and text[start - 1] != "\n":
        start = text.find(" ", start, place) + 1 or start
    shown = " ".join(text[start : start + _SNIPPET].split())
    if start + _SNIPPET < len(text):
        shown = f"{shown.rpartition(' ')[0] or shown} …"
    return f"… {shown}" if is_cut else shown
