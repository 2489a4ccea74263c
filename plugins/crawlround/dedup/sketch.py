"""A one-permutation MinHash of three-word shingles, which confirms what SimHash proposes.

Each shingle's hash falls into one of the bins. A bin keeps 16 bits of its lowest hash, or 0 if it has none.
"""

import numpy as np

BINS = 128
MIN_RESEMBLANCE = 0.8

_BIN_SHIFT = np.uint64(57)
_EMPTY = np.uint64(2**64 - 1)
_BY_POSITION = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


def make_sketch(word_hashes: np.ndarray) -> bytes:
    shingles = word_hashes[:-2] * _BY_POSITION[0] + word_hashes[1:-1] * _BY_POSITION[1] + word_hashes[2:]
    lowest = np.full(BINS, _EMPTY)
    np.minimum.at(lowest, (shingles >> _BIN_SHIFT).view(np.int64), shingles)
    return (~lowest).astype("<u2").tobytes()


def resemblances(sketch: bytes, others: list[bytes]) -> np.ndarray:
    """For each of the others, an estimate of the Jaccard index of the two sets of shingles."""
    own, theirs = np.frombuffer(sketch, "<u2"), np.frombuffer(b"".join(others), "<u2").reshape(-1, BINS)
    used = ((theirs | own) != 0).sum(axis=1)
    return 1 - (theirs != own).sum(axis=1) / np.maximum(used, 1)
