"""Weighs the words of many texts at once, so that no step is taken in Python for each word or term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlround.parse.model import Text
from crawlround.parse.text.words import Words, index_words

MAX_TERM = 100  # characters


@dataclass(slots=True, frozen=True)
class Terms:
    """A text's terms and weights lie from its entry in `starts` to the next, in the vocabulary's order."""

    words: Words  # its first passages are the texts
    indexes: np.ndarray  # into the vocabulary
    weights: np.ndarray
    starts: np.ndarray

    def as_lists(self) -> tuple[pa.ListArray, pa.ListArray]:
        terms = self.words.vocabulary.take(pa.array(self.indexes))
        starts = pa.array(self.starts, pa.int32())
        weights = pa.array(self.weights.astype(np.float32))
        return pa.ListArray.from_arrays(starts, terms), pa.ListArray.from_arrays(starts, weights)


def weigh(texts: Sequence[Text]) -> Terms:
    stressed = [(number, *passage) for number, text in enumerate(texts) for passage in text.stressed]
    about = [(number, *passage) for number, text in enumerate(texts) for passage in text.about]
    passages = [(number, 1, text.text) for number, text in enumerate(texts)] + stressed + about
    words = index_words([passage for _, _, passage in passages])
    size = max(len(words.vocabulary), 1)

    pairs, counts = words.counted()
    in_texts, in_stressed = pairs.searchsorted([len(texts) * size, (len(texts) + len(stressed)) * size])
    terms, weights = pairs[:in_texts], counts[:in_texts].astype(np.float64)

    passage, word = np.divmod(pairs[in_texts:], size)
    owners, factors = (np.array([each[column] for each in passages], np.int64)[passage] for column in (0, 1))
    added, is_about = owners * size + word, np.arange(in_texts, len(pairs)) >= in_stressed
    # Bold type may cover only part of a word, so only what is said about a text can bring a new term.
    is_in_text = _is_among(added, terms)
    new, counted = np.unique(added[is_about & ~is_in_text]), is_about | is_in_text
    places = terms.searchsorted(new)
    terms, weights = np.insert(terms, places, new), np.insert(weights, places, 0)
    gains = factors * np.where(is_about, 1, counts[in_texts:])
    np.add.at(weights, terms.searchsorted(added[counted]), gains[counted])

    owners, indexes = np.divmod(terms, size)
    is_short = (pc.utf8_length(words.vocabulary).to_numpy() <= MAX_TERM)[indexes]
    return Terms(words, indexes[is_short], weights[is_short], owners[is_short].searchsorted(np.arange(len(texts) + 1)))


def _is_among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.searchsorted(values) != ordered.searchsorted(values, "right")
