"""What a page and its links say, in a form that any topic can be held against without reading the page again."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from crawlround.frontier.focus import WORDS_VERSION
from crawlround.frontier.focus.words import terms_in, url_words
from crawlround.ids import rule_id, text_id
from crawlround.meaning.model import Model
from crawlround.meaning.stems import stem_language

# In characters. A page's subject shows early, and these limits keep a long page as cheap as a short one.
_TEXT_READ, _LEAD, _TEXT_SEARCHED = 2_000, 300, 4_000
_AROUND_A_LINK, _LONGEST_ANCHOR = 70, 100
_TITLE_COUNTS = 3  # times
_PAGE_TOKENS, _LINK_TOKENS = 64, 24
# Some models put all texts close together. What these unrelated ones share is then taken off every vector.
_UNRELATED = """tax return, violin lesson, desert rain, football scores, kidney surgery, wooden chair, election night,
    printer driver, wedding cake, ancient Rome, cheap flights, prime numbers, sheep farming, court ruling, fur coat"""
_CLOSE_TOGETHER = 0.7  # the length of their mean


class Links(NamedTuple):
    targets: list[int]
    anchor_terms: list[bytes]
    context_terms: list[bytes]
    anchors: list[str] | None  # only for a model


class Meaning(NamedTuple):
    language: str
    terms: bytes
    vector: bytes | None


def model_id(model: Model | None) -> int:
    """Meanings can be compared only if this is the same."""
    return rule_id([WORDS_VERSION, model and model.identity])


def opening_of(blocks: Sequence[str]) -> str:
    """As much of a page's text as is looked at."""
    taken, left = [], _TEXT_SEARCHED
    for block in blocks:
        taken.append(block[:left])
        if (left := left - len(block) - 1) <= 0:
            break
    return "\n".join(taken)


def meaning_of(title: str, text: str, language: str | None, model: Model | None) -> Meaning:
    terms, title = terms_in(language), title[:_LEAD]
    counted = terms.of(title) * _TITLE_COUNTS + terms.of(text[:_LEAD]) + terms.of(text[:_TEXT_READ])
    vector = packed(embedded(model, [f"{title}\n{text}"], max_tokens=_PAGE_TOKENS)[0]) if model else None
    return Meaning(stem_language(language), counted, vector)


def links_of(text: str, links: Sequence[str], anchors: Sequence[str], language: str | None, for_model: bool) -> Links:
    """A link's context is what surrounds the first place where the text has its anchor. One in a menu has none."""
    terms, contexts = terms_in(language), []
    anchors = [anchor[:_LONGEST_ANCHOR] for anchor in anchors]
    for anchor in anchors:
        if len(anchor) > 1 and (start := text.find(anchor)) >= 0:
            contexts.append(terms.of(_around(text, start, start + len(anchor))))
        else:
            contexts.append(b"")
    return Links(
        list(map(text_id, links)), list(map(terms.of_anchor, anchors)), contexts, anchors if for_model else None
    )


def _around(text: str, start: int, end: int) -> str:
    """Without the words that the limits would cut: each stump would be stemmed as a new word."""
    first, last = max(start - _AROUND_A_LINK, 0), end + _AROUND_A_LINK
    first = first and (text.find(" ", first, start) + 1 or first)
    if last < len(text) and (space := text.rfind(" ", end, last)) >= 0:
        last = space
    return f"{text[first:start]} {text[end:last]}"


def link_vectors(model: Model, urls: Sequence[str], anchors: Sequence[str | None]) -> list[bytes]:
    """Of each URL's anchor and the last part of its path."""
    texts = []
    for url, anchor in zip(urls, anchors, strict=True):
        name = "".join(url_words(url)[-1:])
        texts.append(anchor if anchor and name.lower() in anchor.lower() else f"{name} {anchor or ''}".strip())
    return list(map(packed, embedded(model, texts, max_tokens=_LINK_TOKENS))) if texts else []


def embedded(model: Model, texts: Sequence[str], query: bool = False, max_tokens: int | None = None) -> np.ndarray:
    return model.embed(texts, query=query, max_tokens=max_tokens) - _common_part(model)


@lru_cache(maxsize=4)
def _common_part(model: Model) -> np.ndarray:
    mean = model.embed([text.strip() for text in _UNRELATED.split(",")]).mean(axis=0)
    return mean * (np.linalg.norm(mean) > _CLOSE_TOGETHER)


def packed(vector: np.ndarray) -> bytes:
    """A byte for each number. The vector's length is lost."""
    return np.rint(vector * (127 / max(np.abs(vector).max(), 1e-12))).astype(np.int8).tobytes()


def unpacked(vectors: Sequence[bytes | None], size: int) -> np.ndarray:
    """Rows of length 1, or of 0 where there is no vector."""
    joined = b"".join(vector or bytes(size) for vector in vectors)
    rows = np.frombuffer(joined, np.int8).reshape(len(vectors), size).astype(np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
