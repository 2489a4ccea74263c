"""Gives a sink's rows their vectors."""

from collections.abc import Callable
from typing import Any

from crawlround.errors import CrawlError, UsageError
from crawlround.meaning.model import TEXTS_IN_A_CALL, CheckedFunction
from crawlround.sinks.base import Row


class Embedder:
    def __init__(self, key: str, function: Callable[[list[str]], Any]) -> None:
        self.count = 0
        self._embed = CheckedFunction(key, function)

    def fill_in(self, rows: list[Row], stored: list[Row]) -> dict[str, str]:
        """Sets each row's `embedding`, and returns the reason for each id whose text the function fails on.

        A text that one of the stored rows has keeps its vector.
        """
        vectors = {row["text"]: row["embedding"] for row in stored if row.get("text") and row.get("embedding")}
        # Models pad the texts of a call to the longest.
        texts = sorted({row["text"] for row in rows if row["text"]} - vectors.keys(), key=lambda t: (len(t), t))
        failed: dict[str, str] = {}
        for start in range(0, len(texts), TEXTS_IN_A_CALL):
            self._embed_or_split(texts[start : start + TEXTS_IN_A_CALL], vectors, failed)
        for row in rows:
            row["embedding"] = vectors.get(row["text"])
        self.count += len(texts) - len(failed)
        return {row["id"]: failed[row["text"]] for row in rows if row["text"] in failed}

    def require_working(self) -> None:
        self._embed(["A short text."])

    def _embed_or_split(self, texts: list[str], vectors: dict[str, list[float]], failed: dict[str, str]) -> None:
        try:
            vectors.update(zip(texts, self._embed(texts).tolist(), strict=True))
        except UsageError:
            raise
        except CrawlError as error:
            self.require_working()
            if len(texts) == 1:
                failed[texts[0]] = str(error)
                return
            self._embed_or_split(texts[: len(texts) // 2], vectors, failed)
            self._embed_or_split(texts[len(texts) // 2 :], vectors, failed)


def other_length(given: int, stored: int) -> UsageError:
    return UsageError(
        f"`embed` returns vectors of {given} numbers, and the destination holds vectors of {stored}. If you have "
        "changed the model, give the function a new name, and the next sync rebuilds the destination."
    )
