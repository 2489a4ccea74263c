"""The model that scores blocks: weights for names and words, and decision trees over those and other features.

scripts/train_model.py makes model.npz. docs/text.md credits the labelled pages that it was trained on.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from crawlround.parse.native.library import kernel, lent

SHIPPED = Path(__file__).with_name("model.npz")
FORK = np.dtype([("feature", np.int32), ("value", np.float32)])


@dataclass(frozen=True)
class Model:
    names: dict[str, int]  # how far each of `names.evidence_of` speaks for content
    words: np.ndarray  # the same for each bucket of `features.hashed_words`
    trees: np.ndarray  # a row of forks for each; see native/trees.c
    width: int  # the number of features

    def scores(self, features: np.ndarray) -> np.ndarray:
        """For each row, the log odds that its block is content."""
        scores, depth = np.empty(len(features), np.float32), self.trees.shape[1].bit_length() - 2
        rows = lent(features, np.float32)
        kernel().sum_trees(*lent(self.trees, FORK), depth, *rows, self.width, *lent(scores, np.float32))
        return scores

    def save(self, path: Path) -> None:
        names, weights = (
            np.frombuffer("\0".join(self.names).encode(), np.uint8),
            np.array([*self.names.values()], np.int16),
        )
        np.savez_compressed(path, names=names, weights=weights, words=self.words, trees=self.trees, width=self.width)


@cache
def shipped_model() -> Model:
    with np.load(SHIPPED) as arrays:
        names = dict(zip(arrays["names"].tobytes().decode().split("\0"), arrays["weights"].tolist(), strict=True))
        return Model(names, arrays["words"], arrays["trees"].astype(FORK), int(arrays["width"]))
