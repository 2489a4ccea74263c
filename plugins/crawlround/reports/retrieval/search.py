"""The best passage of each of the best pages. An index stays open, so that a process's later searches are quick."""

import re
import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawlround.config.model import Settings
from crawlround.config.text import quoted
from crawlround.engines.startup import keep_pandas_out
from crawlround.errors import CrawlError, UsageError
from crawlround.meaning.model import Model, load_model
from crawlround.meaning.stems import stems
from crawlround.reports.retrieval import folders
from crawlround.reports.retrieval.index import WordIndex, word_index
from crawlround.reports.retrieval.passages import passage_of, plain_text
from crawlround.reports.retrieval.question import Question
from crawlround.reports.retrieval.ranking import best_pages
from crawlround.reports.retrieval.vectors import Space, Vectors
from crawlround.store.commits import Commit, Store
from crawlround.web.urls import parse_host

EMBEDDED_WHILE_ONE_WAITS = 300  # chunks, which is some ten seconds
_SNIPPET = 200  # characters
_KEPT_OPEN = 4


@dataclass(frozen=True)
class Hit:
    """A page that `search` found, and its best chunk. All text is the site's: `text` is Markdown, the rest plain."""

    url: str
    title: str | None
    snippet: str
    score: float
    rank: float | None
    link: str
    headings: list[str]
    text: str


class Results(NamedTuple):
    hits: list[Hit]
    unembedded: int = 0  # chunks that still lack a vector; until none does, only words count

    @property
    def warning(self) -> str | None:
        advice = "Each search embeds some, and `crawlround search` embeds all."
        return (
            f"Only words count, since {self.unembedded:,} passages have no vector yet. {advice}"
            if self.unembedded
            else None
        )


class _Open:
    """One store's index and vectors, as of the last search."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.key: Any = None
        self.index: WordIndex | None = None
        self.vectors: tuple[str, Vectors] | None = None
        self.space: Space | None = None

    def at(
        self, store: Store, commit: Commit, size: int, model: Model | None, most: int | None, afresh: bool
    ) -> tuple[WordIndex, Space | None, int]:
        key = commit.store_id, commit.number, commit.committed_at, size, model and model.identity
        with self.lock:
            if afresh or key != self.key or self.index is None:
                self.index, self.space, self.key = word_index(store, commit, size, afresh), None, key
            left = 0
            if model and self.space is None:
                if not self.vectors or self.vectors[0] != model.identity:
                    self.vectors = model.identity, Vectors(store.files, model)
                left = self.vectors[1].complete(self.index, most)
                self.space = None if left else self.vectors[1].space()
            return self.index, self.space, left


_open: OrderedDict[str, _Open] = OrderedDict()
_opening = threading.Lock()


def search(
    store: Store,
    settings: Settings,
    words: str,
    limit: int = 10,
    site: str | None = None,
    *,
    for_ai: bool = False,
    most_embedded: int | None = None,
) -> Results:
    """`for_ai` leaves out the pages that refuse AI input. `most_embedded` bounds the wait for missing vectors."""
    keep_pandas_out()
    question, model, host = Question(words), load_model(settings), site and parse_host(site)
    if site and not host:
        raise UsageError(f"{quoted(site)} is not a host name. Write one such as docs.example.org.")
    commit = store.latest()
    if not commit.documents or limit <= 0:
        return Results([])
    vector = model.embed([question.text], query=True)[0] if model else None

    def attempt(afresh: bool) -> Results:
        index, space, left = _opened(store).at(store, commit, settings.chunks.size, model, most_embedded, afresh)
        meaning = (space, vector) if space and space.size and vector is not None else None
        if meaning and meaning[0].size != len(meaning[1]):
            raise UsageError(
                f"embedding.model: {settings.embedding.model} now gives vectors of another length. "
                f"Give it a new name, or delete {store.files.uri(folders.VECTORS)}."
            )
        wanted = meaning, min(limit, commit.documents), host or None, for_ai
        found = best_pages(index, question, *wanted)
        if not found and (loose := question.without_phrases()):
            found = best_pages(index, loose, *wanted)
        return Results([_hit(passage_of(index.searcher.doc(at)), question, *rest) for at, *rest in found], left)

    try:
        return attempt(afresh=False)
    except BaseException as error:
        # Tantivy meets damage only when it reads it, and then raises one of these.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
    try:
        return attempt(afresh=True)
    except OSError as error:
        raise CrawlError(f"The search index of {store.files.root} could not be built: {error}") from error


def _opened(store: Store) -> _Open:
    with _opening:
        _open[store.files.root] = found = _open.pop(store.files.root, None) or _Open()
        if len(_open) > _KEPT_OPEN:
            _open.popitem(last=False)
        return found


def _hit(passage: dict[str, Any], question: Question, score: float, rank: float) -> Hit:
    language = passage.pop("language")
    snippet = _snippet(plain_text(passage["text"]), set(question.terms(language)), language)
    return Hit(**passage, snippet=snippet, score=round(score, 4), rank=rank or None)


def _snippet(text: str, terms: set[str], language: str) -> str:
    """The first stretch of text that has as many of the terms as any."""
    words = re.finditer(r"\S{1,30}", text)
    matches = [(word.start(), found) for word in words if (found := terms.intersection(stems(word[0], language)))]

    def terms_after(place: int) -> int:
        return len(set().union(*(found for at, found in matches if 0 <= at - place < _SNIPPET * 3 // 4)))

    place = max((at for at, _ in matches[:50]), key=terms_after, default=0)
    start = max(min(place - _SNIPPET // 4, len(text) - _SNIPPET), 0)
    start = start and (text.find(" ", start, place) + 1 or start)
    shown = text[start : start + _SNIPPET]
    if start + _SNIPPET < len(text):
        shown = f"{shown.rpartition(' ')[0] or shown} …"
    return f"… {shown}" if start else shown
