"""Refines the stated topic from the best pages so far, by Rocchio's method.

It starts from the crawl file's words and examples each time, and they keep half the weight, so the topic cannot drift.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crawlround.frontier.focus.meanings import Meaning, embedded, unpacked
from crawlround.frontier.focus.topic import FULL_SCORE, Bags, Topic
from crawlround.frontier.focus.words import terms_in
from crawlround.meaning.model import Model

_PASSES = 2
_BEST_SHARE, _FEWEST_BEST, _MOST_BEST = 1 / 6, 3, 60
_OF_THE_TOP = 0.2  # a page is learned from only with this share of the best score
_WORDS_PULL, _MODEL_PULL = 1.0, 1.5  # the best pages' weight beside the stated topic's
_FULLY_TRUSTED = 50  # pages; fewer pull less
_BY_CHANCE, _CONVINCING = 0.15, 0.4  # the score of the best few pages, by the stated topic alone
_TERMS_KEPT = 100
# On a site that is all about the topic, its words are on every page, and must still count.
_LEAST_RARITY, _STATED_RARITY = 0.3, 2.0
_OF_A_LANGUAGE = 0.1  # the share of pages from which the topic is also stemmed in their language


def learn(
    about: str | None,
    pages: Sequence[Meaning],
    examples: Sequence[int],
    model: Model | None,
    languages: Sequence[str] = (),
) -> Topic:
    """`examples` are indexes into `pages`. Without `languages`, those of the pages are taken."""
    stated_terms = _stated_terms(about or "", languages or _main_languages(pages))
    sample = _Sample(pages, stated_terms)
    words = _unit(np.isin(sample.known, stated_terms) * sample.rarities)
    vector = _unit(embedded(model, [about or "topic"], query=True)[0]) * bool(about) if model else np.empty(0)
    vectors = unpacked([page.vector for page in pages], len(vector))
    if examples:
        words = _unit(words + _strongest(sample.mean_of(np.array(examples))))
        vector = _unit(vector + _unit(vectors[list(examples)].mean(axis=0)))
    topic = sample.topic(words, vector)
    trust = _trust(topic.of_bags(sample.bags, vectors))
    for _ in range(_PASSES):
        best = _best(topic.of_bags(sample.bags, vectors), examples)
        if len(best) < 2 or not trust:
            break
        typical = np.maximum(sample.mean_of(best) - sample.mean, 0)
        towards = _unit(vectors[best].mean(axis=0) - vectors.mean(axis=0))
        # The root lets many fitting words count for more than a few strong ones.
        pulled = words + _WORDS_PULL * trust * _strongest(np.sqrt(typical) * sample.are_shared(best))
        topic = sample.topic(_unit(pulled), _unit(vector + _MODEL_PULL * trust * towards))
    return topic


class _Sample:
    """The pages as TF-IDF vectors of length 1, over the terms in `known`."""

    def __init__(self, pages: Sequence[Meaning], stated_terms: np.ndarray) -> None:
        self.bags = Bags.of([page.terms for page in pages]).counted()
        self.known = np.union1d(self.bags.terms, stated_terms)
        self._columns = self.known.searchsorted(self.bags.terms)
        pages_with = np.bincount(self._columns, minlength=len(self.known))
        self.rarities = np.log((len(pages) + 1) / (np.maximum(pages_with, 1) + 0.5)).clip(0) + _LEAST_RARITY
        stated = self.known.searchsorted(stated_terms)
        self.rarities[stated] = np.maximum(self.rarities[stated], _STATED_RARITY)
        values = self.rarities[self._columns] * self.bags.weights
        self._values = values / np.sqrt(self.bags.sums(values**2))[self.bags.owners]
        self.mean = self.mean_of(np.arange(len(pages)))

    def mean_of(self, pages: np.ndarray) -> np.ndarray:
        own = np.isin(self.bags.owners, pages)
        return np.bincount(self._columns[own], self._values[own], len(self.known)) / max(len(pages), 1)

    def are_shared(self, pages: np.ndarray) -> np.ndarray:
        """Which terms stand on more than one of these. Any other would only make its own page look relevant."""
        return np.bincount(self._columns[np.isin(self.bags.owners, pages)], minlength=len(self.known)) > 1

    def topic(self, words: np.ndarray, vector: np.ndarray) -> Topic:
        """With numbers as they are stored, so that it scores alike before and after."""
        used, known = np.flatnonzero(words), self.known.astype(np.int32)
        weights, rarities = words[used].astype(np.float32), self.rarities.astype(np.float32)
        return Topic(known[used], weights, known, rarities, vector.astype(np.float32))


def _main_languages(pages: Sequence[Meaning]) -> list[str]:
    counts = Counter(page.language for page in pages)
    return [language for language, count in counts.items() if count >= _OF_A_LANGUAGE * len(pages)] or ["en"]


def _stated_terms(about: str, languages: Sequence[str]) -> np.ndarray:
    """The topic's language is not known, so a word is left out if any of these has it for a stop word."""
    by_word = [[terms_in(language).of(word) for language in languages] for word in about.split()]
    return np.unique(np.frombuffer(b"".join(b"".join(forms) for forms in by_word if all(forms)), np.int32))


def _trust(as_stated: np.ndarray) -> float:
    """From the pages' scores. Until some are really on the topic, the best ones would only lead away from it."""
    if not len(as_stated):
        return 0
    evidence = np.sort(as_stated)[-_FEWEST_BEST:].mean() / FULL_SCORE
    return min(len(as_stated) / _FULLY_TRUSTED, 1) * float(np.interp(evidence, (_BY_CHANCE, _CONVINCING), (0, 1)))


def _best(scores: np.ndarray, examples: Sequence[int]) -> np.ndarray:
    count = min(max(_FEWEST_BEST, int(len(scores) * _BEST_SHARE)), _MOST_BEST)
    order = np.argsort(-scores, kind="stable")[:count]
    others = np.delete(scores, list(examples))  # an example is far closer to the topic than any other page can be
    return order[scores[order] > _OF_THE_TOP * others.max(initial=0)]


def _strongest(weights: np.ndarray) -> np.ndarray:
    kept = np.zeros(len(weights))
    strongest = np.argsort(-weights, kind="stable")[:_TERMS_KEPT]
    kept[strongest] = weights[strongest]
    return _unit(kept)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.sqrt((vector**2).sum())), 1e-12)
