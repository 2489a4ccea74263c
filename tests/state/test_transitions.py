"""A URL's life, row by row, with no crawl."""

import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from crawlround.config.model import DAY, HOUR, Settings
from crawlround.state.transition_sql import with_events_applied
from crawlround.state.transitions import ANSWERS, OTHERS, Event, recrawl_sql, status_diagram
from crawlround.store.schemas import BOOL, DOUBLE, FLOAT, INT, LONG, STATE, TEXT, columns

E = Event
NOW, ASKED, EARLIER = 100.0 * DAY, 100.0 * DAY - 60, 90.0 * DAY
AFTER = 10 * DAY
RECRAWL, SECOND_LOOK = ASKED + 0.9 * AFTER, ASKED + 0.9 * DAY
FACTS = columns(
    **dict.fromkeys(("new_cause", "new_reason", "new_etag", "new_last_modified", "hold_reason"), TEXT),
    **dict.fromkeys(("fetched_at", "answered_at", "link_dated", "back_at", "down_since", "new_relevance"), DOUBLE),
    **dict.fromkeys(("new_digest", "new_brief", "new_simhash", "new_similar_to", "original", "heir"), LONG),
    **dict.fromkeys(("link_parent", "link_walk"), LONG),
    **dict.fromkeys(("new_round", "link_depth"), INT),
    **dict.fromkeys(("is_doubtful", "was_read"), BOOL),
    link_cash=FLOAT,
)
USUAL = {"new_cause": "told", "fetched_at": ASKED, "answered_at": ASKED, "new_round": 7, "is_doubtful": False}

NEW = {"seq": 1, "hash": 1, "host": 1, "status": "queued", "cause": "waiting", "due": EARLIER, "depth": 3}
NEW |= {"cash": 1.0, "failures": 0, "seed": False, "kept": False}
KEPT = NEW | {"status": "fetched", "cause": "ok", "kept": True, "visited_at": EARLIER, "due": EARLIER + 0.9 * AFTER}
KEPT |= {"round": 2, "version": 2, "digest": 20}
COPY = KEPT | {"status": "duplicate", "cause": "exact_copy", "kept": False, "duplicate_of": 5}
LOST = KEPT | {"status": "gone", "cause": "not_found", "kept": False, "lapsed_at": EARLIER, "due": 200.0 * DAY}
HELD = KEPT | {"held_since": EARLIER, "held_round": 5, "held_cause": "not_found"}
HELD_BY_SCOPE = KEPT | {"held_since": EARLIER, "held_cause": "out_of_scope"}
SKIPPED = NEW | {"status": "skipped", "cause": "trap", "due": None}

VISITED = {"cause": "told", "visited_at": ASKED, "due": RECRAWL}
READ = VISITED | {"round": 7, "version": 9, "digest": None, "cash": 0}
REMOVED = READ | {"kept": False, "lapsed_at": ASKED, "due": SECOND_LOOK}
RELEASED = {"held_since": None, "held_round": None, "held_cause": None}
WAITS = {"status": "queued", "cause": "waiting", "due": NOW}

# The row, its events, the facts that differ from USUAL, and all that changes.
CASES = [
    (NEW, [E.DOCUMENT], {"new_digest": 21}, READ | {"status": "fetched", "kept": True, "digest": 21}),
    (HELD, [E.DOCUMENT], {"new_digest": 20}, READ | RELEASED | {"digest": 20}),
    (LOST, [E.DOCUMENT], {}, READ | {"status": "fetched", "kept": True, "lapsed_at": None}),
    (NEW, [E.COPY], {"original": 5}, READ | {"status": "duplicate", "duplicate_of": 5}),
    (KEPT, [E.COPY], {"original": 5}, REMOVED | {"status": "duplicate", "duplicate_of": 5}),
    (KEPT, [E.NO_TEXT], {}, REMOVED),
    (KEPT, [E.REDIRECT], {}, REMOVED | {"status": "redirected"}),
    (KEPT, [E.GONE], {}, REMOVED | {"status": "gone"}),
    (HELD, [E.GONE], {}, REMOVED | RELEASED | {"status": "gone"}),
    (NEW, [E.GONE], {}, READ | {"status": "gone"}),
    (NEW, [E.GONE], {"is_doubtful": True}, REMOVED | {"status": "gone"}),
    (LOST, [E.GONE], {}, READ),
    (NEW, [E.SOURCE], {}, READ | {"status": "source", "due": None}),
    (NEW, [E.UNWANTED], {}, READ | {"status": "skipped", "due": None}),
    (NEW, [E.FORBIDDEN], {}, READ | {"status": "blocked", "due": ASKED + DAY}),
    (KEPT, [E.UNCHANGED], {"new_etag": "b"}, VISITED | {"etag": "b"}),
    (KEPT | {"seed": True, "refetch": True}, [E.UNCHANGED], {}, VISITED | {"due": ASKED + 0.9 * HOUR, "refetch": None}),
    (
        KEPT,
        [E.HELD],
        {},
        {"visited_at": ASKED, "due": ASKED + 0.9 * HOUR, "held_since": ASKED, "held_round": 7, "held_cause": "told"},
    ),
    (NEW, [E.UNREADABLE], {}, VISITED | {"status": "failed", "round": 7}),
    (KEPT, [E.UNREADABLE], {}, VISITED | {"status": "failed"}),
    (KEPT | {"refetch": True}, [E.UNREADABLE], {}, VISITED | {"status": "failed"}),
    (KEPT | {"refetch": True}, [E.FAILED], {}, VISITED | {"status": "failed"}),
    (KEPT, [E.OUT_OF_REACH], {}, VISITED | {"status": "blocked", "due": ASKED + DAY}),
    (KEPT, [E.RETRY], {}, {"status": "queued", "cause": "told", "failures": 1, "due": NOW + 60}),
    (NEW | {"failures": 1}, [E.RETRY], {}, {"cause": "told", "failures": 2, "due": NOW + 300}),
    (NEW | {"failures": 2}, [E.RETRY], {}, VISITED | {"status": "failed", "failures": 0}),
    (NEW, [E.DEFERRED], {}, {"cause": "told"}),
    (KEPT, [E.DEFERRED], {}, {}),
    (NEW, [E.DEFERRED, E.LACKS_PROGRAM], {}, {"cause": "told", "due": NOW + DAY}),
    (KEPT, [E.DOCUMENT, E.REPLAYED], {}, {"cause": "told", "round": 7, "version": 9, "digest": None}),
    (
        HELD | {"due": EARLIER},
        [E.DOCUMENT, E.OLDER_THAN_HOLD, E.REPLAYED],
        {"new_cause": "ok", "new_digest": 20, "new_round": 2},
        {"version": 9},
    ),
    (
        KEPT | {"status": "failed", "cause": "timed_out"},
        [E.DOCUMENT, E.REPLAYED, E.OUTDATED],
        {"new_digest": 21, "new_round": 2},
        {"version": 9, "digest": 21},
    ),
    (COPY | {"reread": True}, [E.REREAD, E.REREAD_FAILED], {}, {"reread": None, "refetch": True, "due": NOW}),
    (KEPT, [E.REREAD_FAILED], {}, {"refetch": True}),
    (
        NEW,
        [E.LINKED],
        {"link_cash": 0.5, "link_depth": 1, "link_parent": 4, "link_walk": 8},
        {"cash": 1.5, "depth": 1, "nearer_parent": 4, "walk": 8},
    ),
    (KEPT, [E.LINKED], {"link_cash": 0, "link_depth": 5, "link_parent": 4, "link_walk": 8}, {}),
    (LOST, [E.ANNOUNCED], {}, {"due": NOW}),
    (LOST | {"due": None}, [E.ANNOUNCED], {}, {}),
    (
        KEPT,
        [E.GAVE_WAY],
        {"original": 5},
        {"status": "duplicate", "cause": "told", "kept": False, "duplicate_of": 5, "lapsed_at": ASKED},
    ),
    (COPY, [E.ORIGINAL_REPLACED], {"heir": 6}, {"duplicate_of": 6}),
    (COPY, [E.ORPHANED], {}, WAITS | {"cause": "original_gone", "duplicate_of": None}),
    (NEW | {"status": "source", "due": None}, [E.PAGE_AGAIN], {}, WAITS),
    (COPY, [E.NAMED_CANONICAL], {}, {"refetch": True, "due": NOW}),
    (KEPT, [E.HAS_BOILERPLATE], {"was_read": False}, {"refetch": True, "reread": True}),
    (COPY, [E.HAS_BOILERPLATE], {"was_read": False}, {}),
    (LOST, [E.HOST_RECOVERED], {"back_at": ASKED, "down_since": EARLIER}, {"due": NOW}),
    (LOST | {"lapsed_at": DAY}, [E.HOST_RECOVERED], {"back_at": ASKED, "down_since": EARLIER}, {}),
    (KEPT, [E.SEED_LEADS_HERE], {}, {"due": EARLIER + 0.9 * HOUR}),
    (LOST, [E.PROBED], {}, {"due": EARLIER + 0.9 * DAY}),
    (NEW, [E.BARREN], {}, {"status": "skipped", "cause": "barren_shape", "due": None}),
    (SKIPPED, [E.REOPENED], {}, WAITS),
    (NEW, [E.OVER_BUDGET], {}, {"status": "skipped", "cause": "over_budget", "due": None}),
    (KEPT | {"status": "queued"}, [E.OVER_BUDGET], {}, {}),
    (NEW, [E.SCORED], {"new_relevance": 0.5}, {"relevance": 0.5}),
    (KEPT, [E.SEEDED, E.RULES_CHANGED], {}, {"seed": True, "depth": 0, "cash": 2, "due": EARLIER + 0.9 * HOUR}),
    (KEPT | {"seed": True}, [E.UNSEEDED], {}, {"seed": False}),
    (SKIPPED, [E.ANOTHER_CHANCE, E.RULES_CHANGED], {}, WAITS),
    (
        SKIPPED | {"round": 2},
        [E.ANOTHER_CHANCE, E.TO_REREAD, E.RULES_CHANGED],
        {},
        WAITS | {"reread": True, "due": None},
    ),
    (
        KEPT,
        [E.REFUSED, E.OUT_OF_SCOPE, E.RULES_CHANGED],
        {},
        {"status": "skipped", "cause": "told", "kept": False, "lapsed_at": EARLIER}
        | dict.fromkeys(("due", "version", "digest")),
    ),
    (
        KEPT,
        [E.SCOPE_HOLD, E.RULES_CHANGED],
        {},
        {"held_since": NOW, "held_cause": "out_of_scope", "due": NOW + 7 * DAY},
    ),
    (HELD_BY_SCOPE, [E.SCOPE_HOLD_ENDED, E.RULES_CHANGED], {}, RELEASED),
    (HELD | {"due": 200.0 * DAY}, [E.LOOK_AGAIN], {}, {"due": NOW}),
    (HELD_BY_SCOPE | {"due": 200.0 * DAY}, [E.LOOK_AGAIN], {}, {}),
    (KEPT, [E.REFETCH], {}, {"refetch": True, "due": NOW}),
    (NEW, [E.BLOCKLISTED], {}, {"status": "blocked", "cause": "blocklisted", "due": None}),
    (KEPT, [E.BLOCKLISTED], {}, {"due": None}),
    (
        HELD,
        [E.PURGED, E.BLOCKLISTED],
        {},
        {"status": "blocked", "cause": "blocklisted", "kept": False}
        | RELEASED
        | dict.fromkeys(("due", "visited_at", "round", "version", "digest")),
    ),
    (
        KEPT | {"visited_at": NOW + HOUR, "due": NOW + AFTER},
        [E.CLOCK_SET_BACK],
        {},
        {"visited_at": NOW - HOUR, "due": NOW + AFTER - 2 * HOUR},
    ),
]


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


def after(database, row, events, facts=None, **recrawl):
    settings = Settings(seeds=["http://a.test/"], recrawl={"after": AFTER, "adaptive": False} | recrawl)
    values = recrawl_sql(settings) | {"now": NOW, "started_at": ASKED, "commit": 9, "retries": 2}
    values |= {"recrawl_changed": False, "limit": NOW, "shift": 2 * HOUR, "is_large": False}
    answers = {transition.event for transition in ANSWERS}
    named = (f"'{{Event.{e.name}}}' AS answer" if e in answers else f"true AS on_{{Event.{e.name}}}" for e in events)
    query, names = with_events_applied(f"SELECT *, {', '.join(named)} FROM given", values)
    database.register("given", pa.Table.from_pylist([row | USUAL | (facts or {})], pa.unify_schemas([STATE, FACTS])))
    return dict(
        zip(names, database.sql(f"SELECT {', '.join(names.values())} FROM ({query})").fetchall()[0], strict=True)
    )


@pytest.mark.parametrize(("row", "events", "facts", "changes"), CASES, ids=["+".join(case[1]) for case in CASES])
def test_an_event_changes_just_this(database, row, events, facts, changes):
    expected = dict.fromkeys(STATE.names) | row | changes
    assert after(database, row, events, facts) | {"reason": None} == pytest.approx(expected, abs=1e-6)


def test_every_event_has_a_transition_and_a_case():
    assert {t.event for t in ANSWERS + OTHERS} == {event for _, events, *_ in CASES for event in events} == set(Event)


@pytest.mark.parametrize(
    ("row", "event", "digest", "interval"),
    [
        (NEW, E.DOCUMENT, 20, None),
        (KEPT, E.DOCUMENT, 21, AFTER / 2),
        (KEPT, E.DOCUMENT, 20, AFTER * 1.5),
        (KEPT, E.UNCHANGED, None, AFTER * 1.5),
        (KEPT | {"revisit": DAY}, E.DOCUMENT, 21, DAY),
        (KEPT | {"revisit": 19.0 * DAY}, E.UNCHANGED, None, 20 * DAY),
        (KEPT | {"revisit": 3.0 * DAY}, E.FAILED, None, 3 * DAY),
        (LOST | {"revisit": 20.0 * DAY}, E.DOCUMENT, 20, None),
    ],
)
def test_the_interval_follows_how_often_a_page_changes(database, row, event, digest, interval):
    found = after(database, row, [event], {"new_digest": digest}, adaptive=True, min=DAY, max=20 * DAY)
    assert (found["revisit"], found["due"]) == (interval, ASKED + 0.9 * (interval or AFTER))


def test_under_never_a_seed_returns_only_if_the_crawl_file_says_so(database):
    seed = NEW | {"seed": True}
    assert after(database, seed, [E.DOCUMENT], after="never")["due"] is None
    assert after(database, seed, [E.DOCUMENT], after="never", seeds_after="2h")["due"] == ASKED + 0.9 * 2 * HOUR
    assert after(database, NEW, [E.DOCUMENT], after="never", seeds_after="2h")["due"] is None


def test_the_manual_has_the_diagram():
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    assert re.findall(r"```mermaid\n(.*?)\n```", manual, re.S) == [status_diagram()]
