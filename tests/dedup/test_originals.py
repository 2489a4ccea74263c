import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlround.config.model import Dedup
from crawlround.dedup import near
from crawlround.dedup.addresses import preference_of
from crawlround.dedup.originals import compare
from crawlround.dedup.sketch import make_sketch, resemblances
from crawlround.dedup.statements import COLUMNS, Statements
from crawlround.parse.model import ParsedPage
from crawlround.work.tables import DEDUP_CANDIDATES


def words(seed, count=200):
    return np.random.default_rng(seed).integers(0, 2**64, count, np.uint64)


def page(number, text=None, more=(), **columns):
    """Pages with one `text` are close, and true copies unless one says `more`."""
    text = number if text is None else text
    keys = {"exact": number, "simhash": random.Random(text).getrandbits(63), "sketch": make_sketch(words(text))}
    return {"hash": number, "says": [text, *more], **keys, **columns}


def statements(says):
    text = " ".join(f"It says {number}." for number in says)
    return Statements(dict.fromkeys(COLUMNS) | {"url": "", "text": text})


def compared(standing, arriving, **options):
    says = {row["hash"]: statements(row["says"]) for row in standing + arriving if row["says"] is not None}
    tables = (pa.Table.from_pylist(rows, DEDUP_CANDIDATES) for rows in (standing, arriving))
    return compare(*tables, Dedup(**options), lambda pages: {each: says[each] for each in pages if each in says})


def originals(standing, arriving, **options):
    return {duplicate: original for duplicate, original, *_ in compared(standing, arriving, **options).duplicates}


def test_reasons():
    arriving = [page(2, 1, exact=1), page(3, 1, simhash=page(1)["simhash"] ^ 3), page(4, 1, canonical=1), page(5)]
    assert compared([page(1)], arriving).duplicates == [
        (2, 1, "exact_copy", "exact copy"),
        (3, 1, "near_copy", "near-duplicate at distance 2"),
        (4, 1, "canonical_elsewhere", "rel=canonical"),
    ]
    assert originals([page(1)], arriving, exact_only=True) == {2: 1}
    assert originals([page(1)], arriving, enabled=False) == {}


def test_a_page_that_is_merely_close_stays_and_names_the_other():
    first, second, third = (page(n, 1, [10 + n]) for n in (1, 2, 3))
    assert compared([first], [second, third]) == ([], [(2, 1), (3, 1)])
    assert compared([second | {"similar_to": 1}], [first | {"was_kept": True}]) == ([], [])
    assert originals([first], [second, third], similar="drop") == {2: 1, 3: 1}


@pytest.mark.parametrize(
    ("standing", "arriving", "expected"),
    [
        pytest.param([], [], {}, id="nothing"),
        pytest.param([], [page(9, 1), page(2, 1), page(3, 1)], {2: 9, 3: 9}, id="the first is kept"),
        pytest.param([page(1)], [page(1)], {}, id="not its own earlier version"),
        pytest.param([page(1)], [page(2, 1), page(1, 7, exact=7)], {}, id="not a replaced version"),
        pytest.param([page(5, 1), page(4, 1)], [page(6, 1)], {6: 4}, id="standing order is ignored"),
        pytest.param([page(1)], [page(2, simhash=page(1)["simhash"])], {}, id="unconfirmed"),
        pytest.param([page(1, sketch=None)], [page(2, 1, sketch=None), page(3, 1)], {}, id="too short"),
        pytest.param([], [page(1, canonical=9)], {}, id="unknown canonical"),
        pytest.param([], [page(1, canonical=1)], {}, id="own canonical"),
        pytest.param([], [page(1, 2, canonical=2), page(2)], {1: 2}, id="yields to a later canonical"),
        pytest.param([page(1, 2, canonical=2)], [page(2)], {1: 2}, id="also when it is kept already"),
        pytest.param([], [page(1, canonical=2), page(2, 1, canonical=1)], {2: 1}, id="cycle"),
        pytest.param([], [page(n, 1, canonical=2 if n == 3 else 3) for n in (1, 2, 3)], {1: 2, 3: 2}, id="to a cycle"),
        pytest.param([page(1, more=[7])], [page(2, 1)], {2: 1}, id="says less"),
        pytest.param([page(1, more=[7])], [page(2, 1, was_kept=True)], {}, id="says less, but is kept"),
        pytest.param([page(1)], [page(2, 1, [7], exact=1)], {}, id="the same text under another headline"),
        pytest.param([page(1)], [page(2, 1, [7], canonical=1)], {}, id="says more than its canonical"),
        pytest.param([page(2, 1, [7], canonical=1)], [page(1)], {}, id="a canonical that says less"),
        pytest.param([page(1, says=None)], [page(2, 1, exact=1)], {}, id="no proof"),
        pytest.param(
            [page(1, preference=1)], [page(2, 1), page(3, 1, preference=2)], {1: 3, 2: 3}, id="better address"
        ),
        pytest.param([page(2, 1, preference=0, similar_to=1)], [page(1, was_kept=True)], {2: 1}, id="mirror was first"),
        pytest.param([page(1, preference=None)], [page(2, 1, preference=2)], {2: 1}, id="on hold"),
        pytest.param([], [page(1, 3, canonical=2), page(2, 3, canonical=3), page(3)], {1: 3, 2: 3}, id="no chain"),
        pytest.param([page(1)], [page(2, canonical=1)], {}, id="a canonical with other text"),
        pytest.param([], [page(2, 1, canonical=1), page(1)], {2: 1}, id="a canonical with this text"),
        pytest.param([page(1)], [page(n, canonical=1) for n in (2, 3, 4)], {}, id="one canonical for unrelated pages"),
        pytest.param([page(1)], [page(n, 2, exact=2, canonical=1) for n in (2, 3, 4)], {3: 2, 4: 2}, id="copies"),
    ],
)
def test_cases(standing, arriving, expected):
    assert originals(standing, arriving) == expected


def test_the_best_address_is_the_canonical_then_that_of_its_language_then_the_default():
    def preference(url, canonical=None):
        translations = [("de", "/de"), ("en-GB", "/en"), ("x-default", "/")]
        return preference_of(ParsedPage(language="en", canonical=canonical, translations=translations), url)

    assert preference("/de", "/de") > preference("/en") > preference("/") > preference("/de") == preference("/en", "/")


@pytest.mark.parametrize("distance", range(7))
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    base=st.integers(0, 2**64 - 1),
    flips=st.lists(st.tuples(st.sets(st.integers(0, 63), max_size=7), st.integers(0, 1)), min_size=2, max_size=30),
)
def test_banded_lookup_equals_comparing_all_pairs(distance, base, flips):
    hashes = [base ^ sum(1 << bit for bit in bits) for bits, _ in flips]
    kept, expected = [0], {}
    for row in range(1, len(flips)):
        alike = [k for k in kept if (hashes[k] ^ hashes[row]).bit_count() <= distance and flips[k][1] == flips[row][1]]
        if alike:
            expected[row] = alike[0]
        else:
            kept.append(row)
    pages = [page(row, text, [9 + row], simhash=hashes[row] - 2**63) for row, (_, text) in enumerate(flips)]
    assert originals(pages[:1], pages[1:], max_distance=distance, similar="drop") == expected


@settings(deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sets(st.integers(7, 8)), st.none() | st.integers(0, 9), st.integers(0, 2)),
        max_size=10,
    )
)
def test_nothing_is_lost_and_recrawls_come_to_rest(rows):
    pages = [
        page(
            n,
            text,
            more,
            canonical=None if canonical == n else canonical,
            preference=preference * (canonical in (None, n)),
        )
        for n, (text, more, canonical, preference) in enumerate(rows)
    ]
    nights = [originals([], pages)]
    for _ in range(3):
        nights.append(originals([], [each | {"was_kept": each["hash"] not in nights[-1]} for each in pages]))
    for result in nights:
        assert not result.keys() & set(result.values())
        assert all(set(pages[copy]["says"]) <= set(pages[kept]["says"]) for copy, kept in result.items())
    assert nights[-1].keys() == nights[0].keys()


@pytest.fixture
def comparisons(monkeypatch):
    counts = []
    monkeypatch.setattr(
        near, "resemblances", lambda own, others: counts.append(len(others)) or resemblances(own, others)
    )
    return counts


def test_many_near_copies_are_each_compared_once(comparisons):
    first = page(0)
    assert set(originals([], [first | {"hash": n, "exact": n} for n in range(10_000)]).values()) == {0}
    assert sum(comparisons) == 9_999


def test_a_crowd_with_one_simhash_takes_bounded_work_and_its_copies_are_found(comparisons):
    texts = [np.concatenate([words(10**6), words(n, 100)]) for n in range(2_000)]  # two thirds are a template
    crowd = [page(n, simhash=7, sketch=make_sketch(text)) for n, text in enumerate(texts)]
    copies = [page(5_000 + n, n, simhash=6, sketch=make_sketch(texts[n][:-3])) for n in range(0, 2_000, 10)]
    assert originals([], crowd + copies) == {5_000 + n: n for n in range(0, 2_000, 10)}
    assert max(comparisons) < 2 * near.CROWD
