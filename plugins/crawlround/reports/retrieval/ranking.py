"""Orders passages by BM25 and, with a model, by their vectors too; and pages by their passages and their PageRank."""

from typing import NamedTuple

import numpy as np
from tantivy import DocAddress, Occur, Query

from crawlround.reports.retrieval.index import WordIndex
from crawlround.reports.retrieval.passages import SCHEMA
from crawlround.reports.retrieval.question import Question, one_of, restricted
from crawlround.reports.retrieval.vectors import Space

_CANDIDATES = 200  # passages, by words and by vectors each
_VECTORS_SHARE = 0.6
_FURTHER_PASSAGES = (0.2, 0.15, 0.1, 0.05, 0.05)  # what a page gains from its next best ones
_LINKS_SHARE = 0.5  # what a passage of nothing but links loses: an index names every subject, and explains none
_RANK_SHARE = 0.05  # what a page gains each time that its rank doubles


class Found(NamedTuple):
    address: DocAddress  # of a page's best passage
    score: float
    rank: float


def best_pages(
    index: WordIndex,
    question: Question,
    meaning: tuple[Space, np.ndarray] | None,
    limit: int,
    site: str | None,
    for_ai: bool,
) -> list[Found]:
    """`meaning` has the question's vector. `for_ai` leaves out the pages that refuse AI input."""
    searcher = index.searcher
    required, quick, exact = question.queries(searcher, index.languages)
    conditions = [Query.term_query(SCHEMA, "site", site, "basic")] if site else []
    if for_ai and searcher.doc_freq("vector", 0):
        conditions.append(Query.all_query().and_must_not_match(one_of("vector", [0])))
    candidates = one_of("id", _by_words(index, restricted(quick, *conditions), limit))
    if meaning:
        space, vector = meaning
        close = one_of("vector", space.nearest(vector, site, max(_CANDIDATES, 4 * limit)))
        candidates = candidates.or_should_match(restricted(close, required))
    query = Query.boolean_query([(Occur.Must, Query.const_score_query(candidates, 0)), (Occur.Should, exact)])
    hits = searcher.search(query, 20 * max(_CANDIDATES, 4 * limit), count=False).hits
    if not hits:
        return []
    scores, addresses = np.array([score for score, _ in hits]), [address for _, address in hits]
    if meaning:
        scores = _fused(scores, space.cosines(vector, _values(index, "vector", addresses)))
    scores *= 1 - _LINKS_SHARE * (np.array(_values(index, "links", addresses)) / 100) ** 2
    pages, ids = _values(index, "page", addresses), _values(index, "id", addresses)
    places: dict[int, list[int]] = {}
    for place in np.lexsort((np.array(ids), -scores)).tolist():
        places.setdefault(pages[place], []).append(place)
    ranks = index.ranks(list(places))
    gains = 1 + _RANK_SHARE * np.log2(1 + ranks / index.mean_rank)
    found = []
    for (best, *others), rank, gain in zip(places.values(), ranks.tolist(), gains.tolist(), strict=True):
        # Squared, so that passages with only the question's commonest word add little.
        further = zip(_FURTHER_PASSAGES, (scores[others] / (scores[best] or 1)) ** 2, strict=False)
        score = scores[best] * (1 + sum(share * part for share, part in further))
        found.append(Found(addresses[best], float(score * gain), rank))
    return sorted(found, key=lambda page: -page.score)[:limit]


def _by_words(index: WordIndex, query: Query, limit: int) -> list[int]:
    """The ids of the best passages. It asks again if a few long documents take all the places."""
    ids: list[int] = []
    pages: set[int] = set()
    size = max(_CANDIDATES, 4 * limit)
    while True:
        others = query.and_must_not_match(one_of("page", list(pages))) if pages else query
        addresses = [address for _, address in index.searcher.search(others, size, count=False).hits]
        ids += _values(index, "id", addresses)
        pages.update(_values(index, "page", addresses))
        if len(addresses) < size or len(pages) >= limit:
            return ids


def _fused(by_words: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Each on a scale up to 1. A passage without a vector is judged by its words alone."""
    by_words = by_words / (by_words.max() or 1)
    if np.isnan(cosines).all():
        return by_words
    low, high = min(np.nanmin(cosines), np.nanmax(cosines) - 0.2), np.nanmax(cosines)
    by_meaning = np.where(np.isnan(cosines), by_words, (cosines - low) / (high - low))
    return (1 - _VECTORS_SHARE) * by_words + _VECTORS_SHARE * by_meaning


def _values(index: WordIndex, field: str, addresses: list[DocAddress]) -> list[int]:
    return index.searcher.fast_field_values(field, addresses)  # type: ignore[return-value]
