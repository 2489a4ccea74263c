"""The keys by which a page is compared with others. They lie in the store, so they are part of its format."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from crawlround.dedup.sketch import make_sketch
from crawlround.ids import text_id
from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.text.terms import Terms

MIN_WORDS = 30  # shorter text is compared exactly, together with its title
MIN_TELLING_WORDS = 5  # shorter text says nothing of what the body holds

_BITS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(256, 8).astype(np.float64)


class Fingerprint(NamedTuple):
    exact: int
    simhash: int
    sketch: bytes | None


def fingerprints(parsed_pages: Sequence[ParsedPage], texts: Sequence[Text], terms: Terms) -> list[Fingerprint]:
    vocabulary = terms.words.vocabulary
    spelled = vocabulary.cast(pa.binary()).to_numpy(zero_copy_only=False)
    hashes = np.fromiter(map(xxh3_64_intdigest, spelled), np.uint64, len(spelled))
    # Numbers are what most often differs between copies: dates, counters, prices. The sketch still sees them.
    is_number = np.fromiter(map(str.isdigit, vocabulary.to_numpy(zero_copy_only=False)), bool, len(spelled))
    folded = _simhashes(hashes[terms.indexes], terms.weights * ~is_number[terms.indexes], terms.starts)
    return [
        _fingerprint(parsed, text, folded[number], hashes[terms.words.of(number)])
        for number, (parsed, text) in enumerate(zip(parsed_pages, texts, strict=True))
    ]


def _fingerprint(parsed: ParsedPage, text: Text, simhash: int, word_hashes: np.ndarray) -> Fingerprint:
    if len(word_hashes) >= MIN_WORDS and not text.is_bare:
        return Fingerprint(text_id(text.text), simhash, make_sketch(word_hashes))
    titled = text_id(f"{parsed.title or ''}\0{text.text}")
    is_telling = len(word_hashes) >= MIN_TELLING_WORDS and not text.is_bare
    return Fingerprint(titled if is_telling else titled ^ parsed.body_id, simhash, None)


def _simhashes(hashes: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> list[int]:
    """Charikar's SimHash of each text, as a signed number. Weights are summed by a byte's value, then by its bits."""
    count = len(starts) - 1
    owners = np.repeat(np.arange(count), np.diff(starts))
    slots = owners * 256
    by_byte = hashes.astype(">u8").view(np.uint8).reshape(-1, 8).T
    sums = np.hstack(
        [np.bincount(slots + byte, weights, 256 * count).reshape(count, 256) @ _BITS_OF_A_BYTE for byte in by_byte]
    )
    majorities = sums > np.bincount(owners, weights, count)[:, None] / 2
    return np.packbits(majorities).view(">i8").tolist()
