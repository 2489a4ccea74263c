"""Queries that no other test brings to Spark. The driver answers the rest of the round, which keeps this cheap."""

import re

import pytest

from crawlround.engines.driver_queries import DriverQueries
from crawlround.housekeeping import indexing
from crawlround.reports.snapshot import Snapshot
from crawlround.reports.typed_urls import known_forms
from crawlround.state import queue
from crawlround.store.pointers import coverage
from crawlround.work import workspace
from crawlround.work.queries import SqlFiles
from tests.support.web import response

RARE = {
    "crawlround.state": ["cut_queue"],
    "crawlround.stages.dedup": ["detours"],
    "crawlround.stages.generate": ["bounds_reached"],
}


@pytest.mark.slow
def test_a_round_with_a_queue_and_a_site_in_trouble(web, new_crawl, monkeypatch):
    site, seen = web.site(), set()
    site.page("/", ["/a"])
    site.routes["/away"] = lambda request: response("", 302, {"Location": "/broken"})
    site.serve("/broken", status=503)
    seeds = [site.url(path) for path in ("/", "/away", "/broken")]
    # The longest stretch of each file that no value is filled into.
    marks = {
        name: max(re.split(r"\{.*?\}", SqlFiles(package)[name]), key=len)
        for package, names in RARE.items()
        for name in names
    }

    def takes(_, query):
        found = {name for name, mark in marks.items() if mark in query.sql}
        seen.update(found)
        return not found

    monkeypatch.setattr(queue, "QUEUED_FROM", 0)
    monkeypatch.setattr(DriverQueries, "takes", takes)
    embedded, spark = (
        new_crawl(seeds, engine=engine, round={"per_domain": 50}).run(1) for engine in ("embedded", "spark")
    )
    assert spark.outcome() == embedded.outcome()
    assert {row["hash"] for row in spark.rows("queue")} == {row["hash"] for row in embedded.rows("queue")}
    assert seen == marks.keys()


@pytest.mark.slow
def test_an_index_that_is_sorted_in_parts(web, new_crawl, monkeypatch):
    site = web.site()
    site.page("/", [f"/{n}/index.html" for n in range(40)])
    monkeypatch.setattr(indexing, "MOST_UNCOVERED", 0)
    monkeypatch.setattr(workspace, "_ROWS_IN_A_SORT", 32)
    monkeypatch.setattr(DriverQueries, "takes", lambda _, query: "found_pointers" not in query.sql)
    for engine in ("embedded", "spark"):
        crawl = new_crawl([site.url()], engine=engine).run(1)
        with Snapshot(crawl.store) as snapshot:
            assert len(snapshot.commit.paths("pointers")) > 1 and coverage(snapshot.table("pointers"))
            assert known_forms(snapshot, site.url("/7/")) == [site.url("/7/index.html")]
