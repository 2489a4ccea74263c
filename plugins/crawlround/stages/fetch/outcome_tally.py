"""Counts a round's outcomes, for its figures and its log."""

from collections import Counter
from dataclasses import dataclass, field

from crawlround.causes import Cause
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_batches

_COLUMNS = ["kind", "result", "cause", "reason", "url", "depth", "step"]
_SEEDS_NAMED = 20


@dataclass
class OutcomeTally:
    """Of pages; sitemaps and feeds are left out."""

    reached: int = 0  # of the listed URLs, those whose turn came
    results: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)  # of those that gave no page, like `reasons`
    reasons: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # a URL for each reason
    failed_seeds: dict[str, str] = field(default_factory=dict)  # the reasons of the first few

    def add(self, files: Files, paths: list[str]) -> "OutcomeTally":
        """Takes in files of `outcomes`."""
        for batch in read_batches(files, paths, _COLUMNS):
            for kind, result, cause, reason, url, depth, step in zip(
                *(batch[n].to_pylist() for n in _COLUMNS), strict=True
            ):
                if kind != "page":
                    continue
                self.results[result] += 1
                self.reached += step == 0 and cause != Cause.OUT_OF_TIME
                if result in ("ok", "unchanged", "redirect"):
                    continue
                self.causes[cause] += 1
                self.reasons[reason] += 1
                self.examples.setdefault(reason, url)
                if depth == 0 and cause != Cause.OUT_OF_TIME and len(self.failed_seeds) < _SEEDS_NAMED:
                    self.failed_seeds[url] = reason
        return self

    def commonest(self, most: int) -> list[tuple[str, int]]:
        return sorted(self.reasons.items(), key=lambda pair: (-pair[1], pair[0]))[:most]
