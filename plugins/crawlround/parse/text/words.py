"""Cuts text into lower-case words."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlround.parse.native.library import SEED, kernel, lent

_ASCII = bytes(range(128))
_FOLD_ASCII = bytes(
    code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() or chr(code) == "_" else 32
    for code in range(256)
)
_FOLD_ASCII_ONLY = _FOLD_ASCII[:128] + b" " * 128
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff\ufe0e\ufe0f"  # they lie inside words
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_KANA = "\u3041-\u30ff"
_THAI_LAO_BURMESE_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = f"[{_HAN}{_KANA}{_THAI_LAO_BURMESE_KHMER}]+"
_SPARE = bytes(8)  # the kernel reads this many at once
_MAX_ACCENTS = 30
_FEW_SIGNS = 30  # up to here, replacing each in turn beats str.translate


@dataclass(slots=True, frozen=True)
class Words:
    vocabulary: pa.StringArray  # sorted, so that no result depends on which passages were read together
    sequence: np.ndarray  # indexes into it, for one passage after another
    starts: np.ndarray  # of each passage in `sequence`, and the end of the last

    def of(self, passage: int) -> np.ndarray:
        return self.sequence[self.starts[passage] : self.starts[passage + 1]]

    def counted(self) -> tuple[np.ndarray, np.ndarray]:
        """Each passage's distinct words in order, as passage * the vocabulary's size + word, and their counts."""
        pairs, counts = np.empty(len(self.sequence), np.int64), np.empty(len(self.sequence), np.int32)
        given = lent(self.sequence, np.int32) + lent(self.starts, np.int32)
        found = kernel().count_words(*given, len(self.vocabulary), *lent(pairs, np.int64), *lent(counts, np.int32))
        return pairs[:found], counts[:found]


def index_words(passages: list[str]) -> Words:
    """Makes no Python string for a word."""
    spaced = b"\0".join([*map(_spaced, passages), _SPARE])
    size = len(spaced) - len(_SPARE)
    sequence, offsets = np.empty((2, size // 2 + 1), np.int32)
    starts, distinct = np.zeros(len(passages) + 1, np.int32), np.empty(size, np.uint8)
    filled = lent(sequence, np.int32) + lent(starts[1:], np.int32) + lent(distinct) + lent(offsets, np.int32)
    count = kernel().number_words(*lent(spaced), SEED, *filled)
    vocabulary = pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(distinct))
    order = pc.array_sort_indices(vocabulary)
    places = np.empty(count, np.int32)
    places[order.to_numpy()] = np.arange(count)
    return Words(vocabulary.take(order), places.take(sequence[: starts[-1]]), starts)


def _spaced(text: str) -> bytes:
    """UTF-8 with nothing but spaces between the words."""
    data = text.encode(errors="replace")
    if len(data) == len(text):
        return data.translate(_FOLD_ASCII)
    unusual = set(data.translate(None, _ASCII).decode())
    signs = [character for character in unusual if _is_sign(character)]
    if len(signs) == len(unusual) and unusual.isdisjoint(_INVISIBLE):  # plain text with typographic punctuation
        return data.translate(_FOLD_ASCII_ONLY)
    text = _without(text, signs)
    if accents := "".join(filter(_is_accent, unusual)):  # normalising takes quadratic time over a long run of them
        text = re.sub(f"[{''.join(sorted(accents))}]{{{_MAX_ACCENTS},}}", "", text)
    text = unicodedata.normalize("NFKC", text).lower()
    letters = "".join(unusual)
    if not unicodedata.is_normalized("NFKC", letters := _without(letters, signs)):
        letters = unicodedata.normalize("NFKC", letters)  # "½" brings a new sign
        text = _without(text, [character for character in set(letters) if _is_sign(character)])
    if max(letters, default="") >= "\u0e00" and re.search(_UNSPACED, letters):
        is_japanese = 10 * len(re.findall(f"[{_KANA}]", text)) > len(re.findall(f"[{_HAN}]", text))
        text = re.sub(_UNSPACED, _pairs if is_japanese else _segment, text)
    return text.encode(errors="replace").translate(_FOLD_ASCII)


@lru_cache(maxsize=16384)
def _is_sign(character: str) -> bool:
    return character in _INVISIBLE or unicodedata.category(character)[0] not in "LMN"


@lru_cache(maxsize=16384)
def _is_accent(character: str) -> bool:
    return bool(unicodedata.combining(unicodedata.normalize("NFKD", character)[0]))


def _without(text: str, signs: list[str]) -> str:
    replacements = {sign: "" if sign in _INVISIBLE else " " for sign in signs}
    if len(signs) > _FEW_SIGNS:
        return text.translate(str.maketrans(replacements))
    for sign, replacement in replacements.items():
        text = text.replace(sign, replacement)
    return text


def _segment(run: re.Match[str]) -> str:
    if min(run[0]) < "\u3400":
        return _pairs(run)
    import rjieba  # loads a large dictionary

    return f" {' '.join(rjieba.cut(run[0]))} "


def _pairs(run: re.Match[str]) -> str:
    """Overlapping pairs of characters stand in for words where there is no dictionary."""
    letters = run[0]
    return f" {' '.join(map(str.__add__, letters, letters[1:])) or letters} "
