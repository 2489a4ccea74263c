"""Runs the fetcher against the scripted web, and keeps all that it publishes."""

import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawlround.config.model import Settings
from crawlround.fetch.fetcher import fetch
from crawlround.fetch.model import FetchJob, HostState, Item, Outcome, Segment
from crawlround.warc.reader import read_response
from tests.support.web import Request, Web

AGENT = "kindbot/2.0 (+https://kindbot.test/)"
_numbers = itertools.count()


@dataclass
class Fetched:
    segments: list[Segment] = field(default_factory=list)

    @property
    def outcomes(self) -> dict[str, Outcome]:
        found = [outcome for segment in self.segments for outcome in segment.outcomes]
        by_url = {outcome.url: outcome for outcome in found}
        assert len(by_url) == len(found), "a URL has two outcomes"
        return by_url

    @property
    def hosts(self) -> dict[str, HostState]:
        return {state.name: state for segment in self.segments for state in segment.hosts}

    @property
    def memory(self) -> dict[str, Any]:
        """What the next round's job would be given."""
        return {
            "hosts": self.hosts,
            "dns": {entry.name: entry for segment in self.segments for entry in segment.dns},
            "robots": {entry.origin: entry for segment in self.segments for entry in segment.robots},
        }

    def verdict(self, url: str) -> tuple[str, str | None]:
        return self.outcomes[url].result, self.outcomes[url].reason

    def results(self, urls: Iterable[str]) -> list[str]:
        outcomes = self.outcomes
        return [outcomes[url].result for url in urls]

    def pause(self, host: str) -> float:
        """Seconds left."""
        return max(0.0, self.hosts[host].paused_until - time.time())

    def record(self, url: str) -> bytes:
        outcome = self.outcomes[url]
        (segment,) = (segment for segment in self.segments if outcome in segment.outcomes)
        return segment.warc.read_bytes()[outcome.offset : outcome.offset + outcome.length]

    def stored(self, url: str) -> tuple[dict[str, str], bytes]:
        _, headers, body = read_response(self.record(url))
        return dict(headers), body


Fetcher = Callable[..., Fetched]


def run_fetch(
    web: Web,
    folder: Path,
    listed: Iterable[str | Item],
    *,
    seconds: float = 30,
    done: Iterable[str] = (),
    job: dict[str, Any] | None = None,
    **settings: Any,
) -> Fetched:
    """No delay and no sitemaps, unless `settings` ask for them."""
    items = [Item(entry, position) if isinstance(entry, str) else entry for position, entry in enumerate(listed)]
    usual = {"seeds": [], "agent": AGENT, "politeness": {"delay": 0}, "sitemaps": {"enabled": False}}
    network = web.network | settings.pop("network", {})
    fetched = Fetched()
    whole = Settings.model_validate(usual | settings | {"network": network})
    fields = {"publish": fetched.segments.append, **(job or {})}
    fetch(items, FetchJob(whole, f"task{next(_numbers)}", folder, time.time() + seconds, **fields), done)
    if "should_stop" not in fields:
        firsts = {url for url, outcome in fetched.outcomes.items() if outcome.step == 0}
        assert firsts == {item.url for item in items} - set(done)
    return fetched


def rests(log: list[Request]) -> list[float]:
    """The time from each response to the next request."""
    ordered = sorted(log, key=lambda request: request.at)
    return [later.at - (earlier.answered_at or later.at) for earlier, later in itertools.pairwise(ordered)]
