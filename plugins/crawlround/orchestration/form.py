"""What the user types into the trigger form, or gives as a run's `conf`. It counts, or the log says why not."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from crawlround.config.seeds import parse_seed, split_seeds
from crawlround.errors import UsageError
from crawlround.stages.request import Decision

KEYS = ("extra_seeds", "round_size")


@dataclass(frozen=True)
class Form:
    extra_seeds: list[str] = field(default_factory=list)
    round_size: int | None = None

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> "Form":
        """In a DAG of the user's own, Airflow has checked nothing."""
        lines, size = values.get("extra_seeds") or [], values.get("round_size")
        if size is not None and not (str(size).isdecimal() and int(size) > 0):
            raise UsageError(f"round_size: {size!r} is not a whole number from 1 up.")
        texts = [text for line in (lines if isinstance(lines, list) else [lines]) for text in split_seeds(str(line))]
        seeds = {text: parse_seed(text) for text in texts}
        if wrong := [text for text, url in seeds.items() if url is None]:
            raise UsageError(f"extra_seeds: not an http(s) URL: {', '.join(map(repr, wrong))}")
        return cls(list(dict.fromkeys(filter(None, seeds.values()))), None if size is None else int(size))

    def unused(self, decision: Decision, why_no_round: str | None) -> list[str]:
        """Warnings. `why_no_round` is set where `generate` did not get as far as reading the seeds."""
        if why_no_round:
            given = [name for name in KEYS if getattr(self, name)]
            return [f"{name} was not used: {why_no_round}" for name in given]
        if self.extra_seeds and decision.action == "nothing":
            return ["extra_seeds: none of them is due. `crawlround why` explains each URL."]
        if self.round_size and decision.action == "resume" and decision.urls < self.round_size:
            return ["round_size was not used: the interrupted round keeps its shorter list."]
        return []


def unknown_keys(conf: Mapping[str, Any], known: Collection[str]) -> list[str]:
    """Warnings."""
    return [
        f"The run's conf has the key {key!r}, which the crawl does not use."
        + "".join(f" Did you mean {close}?" for close in get_close_matches(key, KEYS, 1))
        for key in conf
        if key not in known
    ]
