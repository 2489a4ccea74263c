"""What a step takes out of a page must not live on in its description, its metadata or the text of its links."""

import re
from collections.abc import Collection, Iterator
from typing import Any

_SPACED = r"[^\W\u2e80-\ud7ff]++"
_WORD = re.compile(rf"{_SPACED}(?:[@.+'’-]{_SPACED})*+|[\u3041-\ud7ff]+")  # a mail address is one word
_JOINT = re.compile("['’-]")
_LONGEST_ENDING = 2  # letters, as in "we'll"
_GAP = "…"
_GAPS = re.compile(rf"{_GAP}(?:\s*+{_GAP})++")


def words_in(value: Any) -> set[str]:
    """Of a text, or of all the texts in a list or mapping."""
    return {form for text in _texts(value) for word in _WORD.findall(text) for form in _forms(word)}


def without_words(value: Any, words: Collection[str]) -> Any:
    """Web addresses and the keywords of JSON-LD stay as they are."""
    if isinstance(value, dict):
        return {
            name: item
            if name.startswith("@") and name != "@value" and isinstance(item, str)
            else without_words(item, words)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [without_words(item, words) for item in value]
    if not isinstance(value, str) or (value.startswith(("http://", "https://")) and " " not in value):
        return value
    left = _WORD.sub(lambda word: _GAP if any(form in words for form in _forms(word[0])) else word[0], value)
    return value if left == value else _GAPS.sub(_GAP, left)


def _forms(word: str) -> list[str]:
    """Itself, and the words that it is made of: "Ann's" and "Ann-owned" both give away "Ann"."""
    word = word.lower()
    parts = _JOINT.split(word) if "@" not in word else []
    return [word, *(part for part in parts if len(part) > _LONGEST_ENDING)] if parts[1:] else [word]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
