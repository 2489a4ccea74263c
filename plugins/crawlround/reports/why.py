"""Why a URL is, or is not, in the corpus."""

import time
from dataclasses import dataclass, field
from typing import Any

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
from crawlround.reports.mentions import LinkSearch
from crawlround.reports.snapshot import Row, Snapshot, of_hosts, of_urls, with_text
from crawlround.reports.status import iso_time
from crawlround.reports.typed_urls import meant_url, normalised
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Store
from crawlround.store.pointers import COPY_BY_ORIGINAL, OUTCOME_BY_URL, URL_BY_SOURCE, VISITED_BY_SEQ
from crawlround.store.selection import Condition, Wanted, is_one_of
from crawlround.web.urls import host_of, origin_of

MAX_PATH = 60
MAX_LISTED = 5
_OF_A_FETCH = ("round", "fetched_at", "result", "http_status", "cause", "reason")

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
    with Snapshot(store) as snapshot:
        links = LinkSearch(snapshot, exact)
        answer = Explanation(meant_url(snapshot, exact, links.urls()))
        if answer.url != exact:
            answer.notes.append(f"The crawl knows {exact} in this form.")
        if not (_as_page(snapshot, answer, settings.file) or _as_source(snapshot, answer)):
            _as_stranger(snapshot, answer, settings, links)
        fetches = snapshot.find_by(OUTCOME_BY_URL, [text_id(answer.url)], of_urls(answer.url), _OF_A_FETCH)
        answer.fetches = [
            {"round": row.pop("round"), "at": iso_time(row.pop("fetched_at")), **row}
            for row in fetches.sort_by([("round", "descending"), ("fetched_at", "descending")])[:MAX_LISTED].to_pylist()
        ]
        _note_host(snapshot, answer)
        _advise(snapshot, settings, answer)
    return answer


def _advise(snapshot: Snapshot, settings: Settings, answer: Explanation) -> None:
    never_asked = answer.status in ("unknown", "linked", "skipped")
    if never_asked or answer.cause == Cause.ROBOTS_DISALLOWED:
        for robots in snapshot.rows("robots", with_text("origin", origin_of(answer.url)), ["body"]):
            answer.robots_line = Rules(robots["body"] or b"", settings.robots_name).line_against(answer.url)
    if answer.robots_line:
        answer.next_step = f"robots.txt says `{answer.robots_line}`. {NEXT_STEPS[Cause.ROBOTS_DISALLOWED]}"
    elif answer.cause:
        answer.next_step = NEXT_STEPS[Cause(answer.cause)]
    elif answer.status == "unknown":
        answer.next_step = "The next run takes it in." if answer.seed else UNSEEN


def _as_page(snapshot: Snapshot, answer: Explanation, crawl_file: str | None) -> bool:
    state = snapshot.row("state", of_urls(answer.url))
    if not state or state["status"] == "source":
        return False
    answer.status, answer.reason, answer.depth = state["status"], state["reason"], state["depth"]
    for ranked in snapshot.rows("ranks", Wanted.among("seq", [state["seq"]], [state["host"]]), ["rank"]):
        answer.rank = ranked["rank"]
    answer.cause, answer.relevance = state["cause"], state["relevance"]
    answer.in_corpus, answer.seed = bool(state["kept"]), bool(state["seed"])
    answer.found_at, answer.due = iso_time(state["found_at"]), iso_time(state["due"])
    answer.path, answer.duplicates = _path(snapshot, answer.url), _duplicates(snapshot, state)
    meaning = f"In the corpus, as fetched in round {state['round']}" if state["kept"] else _MEANINGS[answer.status]
    if state["duplicate_of"] is not None:
        originals = snapshot.near("urls", [state["duplicate_of"]], [state["host"]], "url")
        for original in originals["url"].to_pylist():
            answer.duplicate_of, meaning = original, f"{meaning} of {original}"
    if answer.status == "redirected":
        answer.redirects = _redirects(snapshot, answer.url)
    answer.summary = f"{meaning} ({answer.reason})." if answer.reason else f"{meaning}."
    if state["kept"] and answer.reason and answer.status != "fetched":
        answer.summary = f"{meaning}. That version stays, since the last attempt gave no other ({answer.reason})."
    if state["held_since"] is not None:
        since, cause, reason = iso_time(state["held_since"]), state["held_cause"], state["held_reason"]
        answer.held = {"since": since, "cause": cause, "reason": reason}
        answer.summary += f" Its removal has been held since {since} ({reason})."
        is_by_edit = state["held_round"] in (None, state["round"])
        answer.notes.append(f"The stored page stays meanwhile. {way_out({is_by_edit}, crawl_file)}")
    if state["reread"]:
        answer.notes.append("The next rounds read it again from the archive, under today's rules.")
    return True


def _path(snapshot: Snapshot, url: str) -> list[str]:
    path: list[str] = []
    while url not in path and len(path) < MAX_PATH:
        known = snapshot.row("urls", of_urls(url), ["parent", "via"])
        state = snapshot.row("state", of_urls(url), ["seed", "nearer_parent"])
        if not (known and state):
            break
        path.append(url)
        parent = known["parent"] if state["nearer_parent"] is None else state["nearer_parent"]
        if state["seed"] or parent is None:
            return ([known["via"]] if known["via"] and not state["seed"] else []) + path[::-1]
        numbered = Wanted.among("seq", [parent])
        visited = snapshot.find_by(VISITED_BY_SEQ, [parent], numbered, ["host", "hash"])
        url = next(iter(_urls_of(snapshot, Wanted.keys(visited) if visited else numbered)), url)
    return ["...", *reversed(path)]


def _duplicates(snapshot: Snapshot, original: Row) -> list[str]:
    wanted = Wanted.among("duplicate_of", [original["hash"]])
    copies = snapshot.find_by(COPY_BY_ORIGINAL, [original["hash"]], wanted, ["seq", "host", "hash"])
    return _urls_of(snapshot, Wanted.keys(copies.sort_by("seq")[:MAX_LISTED]))


def _redirects(snapshot: Snapshot, url: str) -> list[str]:
    hops = [url]
    while len(hops) < MAX_PATH and hops[-1] not in hops[:-1]:
        state = snapshot.find("state", of_urls(hops[-1]), ["hash", "version"])
        links = snapshot.rows("links", Wanted.live(state), ["redirect", "targets"])
        if not (links and links[0]["redirect"] and links[0]["targets"]):
            break
        hops.append(links[0]["targets"][0])
    return hops[1:]


def _as_source(snapshot: Snapshot, answer: Explanation) -> bool:
    if not (source := snapshot.row("sources", of_urls(answer.url))):
        return False
    answer.status, answer.reason, answer.due = source["kind"], source["reason"], iso_time(source["due"])
    answer.cause = source["cause"]
    count = len(snapshot.find_by(URL_BY_SOURCE, [text_id(answer.url)], with_text("via", answer.url), ["depth"]))
    answer.summary = f"It is read as a {answer.status}, not as a page. URLs first found in it: {count}."
    if answer.reason:
        answer.summary += f" The last attempt: {answer.reason}."
    return True


def _as_stranger(snapshot: Snapshot, answer: Explanation, settings: Settings, links: LinkSearch) -> None:
    """A URL that never joined the crawl has no recorded reason, so today's rules are put to it."""
    url = answer.url
    mentions = links.of(url)[:MAX_LISTED]
    if not links.is_whole:
        answer.notes.append("Only a part of this large crawl's links was searched. The table `links` has them all.")
    scope, seeds = _scope(snapshot, settings, answer)
    answer.seed = url in seeds
    if mentions and not answer.seed:
        nearest = mentions[0]
        answer.status, answer.linked_from = "linked", [mention.source for mention in mentions]
        answer.path = [*_path(snapshot, nearest.source), url]
        if refusal := scope.refusal(url, nearest.depth):
            answer.cause, answer.reason = Cause.OUT_OF_SCOPE, refusal
        elif nearest.is_nofollow:
            answer.cause, answer.reason = Cause.NOFOLLOW, "every link to it is marked nofollow"
        elif refusal := trap(url, nearest.source, settings.traps):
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
        unseen = "Never seen: no crawled page links to it" if links.is_whole else "It is not among the crawl's URLs"
        start = "It is a seed that no round has taken in" if answer.seed else unseen
        answer.summary = f"{start}, and it is {answer.reason}." if answer.reason else f"{start}."


def _scope(snapshot: Snapshot, settings: Settings, answer: Explanation) -> tuple[Scope, list[str]]:
    try:
        seeds = read_seeds(settings).urls
    except UsageError as error:
        answer.notes.append(f"The seeds of the last round stand in for today's. {error}")
        is_seed = Condition(("seed",), lambda state: is_one_of(state["seed"], True))
        seeds = _urls_of(snapshot, Wanted.keys(snapshot.find("state", Wanted(condition=is_seed), ["host", "hash"])))
    added = snapshot.rows("added_seeds")
    seeds += [row["url"] for row in added if row["alias_of"] is None]
    current = set(seeds)
    aliases = [(row["url"], row["alias_of"]) for row in added if row["alias_of"] in current]
    return Scope(settings, seeds, aliases), seeds


def _note_host(snapshot: Snapshot, answer: Explanation) -> None:
    host = host_of(answer.url)
    if host in blocked_hosts(snapshot.store.files):
        answer.notes.append(f"{host} is blocked by `crawlround block`; --undo lifts that.")
    for state in snapshot.rows("hosts", of_hosts([text_id(host)]), ["paused_until", "error"]):
        if (state["paused_until"] or 0) > time.time():
            cause = f" ({state['error']})" if state["error"] else ""
            answer.notes.append(f"{host} is paused until {iso_time(state['paused_until'])}{cause}.")


def _urls_of(snapshot: Snapshot, wanted: Wanted) -> list[str]:
    return snapshot.find("urls", wanted, ["seq", "url"]).sort_by("seq")["url"].to_pylist()
