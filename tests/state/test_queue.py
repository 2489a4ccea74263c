"""The queue chooses what sorting all URLs would, whatever happens to them between rounds."""

import random
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest

from crawlround.config.model import Settings
from crawlround.engines.embedded import EmbeddedEngine
from crawlround.frontier.strategies import BUILT_IN, Strategy
from crawlround.stages.generate.choice import choose
from crawlround.stages.request import RoundRequest
from crawlround.state import queue
from crawlround.state.writer import apply_events, replace_state
from crawlround.store.commits import Store
from crawlround.store.parquet import read_rows, write_rows
from crawlround.store.schemas import HOSTS, RANKS, STATE, URLS
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan

URL_COUNT, HOST_COUNT, ROUNDS = 600, 12, 5
# Chosen URLs come back later, and links make others more or less urgent.
EVENTS = """
    SELECT *, CASE WHEN seq IN (SELECT seq FROM chosen) THEN '{Event.FAILED}' END AS answer, 'timed_out' AS new_cause,
        '' AS new_reason, {now} AS fetched_at, seq % 23 = {luck} AS on_{Event.LINKED}, seq % 5 - 2 AS link_cash,
        seq % 3 AS link_depth, 0 AS link_parent, seq % 17 AS link_walk, seq % 11 AS link_dated,
        seq % 19 = {luck} AS on_{Event.SCORED}, seq % 7 / 7 AS new_relevance,
        seq % 29 = {luck} AS on_{Event.BARREN}, seq % 199 = {luck} AS on_{Event.REFETCH}
    FROM state"""
LIMITS = [{"size": 12}, {"size": 9, "per_host": 1}, {"size": 20, "per_host": 4}, {"size": 16, "per_domain": 5}]


class ByAddress(Strategy):
    order = "length(regexp_extract(url, 'a{1,3}')) DESC, host_waiting, url"


def fill(context, rng):
    def given(schema, rows):
        context.engine.table("given", write_rows(context.files, f"{rng.random()}.parquet", schema, rows), schema)

    rows = [
        {"seq": seq, "hash": rng.getrandbits(60) + 3, "host": int(HOST_COUNT * rng.random() ** 3)}
        | {"status": "queued", "cause": "waiting", "due": 0, "failures": 0, "kept": False, "seed": False}
        | {name: rng.randrange(8) for name in ("depth", "cash", "found_at", "walk")}
        | {"rank": rng.random(), "relevance": rng.random(), "url": "".join(rng.choices("ab", k=8))}
        | ({"status": "fetched", "visited_at": 0, "due": rng.randrange(1000, 1500)} if rng.random() < 0.5 else {})
        for seq in range(URL_COUNT)
    ]
    hosts = [{"host": n, "domain": str(n % 4), "crawl_delay": 0, "paused_until": 0} for n in range(HOST_COUNT)]
    hosts[1]["paused_until"] = 1250
    for table, schema, its_rows in (("hosts", HOSTS, hosts), ("urls", URLS, rows), ("ranks", RANKS, rows)):
        given(schema, its_rows)
        context.write(f"next_{table}", "SELECT * FROM given")
    context.fold_in()
    given(STATE, rows)
    replace_state(context, "SELECT * FROM given")


@pytest.mark.parametrize(("seed", "strategy"), list(enumerate([*BUILT_IN, f"{__name__}.ByAddress"])))
def test_each_strategy_picks_what_the_plain_sort_does(tmp_path, monkeypatch, seed, strategy):
    rng, limits = random.Random(seed), LIMITS[seed % len(LIMITS)]
    settings = Settings(seeds=["http://a.test/"], round=limits, politeness={"delay": 0}, recrawl={"after": 200})
    # A budget for each site runs out for some hosts on the way.
    budget = settings.budget.model_copy(update={"per_site": 30 if seed % 3 == 1 else None})
    settings = settings.model_copy(update={"strategy": strategy, "budget": budget})
    monkeypatch.setattr(queue, "SHORTEST_ROUND", 1)
    monkeypatch.setattr(queue, "ROUNDS_AHEAD", 2)
    store, lengths = Store(str(tmp_path)), []
    with closing(EmbeddedEngine(store.files)) as engine:
        context = StageContext(settings, store, engine, 1, 1)
        fill(context, rng)
        for number in range(1, ROUNDS + 1):
            now = 1000.0 + 100 * number
            monkeypatch.setattr(queue, "time", SimpleNamespace(time=lambda now=now: now))
            context.plan = Plan("round", number, now, URL_COUNT, {})
            values = {"now": now, "recrawl_before": now, "archive": False, "blocked": "false", "size": limits["size"]}
            picked = []
            for queued_from in (URL_COUNT, 0):
                monkeypatch.setattr(queue, "QUEUED_FROM", queued_from)
                choose(context, RoundRequest(), values | {"order": queue.order_of(settings)})
                picked.append(
                    sorted((row["nth"], row["seq"]) for row in read_rows(store.files, context.paths("chosen")))
                )
            assert picked[0] == picked[1] != []
            apply_events(context, EVENTS, now=now, luck=rng.randrange(19))
            queue.keep_queue_short(context)
            lengths += context.rows("SELECT count(*) AS n, count_if(is_bound) AS bounds FROM queue")
        assert any(length["bounds"] and length["n"] < URL_COUNT / 2 for length in lengths)
        statuses = Counter(row["status"] for row in context.rows("SELECT status FROM state"))
        tallied = context.rows("SELECT status, sum(urls) AS n FROM tallies GROUP BY status")
        assert {row["status"]: row["n"] for row in tallied if row["n"]} == statuses
