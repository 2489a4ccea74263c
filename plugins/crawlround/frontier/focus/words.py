"""Turns text into term numbers. They lie in the store; see WORDS_VERSION."""

import re
from array import array
from functools import cache, lru_cache
from string import ascii_lowercase, ascii_uppercase, punctuation
from urllib.parse import unquote

from xxhash import xxh3_64_intdigest

from crawlround.meaning.stems import stem_language, stems

TERM_NUMBERS = 1 << 20  # stems are hashed into so many, so that a topic is an array whatever the vocabulary
TERM_SIZE = 4  # bytes

_MOST_CACHED, _LONGEST_CACHED = 200_000, 40  # words; bytes
# Stemming would do this too, but then each word would be cached in many forms.
_PLAINER = bytes.maketrans(
    (ascii_uppercase + punctuation).encode(), (ascii_lowercase + " " * len(punctuation)).encode()
)
_MOST_ANCHORS = 4_096
_MOST_OF_A_URL = 200  # characters
_EXTENSION = re.compile(r"\.\w{2,5}(?=$|\?)")
_URL_WORDS = re.compile(r"[^\W\d_]{2,}").findall
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Terms(dict[bytes, bytes]):
    """The term numbers of one language's words, as 32-bit integers. Looking a word up is faster than stemming it."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.of_anchor = lru_cache(maxsize=_MOST_ANCHORS)(self.of)  # menus repeat

    def __missing__(self, word: bytes) -> bytes:
        found = stems(word.decode(), self._language, stop_words=False)
        numbers = array("i", [xxh3_64_intdigest(s.encode()) % TERM_NUMBERS for s in found if not s.isdigit()]).tobytes()
        if len(self) > _MOST_CACHED:
            self.clear()
        if len(word) <= _LONGEST_CACHED:
            self[word] = numbers
        return numbers

    def of(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.encode(errors="ignore").translate(_PLAINER).split()))


def terms_in(language: str | None) -> Terms:
    return _terms(stem_language(language))


@cache
def _terms(language: str) -> Terms:
    return Terms(language)


def url_words(url: str) -> list[str]:
    """The words of each part of a URL's path that has any. The query counts towards the last."""
    path = _EXTENSION.sub("", url[url.find("/", 8) :])[-_MOST_OF_A_URL:]
    parts = (" ".join(_URL_WORDS(_CAMEL_CASE.sub(" ", unquote(part)))) for part in path.split("/"))
    return [part for part in parts if part]
