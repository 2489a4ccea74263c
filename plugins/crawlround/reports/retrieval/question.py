"""From what a person or an agent asks to Tantivy's queries. Nothing in it is syntax but a phrase in double quotes."""

import re
from itertools import pairwise

from tantivy import Occur, Query, Searcher

from crawlround.config.text import quoted
from crawlround.errors import UsageError
from crawlround.meaning.stems import stems
from crawlround.reports.retrieval.passages import SCHEMA

_TITLES_WEIGHT = 0.15  # on top of what their words count among the passage's
_NEIGHBOURS_WEIGHT = 0.1  # for two of the question's words that stand together in the passage too
_MOST_TERMS = 32  # of a longer question, the rarest
_SENTENCE = 3  # words
_MOST_CHARACTERS = 10_000
_PHRASE = re.compile(r'(?<!\w)["“„]([^"“”„]+)["”“](?!\w)')


class Question:
    def __init__(self, text: str) -> None:
        self.text = text[:_MOST_CHARACTERS]
        if not stems(self.text):
            raise UsageError(f"{quoted(text)} has 0 words to search for. Give at least one.")

    def terms(self, language: str) -> list[str]:
        """Without stop words, unless there is nothing else."""
        return stems(self.text, language, stop_words=False) or stems(self.text, language)

    def without_phrases(self) -> "Question | None":
        """For a sentence that only quotes something, such as an error message."""
        rest, phrases = _PHRASE.subn(" ", self.text)
        return Question(_PHRASE.sub(r" \1 ", self.text)) if phrases and len(stems(rest)) >= _SENTENCE else None

    def queries(self, searcher: Searcher, languages: list[str]) -> tuple[Query, Query, Query]:
        """What a passage must match; a quick query that finds candidates; and the one that scores them.

        The question is stemmed in each language of the corpus, and put to that language's pages.
        """
        readings: dict[tuple[tuple[str, ...], ...], list[str]] = {}
        for language in languages:
            phrases = (tuple(run) for phrase in _PHRASE.findall(self.text) if (run := stems(phrase, language)))
            reading = tuple(stems(self.text, language)), tuple(self.terms(language)), *phrases
            readings.setdefault(reading, []).append(language)
        required, quick, exact = [], [], []
        for (words, terms, *wanted), alike in readings.items():
            conditions = [_phrase(phrase) for phrase in wanted]
            pages = [one_of("language", alike)] if len(readings) > 1 else []
            required.append(restricted(Query.all_query(), *pages, *conditions))
            counts = {term: searcher.doc_freq("words", term) for term in terms}
            rarest = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)[:_MOST_TERMS]
            parts = [Query.term_query(SCHEMA, "words", term, "freq") for term in rarest]
            parts += [Query.boost_query(Query.term_query(SCHEMA, "titles", t, "freq"), _TITLES_WEIGHT) for t in rarest]
            quick.append(restricted(any_of(parts), *pages, *conditions))
            places = [place for place, word in enumerate(words) if word in rarest]
            runs = list(dict.fromkeys(words[start : end + 1] for start, end in pairwise(places) if end - start <= 3))
            parts += [Query.boost_query(_phrase(run), _NEIGHBOURS_WEIGHT) for run in runs[:_MOST_TERMS]]
            exact.append(restricted(any_of(parts), *pages))
        return any_of(required), any_of(quick), any_of(exact)


def any_of(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def one_of(field: str, values: list[int] | list[str]) -> Query:
    return Query.term_set_query(SCHEMA, field, values)


def restricted(query: Query, *conditions: Query) -> Query:
    """The conditions add nothing to the score."""
    clauses = [(Occur.Must, Query.const_score_query(condition, 0)) for condition in conditions]
    return Query.boolean_query([(Occur.Must, query), *clauses]) if clauses else query


def _phrase(words: tuple[str, ...]) -> Query:
    return (
        Query.phrase_query(SCHEMA, "words", list(words)) if words[1:] else Query.term_query(SCHEMA, "words", words[0])
    )
