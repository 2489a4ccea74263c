"""What a link adds to the path of its page. Filters show by adding the same words again and again: /parts/oak/teak.

state/sql/shaped.sql compares these steps across a host.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from crawlround.ids import text_id

_WORDS = re.compile(r"[^/+,;|~]+").findall
_ESCAPED_SEPARATOR = re.compile("%(?:2B|2C|3B|7C)", re.I)
_EXTENSION = re.compile(r"\.(?:html?|php|aspx?)$")
_MOST_ADDED = 2  # a value, or a name and its value


class PathStep(NamedTuple):
    added: int | None = None  # a hash of the words that the path has beside those of its parent
    words: int | None = None  # how many it has in all
    word_set: int | None = None  # a hash of them in any order; None if the step repeats a word


_NO_STEP = PathStep()


def path_step(url: str, parent: str | None) -> PathStep:
    if parent is None or len(url) <= len(parent) or "?" in url:
        return _NO_STEP
    words, before = _words(url), _words(parent)
    if not 0 < len(words) - len(before) <= _MOST_ADDED:
        return _NO_STEP
    added = list(words)
    for word in before:
        if word not in added:
            return _NO_STEP
        added.remove(word)
    if all(map(str.isdigit, added)):  # dates, pages and map tiles
        return _NO_STEP
    repeats = all(word in before for word in added)
    return PathStep(text_id("/".join(sorted(added))), len(words), None if repeats else text_id("/".join(sorted(words))))


@lru_cache(maxsize=256)
def _words(url: str) -> list[str]:
    return _WORDS(_ESCAPED_SEPARATOR.sub("/", _EXTENSION.sub("", url)))
