"""The values of each template."""

from typing import Any

from crawlround.config.model import DAY, Settings
from crawlround.config.text import quoted
from crawlround.dashboard import history, reading
from crawlround.dashboard.charts import round_charts
from crawlround.dashboard.diffs import diff
from crawlround.errors import UsageError
from crawlround.reports.holds import describe_holds
from crawlround.reports.page import stored_page
from crawlround.reports.search import search as search_corpus
from crawlround.reports.sink_lag import sink_lag
from crawlround.store.commits import Store
from crawlround.web.dates import timestamp

Values = dict[str, Any]
_HITS = 30


def overview(url: str, store: Store, settings: Settings) -> Values:
    commit = store.latest()
    rounds = reading.recent_rounds(store, commit)
    return lookup(url, store, settings) | {
        "store": store.files.root,
        "activity": reading.activity(store),
        "tiles": reading.tiles(commit),
        "holds": describe_holds(commit),
        "sinks": sink_lag(store, settings),
        "rounds": rounds,
        "charts": round_charts(rounds),
        "overview": reading.overview(store, settings),
    }


def lookup(url: str, store: Store, settings: Settings) -> Values:
    if not url.strip():
        return {"asked": ""}
    try:
        answer, title = reading.explain(store, settings, url.strip())
    except UsageError as error:
        return {"asked": url, "answer": None, "refusal": str(error)}
    return {"asked": url, "answer": answer, "title": title}


def page(url: str, store: Store, settings: Settings) -> Values:
    values = lookup(url, store, settings)
    if not (answer := values.get("answer")):
        return values | {"page": None, "changes": []}
    document = stored_page(store, answer.url, markdown=True) if answer.in_corpus else None
    return values | {"page": document, "changes": history.changes_of(store, answer.url)}


def changes(commit: int | None, since: str, until: str, op: str, skip: int, store: Store, _: Settings) -> Values:
    """Without a commit or a span of time, those of the last commit that changed a page."""
    commits = history.changing_commits(store)
    if commit is None and not (since or until) and commits:
        commit = commits[0]["commit"]
    values = {"chosen": commit, "since": since, "until": until, "op": op, "skip": skip, "commits": commits}
    try:
        span = _time(since, 0.0), _time(until, float("inf")) + DAY * (":" not in until)  # a day counts whole
    except UsageError as error:
        return values | {"found": None, "refusal": str(error)}
    return values | {"found": history.changes(store, commit, *span, op, skip)}


def difference(url: str, commit: int, store: Store, _: Settings) -> Values:
    listed = history.changes_of(store, url)
    change = next((row for row in listed if row["commit"] == commit), None)
    values = {"url": url, "chosen": commit, "change": change, "lines": None}
    if change:
        numbers = [row["commit"] for row in listed]
        before, after = (history.version_at(store, url, numbers, number) for number in (commit - 1, commit))
        values["lines"] = None if before is None or after is None else diff(before, after)
    return values


def search(words: str, store: Store, _: Settings) -> Values:
    try:
        return {"words": words, "hits": search_corpus(store, words, _HITS) if words.strip() else [], "refusal": None}
    except UsageError as error:
        return {"words": words, "hits": [], "refusal": str(error)}


def hosts(part: str, skip: int, store: Store, settings: Settings) -> Values:
    found, matches = reading.find_hosts(store, settings, part, skip)
    return {"part": part, "skip": skip, "hosts": found, "matches": matches}


def _time(text: str, default: float) -> float:
    moment = timestamp(text) if text.strip() else default
    if moment is None:
        raise UsageError(f"{quoted(text)} is not a date. Write it as 2026-03-31 or 2026-03-31T18:00.")
    return moment
