"""The keys by which a page is compared with others. They lie in the store, so they are part of its format."""

from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from crawlround.dedup.sketch import make_sketch
from crawlround.ids import text_id
from crawlround.parse.model import Draft, Text
from crawlround.parse.text import OnlyFurniture
from crawlround.parse.words import index_words

MIN_WORDS = 30  # shorter text is compared exactly, together with its title
MIN_TELLING_WORDS = 5  # shorter text says nothing of what the body holds

_AT_ONCE = 8192  # terms; bounds the memory that their bits take


class Fingerprint(NamedTuple):
    digest: int
    exact: int
    simhash: int
    sketch: bytes | None


def fingerprint(draft: Draft, text: Text) -> Fingerprint:
    words = index_words(text.text)
    titled = text_id(f"{draft.title or ''}\0{text.text}")
    digest = text_id(f"{titled} {sorted(draft.opt_out)}") if draft.opt_out else titled  # an opt-out is a change too
    hashes = _hashes(text.terms)
    # Numbers are what most often differs between copies: dates, counters, prices. The sketch still sees them.
    is_number = np.fromiter(map(str.isdigit, text.terms), bool, len(text.terms))
    folded = simhash(hashes, np.array(text.weights, np.float64) * ~is_number)
    if len(words.sequence) < MIN_TELLING_WORDS or isinstance(text, OnlyFurniture):
        return Fingerprint(digest, titled ^ draft.body_id, folded, None)
    if len(words.sequence) < MIN_WORDS:
        return Fingerprint(digest, titled, folded, None)
    if text.terms[: len(words.distinct)] != words.distinct:
        hashes = _hashes(words.distinct)
    return Fingerprint(digest, text_id(text.text), folded, make_sketch(hashes[words.sequence]))


def simhash(hashes: np.ndarray, weights: np.ndarray) -> int:
    """Charikar's SimHash, as a signed number."""
    sums = np.zeros(64)
    for start in range(0, len(hashes), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        bits = np.unpackbits(hashes[part].astype(">u8").view(np.uint8)).reshape(-1, 64)
        sums += weights[part] @ bits.astype(np.float64)
    return int.from_bytes(np.packbits(sums > weights.sum() / 2).tobytes(), signed=True)


def _hashes(words: list[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))
