"""The counts in a commit's `figures` by which code decides. Commits of other kinds than `round` lack most of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from crawlround.causes import Cause

_POSTPONED = (Cause.OUT_OF_TIME, Cause.NOT_ARCHIVED)  # any other URL was deferred because something failed


@dataclass(frozen=True)
class Figures:
    """Of one round, or of several added up."""

    rounds: tuple[int, ...] = ()
    listed: int = 0
    requests: int = 0
    notices: int = 0  # responses that came as pages, and proved to be an error or maintenance notice
    outcomes: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, figures: Mapping[str, Any]) -> "Figures":
        """Empty for a commit that fetched nothing, such as a replay: its outcomes are those of earlier rounds."""
        if "round" not in figures:
            return cls()
        counts: dict[str, Any] = {name: figures.get(name, 0) for name in ("listed", "requests", "notices")}
        counts |= {name: Counter(dict(figures.get(name, ()))) for name in ("outcomes", "causes", "reasons")}
        return cls((figures["round"],), **counts)

    def __add__(self, other: "Figures") -> "Figures":
        return Figures(**{each.name: getattr(self, each.name) + getattr(other, each.name) for each in fields(self)})

    @property
    def pages(self) -> int:
        return max(0, self.outcomes["ok"] + self.outcomes["unchanged"] - self.notices)

    @property
    def failed(self) -> int:
        deferred = max(0, self.outcomes["deferred"] - sum(self.causes[cause] for cause in _POSTPONED))
        return self.outcomes["failed"] + self.outcomes["retry"] + deferred + self.notices

    @property
    def tried(self) -> int:
        return self.pages + self.failed + self.outcomes["redirect"] + self.outcomes["gone"]

    @property
    def was_futile(self) -> bool:
        """Whether a round got nowhere, so that another at once would do no better."""
        is_archive_down = 0 < self.listed == self.causes[Cause.ARCHIVE_FAILED]
        return bool(self.rounds) and (is_archive_down or (not self.requests and set(self.outcomes) <= {"deferred"}))
