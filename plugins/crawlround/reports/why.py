"""Why a URL is, or is not, in the corpus."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from crawlround.causes import Cause
from crawlround.config.model import Settings
from crawlround.config.seeds import read_seeds, route_on
from crawlround.errors import UsageError
from crawlround.fetch.politeness.robots import Rules
from crawlround.frontier.scope import Scope
from crawlround.frontier.traps import trap
from crawlround.ids import text_id
from crawlround.reports.advice import NEXT_STEPS, UNSEEN
from crawlround.reports.holds import way_out
from crawlround.reports.status import iso_time
from crawlround.reports.typed_urls import meant_url, normalised
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Store
from crawlround.store.views import connect, rows
from crawlround.web.urls import host_of, origin_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_PATH = 60
MAX_LISTED = 5

_MEANINGS = {
    "queued": "Not in the corpus yet: it is waiting to be fetched",
    "fetched": "Fetched, but not in the corpus",
    "duplicate": "Not in the corpus: it is a duplicate",
    "redirected": "Not in the corpus under this URL: it redirects",
    "blocked": "Not in the corpus: it may not be fetched",
    "skipped": "Not in the corpus: it was skipped",
    "gone": "Not in the corpus: the page is gone",
    "failed": "Not in the corpus: it failed",
}


@dataclass
class Explanation:
    """Plain values. Times are ISO 8601. Any text may come from a crawled site."""

    url: str
    status: str = "unknown"  # one of the table `urls`, or: sitemap, feed, linked (only on a page), unknown
    summary: str = ""
    cause: str | None = None
    reason: str | None = None
    in_corpus: bool = False
    held: dict[str, Any] | None = None  # since when its removal is held, and its cause and reason
    seed: bool = False
    depth: int | None = None
    rank: float | None = None
    relevance: float | None = None  # to `focus`; an estimate until the page is fetched
    found_at: str | None = None
    due: str | None = None
    path: list[str] = field(default_factory=list)  # from a seed, sitemap or feed down to the URL
    redirects: list[str] = field(default_factory=list)  # where it leads, hop by hop
    duplicate_of: str | None = None
    duplicates: list[str] = field(default_factory=list)  # a few of its own
    linked_from: list[str] = field(default_factory=list)  # a few pages; only for a URL that is not in `urls`
    fetches: list[dict[str, Any]] = field(default_factory=list)  # the last few: rows of `outcomes`
    notes: list[str] = field(default_factory=list)
    robots_line: str | None = None  # that forbids it
    next_step: str | None = None


def why(store: Store, settings: Settings, url: str) -> Explanation:
    exact = normalised(url)
    exact += route_on(settings, exact, url)
    with connect(store) as database:
        answer = Explanation(meant_url(database, exact))
        if answer.url != exact:
            answer.notes.append(f"The crawl knows {exact} in this form.")
        if not (_as_page(database, answer, settings.file) or _as_source(database, answer)):
            _as_stranger(database, answer, settings)
        answer.fetches = [
            {"round": row.pop("round"), "at": iso_time(row.pop("fetched_at")), **row}
            for row in rows(
                database,
                """SELECT round, fetched_at, result, http_status, cause, reason FROM raw.outcomes
                WHERE hash = ? ORDER BY round DESC, fetched_at DESC LIMIT ?""",
                text_id(answer.url),
                MAX_LISTED,
            )
        ]
        _note_host(database, store, answer)
        _advise(database, settings, answer)
    return answer


def _advise(database: "DuckDBPyConnection", settings: Settings, answer: Explanation) -> None:
    never_asked = answer.status in ("unknown", "linked", "skipped")
    if never_asked or answer.cause == Cause.ROBOTS_DISALLOWED:
        for robots in rows(database, "SELECT body FROM raw.robots WHERE origin = ?", origin_of(answer.url)):
            answer.robots_line = Rules(robots["body"] or b"", settings.robots_name).line_against(answer.url)
    if answer.robots_line:
        answer.next_step = f"robots.txt says `{answer.robots_line}`. {NEXT_STEPS[Cause.ROBOTS_DISALLOWED]}"
    elif answer.cause:
        answer.next_step = NEXT_STEPS[Cause(answer.cause)]
    elif answer.status == "unknown":
        answer.next_step = "The next run takes it in." if answer.seed else UNSEEN


def _as_page(database: "DuckDBPyConnection", answer: Explanation, crawl_file: str | None) -> bool:
    key = text_id(answer.url)
    found = rows(database, "SELECT * FROM raw.state WHERE hash = ? AND status <> 'source'", key)
    if not found:
        return False
    state = found[0]
    answer.status, answer.reason, answer.depth, answer.rank = (state[k] for k in ("status", "reason", "depth", "rank"))
    answer.cause, answer.relevance = state["cause"], state["relevance"]
    answer.in_corpus, answer.seed = bool(state["kept"]), bool(state["seed"])
    answer.found_at, answer.due = iso_time(state["found_at"]), iso_time(state["due"])
    answer.path = _path(database, state["seq"])
    answer.duplicates = _urls(
        database,
        "SELECT url FROM raw.urls WHERE seq IN (SELECT seq FROM raw.state WHERE duplicate_of = ? ORDER BY seq LIMIT ?)"
        " ORDER BY seq",
        key,
        MAX_LISTED,
    )
    meaning = f"In the corpus, as fetched in round {state['round']}" if state["kept"] else _MEANINGS[answer.status]
    if state["duplicate_of"] is not None:
        for original in _urls(database, "SELECT url FROM raw.urls WHERE hash = ?", state["duplicate_of"]):
            answer.duplicate_of, meaning = original, f"{meaning} of {original}"
    if answer.status == "redirected":
        answer.redirects = _redirects(database, answer.url)
    answer.summary = f"{meaning} ({answer.reason})." if answer.reason else f"{meaning}."
    if state["kept"] and answer.reason and answer.status != "fetched":
        answer.summary = f"{meaning}. That version stays, since the last attempt gave no other ({answer.reason})."
    if state["held_since"] is not None:
        since, cause, reason = iso_time(state["held_since"]), state["held_cause"], state["held_reason"]
        answer.held = {"since": since, "cause": cause, "reason": reason}
        answer.summary += f" Its removal has been held since {since} ({reason})."
        answer.notes.append(f"The stored page stays meanwhile. {way_out({cause}, crawl_file)}")
    if state["reread"]:
        answer.notes.append("The next rounds read it again from the archive, under today's rules.")
    return True


def _path(database: "DuckDBPyConnection", seq: int | None) -> list[str]:
    path: list[str] = []
    while seq is not None:
        found = rows(
            database,
            """SELECT u.url, s.seed, coalesce(s.nearer_parent, u.parent) AS parent, u.via
            FROM (FROM raw.urls WHERE seq = $1) u, (FROM raw.state WHERE seq = $1) s""",
            seq,
        )
        if not found or found[0]["url"] in path or len(path) >= MAX_PATH:
            path.append("...")
            break
        step = found[0]
        path.append(step["url"])
        seq = None if step["seed"] else step["parent"]
        if seq is None and step["via"] and not step["seed"]:
            path.append(step["via"])
    return path[::-1]


def _redirects(database: "DuckDBPyConnection", url: str) -> list[str]:
    hops = [url]
    while len(hops) < MAX_PATH and hops[-1] not in hops[:-1]:
        query = "SELECT targets[1] FROM raw.live_links WHERE hash = ? AND redirect AND len(targets) > 0"
        if not (target := _urls(database, query, text_id(hops[-1]))):
            break
        hops.append(target[0])
    return hops[1:]


def _as_source(database: "DuckDBPyConnection", answer: Explanation) -> bool:
    found = rows(database, "SELECT * FROM raw.sources WHERE hash = ?", text_id(answer.url))
    if not found:
        return False
    source = found[0]
    answer.status, answer.reason, answer.due = source["kind"], source["reason"], iso_time(source["due"])
    answer.cause = source["cause"]
    count = rows(database, "SELECT count(*) AS n FROM raw.urls WHERE via = ?", answer.url)[0]["n"]
    answer.summary = f"It is read as a {answer.status}, not as a page. URLs first found in it: {count}."
    if answer.reason:
        answer.summary += f" The last attempt: {answer.reason}."
    return True


def _as_stranger(database: "DuckDBPyConnection", answer: Explanation, settings: Settings) -> None:
    """A URL that never joined the crawl has no recorded reason, so today's rules are put to it."""
    url = answer.url
    mentions = rows(
        database,
        """SELECT source, seq, depth + (NOT redirect)::INT AS depth,
            coalesce(list_contains(nofollow, list_position(targets, $1) - 1), false) AS nofollow
        FROM raw.live_links WHERE list_contains(targets, $1) ORDER BY 4, 3, 2 LIMIT $2""",
        url,
        MAX_LISTED,
    )
    scope, seeds = _scope(database, settings, answer)
    answer.seed = url in seeds
    if mentions and not answer.seed:
        nearest = mentions[0]
        answer.status, answer.linked_from = "linked", [mention["source"] for mention in mentions]
        answer.path = [*_path(database, nearest["seq"]), url]
        if refusal := scope.refusal(url, nearest["depth"]):
            answer.cause, answer.reason = Cause.OUT_OF_SCOPE, refusal
        elif nearest["nofollow"]:
            answer.cause, answer.reason = Cause.NOFOLLOW, "every link to it is marked nofollow"
        elif refusal := trap(url, nearest["source"], settings.traps):
            answer.cause, answer.reason = Cause.TRAP, refusal
        answer.summary = f"Not in the corpus: a page leads to it, but it was not followed ({answer.reason})."
        if answer.reason is None:
            answer.summary = (
                "Not in the corpus: a page leads to it, and today's rules allow it, but those of the time did not. "
                "`crawlround replay` puts the links of earlier rounds to today's rules."
            )
    else:
        answer.reason = scope.refusal(url, 0 if answer.seed else 1)
        answer.cause = Cause.OUT_OF_SCOPE if answer.reason else None
        start = "It is a seed that no round has taken in" if answer.seed else "Never seen: no crawled page links to it"
        answer.summary = f"{start}, and it is {answer.reason}." if answer.reason else f"{start}."


def _scope(database: "DuckDBPyConnection", settings: Settings, answer: Explanation) -> tuple[Scope, list[str]]:
    try:
        seeds = read_seeds(settings).urls
    except UsageError as error:
        answer.notes.append(f"The seeds of the last round stand in for today's. {error}")
        seeds = _urls(database, "SELECT url FROM raw.urls WHERE seq IN (SELECT seq FROM raw.state WHERE seed)")
    added = rows(database, "SELECT url, alias_of FROM raw.added_seeds")
    seeds += [row["url"] for row in added if row["alias_of"] is None]
    current = set(seeds)
    aliases = [(row["url"], row["alias_of"]) for row in added if row["alias_of"] in current]
    return Scope(settings, seeds, aliases), seeds


def _note_host(database: "DuckDBPyConnection", store: Store, answer: Explanation) -> None:
    host = host_of(answer.url)
    if host in blocked_hosts(store.files):
        answer.notes.append(f"{host} is blocked by `crawlround block`; --undo lifts that.")
    for state in rows(database, "SELECT paused_until, error FROM raw.hosts WHERE host = ?", text_id(host)):
        if (state["paused_until"] or 0) > time.time():
            cause = f" ({state['error']})" if state["error"] else ""
            answer.notes.append(f"{host} is paused until {iso_time(state['paused_until'])}{cause}.")


def _urls(database: "DuckDBPyConnection", query: str, *parameters: object) -> list[str]:
    return [url for (url,) in database.execute(query, parameters).fetchall()]
