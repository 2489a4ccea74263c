"""What a caller asks of a round, and what `generate` decides."""

from dataclasses import dataclass, field
from typing import Literal

SMALL_ROUND = 5_000  # pages; under `continue_for`, such rounds follow one another in one task


@dataclass
class RoundRequest:
    """Plain values only: it travels to a Spark driver as JSON. Times are seconds since 1970."""

    run: str | None = None  # a DAG run; one that has already committed a round gets no second
    logical_date: float | None = None
    replay_if_crawled: bool = False  # replay the rounds of `logical_date`, if it has any
    date_ends: float | None = None  # and those of any other run or command from `logical_date` until this time
    backfill: bool = False  # `backfill.missing` decides about a date without a round
    extra_seeds: list[str] = field(default_factory=list)
    size: int | None = None  # in place of `round.size`
    recrawl_before: float | None = None  # pages visited after this time are not fetched again
    followed_until: float | None = None  # until then another round follows at once, so this one may end early
    replay_rounds: list[int] = field(default_factory=list)
    replay_since: float | None = None
    replay_hosts: list[str] = field(default_factory=list)
    confirm: list[str] | None = None  # let these hosts' held removals through; an empty list means all
    is_manual: bool = False  # the first round of a run that a person began, which looks at held pages at once
    has_reread: bool = False  # a round's worth has just been read again from the archive, so crawling comes next


@dataclass
class Decision:
    action: Literal["crawl", "resume", "replay", "nothing"]
    message: str  # one sentence for the user
    commit: int | None = None  # the number that the work will be committed under; the later stages take it
    round: int | None = None
    urls: int = 0  # pages in the fetch list, or to be replayed
    round_follows: bool = False  # this is a reread, and pages are due as well
