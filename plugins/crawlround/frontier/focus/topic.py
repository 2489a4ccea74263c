"""A topic, and how near pages and links are to it. No score depends on what else is scored with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crawlround.frontier.focus.meanings import unpacked
from crawlround.frontier.focus.words import TERM_NUMBERS, TERM_SIZE, terms_in, url_words

FULL_SCORE = 10_000  # scores are whole numbers up to this
ON_TOPIC = 0.3  # the relevance from which a page counts as on topic

# From a cosine to a score, such that ON_TOPIC lies between the pages on a topic and the rest.
_WORDS_GAIN, _MODEL_GAIN = 4.0, 1.4
_MODEL_FLOOR = 0.05  # the cosine that unrelated texts reach
_MODEL_SHARE = 0.6  # of a page's score, where there is a model
# Added to a short text's squared length, so that one word alone proves little.
_ANCHOR_PADDING, _CONTEXT_PADDING = 20.0, 100.0
_OF_A_FOLDER = 0.7  # what the earlier parts of a path count, beside the last


@dataclass
class Bags:
    """Many texts' terms, one entry for each."""

    count: int
    owners: np.ndarray
    terms: np.ndarray
    weights: np.ndarray | float = 1.0

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "Bags":
        sizes = np.fromiter(map(len, texts), np.int64, len(texts)) // TERM_SIZE
        return cls(len(texts), np.repeat(np.arange(len(texts)), sizes), np.frombuffer(b"".join(texts), np.int32))

    def counted(self) -> "Bags":
        """Each text's terms once, weighted by the logarithm of their count."""
        pairs, counts = np.unique(self.owners * TERM_NUMBERS + self.terms, return_counts=True)
        return Bags(self.count, pairs // TERM_NUMBERS, pairs % TERM_NUMBERS, 1 + np.log(counts))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, values, self.count)


@dataclass
class Topic:
    """A TF-IDF vector of length 1, the IDF that goes with it, and the model's vector if there is a model."""

    terms: np.ndarray
    weights: np.ndarray
    known_terms: np.ndarray
    rarities: np.ndarray  # an unknown term has the highest
    vector: np.ndarray

    @property
    def is_empty(self) -> bool:
        return not (len(self.terms) or self.vector.any())

    @cached_property
    def rarity(self) -> np.ndarray:
        return _dense(self.known_terms, self.rarities, self.rarities.max(initial=1))

    @cached_property
    def _weight(self) -> np.ndarray:
        return _dense(self.terms, self.weights, 0)

    def of_pages(self, terms: Sequence[bytes], vectors: Sequence[bytes | None]) -> np.ndarray:
        return self.of_bags(Bags.of(terms).counted(), unpacked(vectors, len(self.vector)))

    def of_bags(self, pages: Bags, vectors: np.ndarray) -> np.ndarray:
        by_words = self._by_words(pages, 0)
        if not len(self.vector):
            return _whole(by_words)
        return _whole((1 - _MODEL_SHARE) * by_words + _MODEL_SHARE * self._by_model(vectors))

    def of_anchors(self, terms: Sequence[bytes]) -> np.ndarray:
        return _whole(self._by_words(Bags.of(terms), _ANCHOR_PADDING))

    def of_contexts(self, terms: Sequence[bytes]) -> np.ndarray:
        return _whole(self._by_words(Bags.of(terms), _CONTEXT_PADDING))

    def of_urls(self, urls: Sequence[str], languages: Sequence[str | None]) -> np.ndarray:
        names, folders = [], []
        for url, language in zip(urls, languages, strict=True):
            terms, parts = terms_in(language), url_words(url)
            names.append(terms.of("".join(parts[-1:])))
            folders.append(terms.of(" ".join(parts[:-1])))
        return np.maximum(self.of_anchors(names), _OF_A_FOLDER * self.of_anchors(folders)).astype(np.int32)

    def of_link_vectors(self, vectors: Sequence[bytes | None]) -> np.ndarray:
        return _whole(self._by_model(unpacked(vectors, len(self.vector))))

    def _by_words(self, texts: Bags, padding: float) -> np.ndarray:
        values = self.rarity[texts.terms].astype(np.float64) * texts.weights
        cosines = texts.sums(values * self._weight[texts.terms]) / np.sqrt(texts.sums(values**2) + padding + 1e-9)
        return np.tanh(_WORDS_GAIN * cosines)

    def _by_model(self, vectors: np.ndarray) -> np.ndarray:
        return np.tanh(_MODEL_GAIN * np.maximum((vectors * self.vector).sum(axis=1) - _MODEL_FLOOR, 0))


def _dense(terms: np.ndarray, values: np.ndarray, others: float) -> np.ndarray:
    dense = np.full(TERM_NUMBERS, others, np.float32)
    dense[terms] = values
    return dense


def _whole(scores: np.ndarray) -> np.ndarray:
    return np.rint(scores * FULL_SCORE).astype(np.int32)
