"""A URL's life: what each event does to its row of `state`, and when it is next due.

A query says which events befall a URL, and state/writer.py applies this table. The values are SQL over the row as the
transitions above have left it, and over the facts that the query gives. `old.x` is a column before any of them. `due`
alone also sees what its own transition has set.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from crawlround.causes import Cause
from crawlround.config.model import DAY, HOUR, Settings, Site
from crawlround.state.rules import SLACK, per_site
from crawlround.work.queries import literal

# Of a page that has left the corpus: an outage may be the reason.
IS_LOST = """(
    status IN ('gone', 'redirected', 'blocked', 'failed') OR cause IN ({Cause.NOINDEX}, {Cause.NEEDS_JAVASCRIPT})
)"""


class Event(StrEnum):
    # A URL's answer in a round. It has at most one.
    DOCUMENT = auto()
    COPY = auto()
    NO_TEXT = auto()  # it says noindex, or needs JavaScript
    REDIRECT = auto()
    GONE = auto()
    SOURCE = auto()  # it is a sitemap or feed
    UNWANTED = auto()
    FORBIDDEN = auto()  # by robots.txt
    UNCHANGED = auto()
    HELD = auto()  # the answer would remove the page, and looks like an outage
    UNREADABLE = auto()
    FAILED = auto()
    OUT_OF_REACH = auto()
    RETRY = auto()
    DEFERRED = auto()
    # Answers that are read from the archive
    OLDER_THAN_HOLD = auto()
    REPLAYED = auto()
    OUTDATED = auto()  # a later attempt has failed
    REREAD = auto()
    REREAD_FAILED = auto()  # the record is lost, or the reader failed
    # What a round learns from other URLs
    LINKED = auto()
    LACKS_PROGRAM = auto()
    ANNOUNCED = auto()  # a sitemap or feed gives it a later date
    GAVE_WAY = auto()  # a page that it is a copy of takes its place
    ORIGINAL_REPLACED = auto()
    ORPHANED = auto()  # its original has gone or changed
    NAMED_CANONICAL = auto()
    PAGE_AGAIN = auto()
    HAS_BOILERPLATE = auto()
    HOST_RECOVERED = auto()
    SEED_LEADS_HERE = auto()
    PROBED = auto()
    BARREN = auto()
    REOPENED = auto()
    OVER_BUDGET = auto()
    SCORED = auto()
    # Changed seeds and rules
    SEEDED = auto()
    UNSEEDED = auto()
    ANOTHER_CHANCE = auto()
    TO_REREAD = auto()
    REFUSED = auto()
    OUT_OF_SCOPE = auto()
    SCOPE_HOLD = auto()
    SCOPE_HOLD_ENDED = auto()
    RULES_CHANGED = auto()
    # The operator, and the clock
    LOOK_AGAIN = auto()
    REFETCH = auto()
    PURGED = auto()
    BLOCKLISTED = auto()
    CLOCK_SET_BACK = auto()


@dataclass(frozen=True)
class Transition:
    event: Event
    to: str | None = None  # the status
    sets: Mapping[str, str] = field(default_factory=dict)
    due: str | None = None
    at: tuple[str, ...] = ()  # the statuses that it applies to; by default all
    when: str = "true"


def _because(cause: Cause, reason: str | None = None) -> dict[str, str]:
    return {"cause": f"'{cause}'", "reason": f"'{reason}'" if reason else "NULL"}


def _nulls(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "NULL")


_NOW, _NEVER, _RECRAWL = "{now}", "NULL", "{recrawl}"
_HOLD = ("held_since", "held_round", "held_cause", "held_reason", "held_simhash")
_TIMES = ("found_at", "visited_at", "held_since", "lapsed_at")
_AS_TOLD = {"cause": "new_cause", "reason": "new_reason"}
_VISITED = _AS_TOLD | {"visited_at": "fetched_at", "failures": "0"} | _nulls("refetch", "walk")
_GIVEN_UP = _VISITED | {"refetch": "CASE WHEN kept THEN refetch END"}  # its stored version is still in doubt
_ADAPTS = "CASE WHEN NOT {adaptive} OR visited_at IS NULL THEN revisit"
_SOONER = "greatest(coalesce(revisit, {after}) / 2, {shortest})"
_LATER = "least(coalesce(revisit, {after}) * 1.5e0, {longest})"
_AS_BEFORE = _VISITED | {"revisit": f"{_ADAPTS} ELSE {_LATER} END"}
_BY_CHANGE = f"WHEN new_digest IS DISTINCT FROM digest THEN {_SOONER} ELSE {_LATER} END"
_NEW_VERSION = {
    **_VISITED,
    **_nulls(*_HOLD, "duplicate_of", "reread", "etag", "last_modified"),
    "revisit": f"{_ADAPTS} {_BY_CHANGE}",
    "round": "new_round",
    "version": "{commit}",
    "digest": "new_digest",
    "brief": "new_brief",
    "cash": "0",
}
_ENTERS = {
    "kept": "true",
    "similar_to": "new_similar_to",
    "lapsed_at": "NULL",
    # The interval grew while the page was gone.
    "revisit": f"{_ADAPTS} WHEN lapsed_at IS NOT NULL THEN NULL {_BY_CHANGE}",
}
_LEAVES = {
    "kept": "false",
    **_nulls(*_HOLD, "similar_to"),
    "lapsed_at": "CASE WHEN kept OR (lapsed_at IS NULL AND is_doubtful) THEN answered_at ELSE lapsed_at END",
}
_NO_PAGE = _NEW_VERSION | _LEAVES
_ON_HOLD = {
    "cause": "CASE WHEN status = 'fetched' THEN cause ELSE {Cause.OK} END",
    "reason": "CASE WHEN status = 'fetched' THEN reason END",
    "held_since": "coalesce(held_since, {started_at})",
    "held_round": "new_round",
    "held_cause": "new_cause",
    "held_reason": "new_reason",
    "held_simhash": "new_simhash",
    "brief": "new_brief",
}
_ROUND_UNLESS_KEPT = {"round": "CASE WHEN kept THEN round ELSE new_round END"}
_NEW_VALIDATORS = {"etag": "coalesce(new_etag, etag)", "last_modified": "coalesce(new_last_modified, last_modified)"}

ANSWERS = (
    Transition(Event.DOCUMENT, "fetched", _NEW_VERSION | _ENTERS, _RECRAWL),
    Transition(Event.COPY, "duplicate", _NO_PAGE | {"duplicate_of": "original"}, _RECRAWL),
    Transition(Event.NO_TEXT, "fetched", _NO_PAGE, _RECRAWL),
    Transition(Event.REDIRECT, "redirected", _NO_PAGE, _RECRAWL),
    Transition(Event.GONE, "gone", _NO_PAGE, _RECRAWL),
    Transition(Event.SOURCE, "source", _NO_PAGE, _NEVER),
    Transition(Event.UNWANTED, "skipped", _NO_PAGE, _NEVER),
    Transition(Event.FORBIDDEN, "blocked", _NO_PAGE | {"revisit": "revisit"}, _RECRAWL),
    Transition(Event.UNCHANGED, "fetched", _AS_BEFORE | _NEW_VALIDATORS, _RECRAWL),
    Transition(Event.HELD, "fetched", _VISITED | _ON_HOLD, _RECRAWL),
    Transition(Event.UNREADABLE, "failed", _AS_BEFORE | _GIVEN_UP | _ROUND_UNLESS_KEPT, _RECRAWL),
    Transition(Event.FAILED, "failed", _GIVEN_UP, _RECRAWL),
    Transition(Event.OUT_OF_REACH, "blocked", _GIVEN_UP, _RECRAWL),
    Transition(Event.RETRY, "failed", _GIVEN_UP, _RECRAWL, when="failures >= {retries}"),
    Transition(
        Event.RETRY,
        "queued",
        _AS_TOLD | {"failures": "failures + 1"},
        "{now} + least(60 * power(5, least(failures, 6) - 1), {after})",
    ),
    Transition(Event.DEFERRED, sets=_AS_TOLD, at=("queued",)),
)

# Any number of these can befall a URL at once, after its answer. They apply in this order.
OTHERS = (
    Transition(Event.OLDER_THAN_HOLD, sets={name: f"old.{name}" for name in (*_HOLD, "brief")}, when="kept"),
    Transition(
        Event.REPLAYED,
        sets={name: f"old.{name}" for name in ("visited_at", "revisit", "failures", "refetch", "cash")},
        due="CASE WHEN refetch OR {recrawl} IS NOT NULL THEN least(old.due, {recrawl}) END",
    ),
    Transition(Event.OUTDATED, sets={name: f"old.{name}" for name in ("status", "cause", "reason")}, due="old.due"),
    Transition(Event.REREAD, sets=_nulls("reread")),
    Transition(Event.REREAD_FAILED, sets={"refetch": "true"}, due="CASE WHEN kept THEN due ELSE {now} END"),
    Transition(
        Event.LINKED,
        sets={
            "cash": "cash + link_cash",
            "depth": "CASE WHEN link_depth < depth AND link_parent IS NOT NULL THEN link_depth ELSE depth END",
            "nearer_parent": "coalesce(CASE WHEN link_depth < depth THEN link_parent END, nearer_parent)",
            "walk": "CASE WHEN status = 'queued' THEN coalesce(link_walk, walk) END",
            "dated": "greatest(dated, link_dated)",
        },
    ),
    Transition(Event.ANNOUNCED, due="least(due, {now})", when="due IS NOT NULL AND held_since IS NULL"),
    Transition(Event.LACKS_PROGRAM, due=f"{{now}} + {DAY}"),  # or as soon as it is there; see ANOTHER_CHANCE
    Transition(Event.GAVE_WAY, "duplicate", _AS_TOLD | _LEAVES | {"duplicate_of": "original"}, _RECRAWL),
    Transition(Event.ORIGINAL_REPLACED, sets={"duplicate_of": "heir"}),
    Transition(Event.PAGE_AGAIN, "queued", _because(Cause.WAITING, "it is no longer a sitemap or feed"), _NOW),
    Transition(
        Event.ORPHANED,
        "queued",
        _because(Cause.ORIGINAL_GONE, "the page that it was a duplicate of has gone or changed")
        | _nulls("duplicate_of"),
        _NOW,
    ),
    Transition(Event.NAMED_CANONICAL, sets={"refetch": "true"}, due=_NOW),
    # It loses the boilerplate at its next visit, or from the archive once nothing is due.
    Transition(
        Event.HAS_BOILERPLATE,
        sets={"refetch": "true", "reread": "CASE WHEN NOT was_read THEN true END"},
        when="kept",
    ),
    # It went at about the same time as the pages that are back.
    Transition(
        Event.HOST_RECOVERED,
        due=_NOW,
        when=f"""back_at > visited_at AND coalesce(held_since, lapsed_at, visited_at) > down_since - {7 * DAY} AND (
            held_cause <> {{Cause.OUT_OF_SCOPE}} OR (lapsed_at IS NOT NULL AND {IS_LOST})
            OR (status = 'failed' AND cause <> {{Cause.UNREADABLE}} AND held_since IS NULL))""",
    ),
    Transition(
        Event.SEED_LEADS_HERE,
        due="least(due, {seed_due})",
        when="due IS NOT NULL AND status <> 'queued' AND held_since IS NULL",
    ),
    Transition(
        Event.PROBED,
        due=f"least(due, visited_at + {literal(SLACK * DAY)})",
        when="due IS NOT NULL AND status <> 'queued' AND NOT kept",
    ),
    Transition(Event.BARREN, "skipped", _because(Cause.BARREN_SHAPE) | {"reason": "new_reason"}, _NEVER),
    Transition(Event.REOPENED, "queued", _because(Cause.WAITING), _NOW),
    Transition(
        Event.OVER_BUDGET,
        "skipped",
        _because(Cause.OVER_BUDGET) | {"reason": "new_reason"},
        _NEVER,
        at=("queued",),
        when="visited_at IS NULL",
    ),
    Transition(Event.SCORED, sets={"relevance": "new_relevance"}),
    Transition(Event.SEEDED, sets={"seed": "true", "depth": "0", "cash": "CASE WHEN seed THEN cash ELSE cash + 1 END"}),
    Transition(Event.UNSEEDED, sets={"seed": "false"}),
    Transition(
        Event.ANOTHER_CHANCE, "queued", _because(Cause.WAITING) | {"failures": "0"} | _nulls("duplicate_of"), _NOW
    ),
    Transition(Event.TO_REREAD, sets={"reread": "true"}),
    Transition(Event.REFUSED, "skipped", _AS_TOLD | _nulls("reread"), _NEVER),
    Transition(
        Event.OUT_OF_SCOPE,
        sets={
            "kept": "false",
            "lapsed_at": "CASE WHEN kept THEN visited_at ELSE lapsed_at END",
            **_nulls(*_HOLD, "version", "digest", "duplicate_of", "similar_to", "reread"),
        },
    ),
    Transition(
        Event.SCOPE_HOLD,
        sets={
            **_nulls(*_HOLD),
            "held_since": "CASE WHEN held_cause = {Cause.OUT_OF_SCOPE} THEN held_since ELSE {now} END",
            "held_cause": "{Cause.OUT_OF_SCOPE}",
            "held_reason": "hold_reason",
        },
    ),
    Transition(Event.SCOPE_HOLD_ENDED, sets=_nulls(*_HOLD), due="CASE WHEN status = 'queued' THEN {now} END"),
    Transition(
        Event.RULES_CHANGED,
        sets={"revisit": "CASE WHEN NOT {recrawl_changed} THEN revisit END"},
        due="""CASE
            WHEN held_cause = {Cause.OUT_OF_SCOPE} THEN {recrawl}
            WHEN status = 'skipped' OR (reread AND version IS NULL AND status = 'queued') THEN NULL
            WHEN status = 'queued' THEN due
            WHEN {recrawl_changed} AND refetch IS NULL THEN {recrawl}
            ELSE least(due, {recrawl})
        END""",
    ),
    Transition(Event.LOOK_AGAIN, due="least(due, {now})", when="due IS NOT NULL AND held_round <> round"),
    Transition(Event.REFETCH, sets={"refetch": "true"}, due=_NOW),
    Transition(
        Event.PURGED,
        sets={
            "kept": "false",
            "failures": "0",
            **_nulls(*_HOLD, "visited_at", "revisit", "round", "version", "digest", "duplicate_of", "similar_to"),
            **_nulls("brief", "lapsed_at", "reread", "etag", "last_modified"),
        },
        due=_NEVER,
    ),
    Transition(Event.PURGED, "queued", at=("fetched", "duplicate", "redirected", "gone", "failed", "blocked")),
    Transition(Event.BLOCKLISTED, "blocked", _because(Cause.BLOCKLISTED, "blocked by the operator"), at=("queued",)),
    Transition(Event.BLOCKLISTED, due=_NEVER, when="held_cause IS DISTINCT FROM {Cause.OUT_OF_SCOPE}"),
    # After a large error, when a URL was really visited is unknown, so it is due.
    Transition(
        Event.CLOCK_SET_BACK,
        sets={name: f"CASE WHEN {name} > {{limit}} THEN {name} - {{shift}} ELSE {name} END" for name in _TIMES},
        due="""CASE
            WHEN due IS NULL THEN NULL
            WHEN status = 'queued' OR (old.visited_at > {limit} AND {is_large}) THEN least(due, {now})
            WHEN old.visited_at > {limit} THEN due - {shift}
            ELSE due
        END""",
    ),
)

# A new URL's row, from its row of `discovered`. The other columns start as null.
FOUND = {
    **{name: name for name in ("seq", "hash", "host", "depth", "chain")},
    "status": "CASE WHEN trap IS NULL THEN 'queued' ELSE 'skipped' END",
    "cause": "CASE WHEN trap IS NULL THEN {Cause.WAITING} ELSE {Cause.TRAP} END",
    "reason": "trap",
    "due": "CASE WHEN trap IS NULL THEN {now} END",
    "found_at": "{now}",
    "cash": "0",
    "failures": "0",
    "seed": "false",
    "kept": "false",
}


def _seeds_after(site: Site) -> float | None:
    """Under `after: never`, seeds return only if the crawl file says so."""
    is_wanted = site.recrawl.after is not None or "seeds_after" in site.recrawl.model_fields_set
    return site.recrawl.seeds_after if is_wanted else None


def recrawl_sql(settings: Settings) -> dict[str, str]:
    """`recrawl` is when a URL that a visit has settled is next due. The others are its host's settings."""
    after = per_site(settings, lambda site: site.recrawl.after)
    seeds_after = per_site(settings, _seeds_after)
    interval = f"coalesce(revisit, {after})"
    longest = f"greatest({after}, {per_site(settings, lambda site: site.recrawl.max)})"
    slack, hold_ends = literal(SLACK), f"held_since + {literal(settings.safety.hold)}"
    usual = f"""CASE
        WHEN seed THEN visited_at + {slack} * least({interval}, {seeds_after})
        WHEN {after} IS NULL THEN NULL
        WHEN status = 'duplicate' AND lapsed_at IS NULL AND NOT {settings.dedup.recrawl_duplicates}
            THEN visited_at + {slack} * {longest}
        WHEN status = 'blocked' THEN visited_at + least({interval}, {literal(DAY)})
        ELSE visited_at + {slack} * {interval}
    END"""
    # The longer a hold has lasted, the rarer the looks: a site that is down for a week is not asked 168 times.
    # Where the held answer is the stored one, the rules have changed and not the site, so a look would show nothing.
    next_look = f"visited_at + {slack} * least(greatest((visited_at - held_since) / 4, {HOUR}), {DAY})"
    second_look = f"""CASE
        WHEN {hold_ends} > visited_at AND held_round = round THEN {hold_ends}
        WHEN {hold_ends} > visited_at THEN least({next_look}, {hold_ends})
        WHEN held_since IS NOT NULL AND status <> 'failed' THEN {next_look}
        WHEN held_since IS NOT NULL THEN visited_at + {literal(SLACK * DAY)}
        WHEN lapsed_at >= visited_at THEN lapsed_at + {literal(SLACK * DAY)}
    END"""
    return {
        "after": after,
        "adaptive": per_site(settings, lambda site: site.recrawl.adaptive, "BOOLEAN"),
        "shortest": f"least({after}, {per_site(settings, lambda site: site.recrawl.min)})",
        "longest": longest,
        "seed_due": f"visited_at + {slack} * {seeds_after}",
        "recrawl": f"""CASE
            WHEN status IN ('skipped', 'source') THEN NULL
            WHEN held_cause = '{Cause.OUT_OF_SCOPE}' THEN {hold_ends}
            ELSE least({usual}, {second_look})
        END""",
    }


def status_diagram() -> str:
    """The manual's diagram, in Mermaid: which events lead to each status."""
    events: dict[str, list[str]] = {}
    for transition in ANSWERS + OTHERS:
        if transition.to:
            events.setdefault(transition.to, []).append(transition.event.replace("_", " "))
    arrows = (f'    url -->|"{", ".join(names)}"| {status}' for status, names in events.items())
    return "\n".join(["flowchart LR", '    new(["new URL"]) --> queued -->|due| url{"event"}', *arrows])
