"""What a repair tells its user."""

from dataclasses import dataclass, field

from crawlround.store.commits import Commit


@dataclass
class Report:
    """Each entry is a sentence."""

    found: list[str] = field(default_factory=list)
    mended: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # what could not be brought back
    commit: Commit | None = None
