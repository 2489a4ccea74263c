"""Calls the user's embedding function, and checks what it returns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from crawlround.errors import CrawlError, UsageError
from crawlround.sinks.base import Row

TEXTS_IN_A_CALL = 64


class Embedder:
    def __init__(self, key: str, function: Callable[[list[str]], Any]) -> None:
        self.count = 0
        self._key, self._function = key, function
        self._size: int | None = None

    def fill_in(self, rows: list[Row], stored: list[Row]) -> None:
        """Sets each row's `embedding`. A text that one of the stored rows has keeps its vector."""
        vectors = {row["text"]: row["embedding"] for row in stored if row.get("text") and row.get("embedding")}
        # Models pad the texts of a call to the longest.
        texts = sorted({row["text"] for row in rows if row["text"]} - vectors.keys(), key=lambda t: (len(t), t))
        for start in range(0, len(texts), TEXTS_IN_A_CALL):
            some = texts[start : start + TEXTS_IN_A_CALL]
            vectors.update(zip(some, self._embed(some), strict=True))
        for row in rows:
            row["embedding"] = vectors.get(row["text"])
        self.count += len(texts)

    def _embed(self, texts: list[str]) -> list[list[float]]:
        try:
            result = self._function(list(texts))
            result = list(result) if hasattr(result, "__next__") else result
        except (Exception, SystemExit) as error:
            raise CrawlError(f"{self._key} failed: {type(error).__name__}: {error}") from error
        try:
            vectors = np.asarray(result, np.float32)
        except (TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise UsageError(
                f"{self._key} was given {len(texts)} texts, and must return as many lists of numbers, all of one "
                f"length. It returned {repr(result)[:80]}"
            )
        if not np.isfinite(vectors).all():
            raise CrawlError(f"{self._key} returned a vector with NaN or infinity in it.")
        self._size = self._size or vectors.shape[1]
        if vectors.shape[1] != self._size:
            raise UsageError(f"{self._key} returned vectors of {self._size} numbers, and then of {vectors.shape[1]}.")
        return vectors.tolist()
