"""A small job reads about as much of a large store as of a small one, and notices damage in what it reads."""

import io
import json
import random
import shutil
from dataclasses import replace

import pytest

from crawlround import api
from crawlround.config.outputs import SinkSettings
from crawlround.dashboard import views
from crawlround.errors import CrawlError
from crawlround.ids import text_id
from crawlround.reports import excerpts, overview
from crawlround.reports.agent_tools import AgentTools
from crawlround.sinks.feed import Feed
from crawlround.store import checked_parquet
from crawlround.store.commits import Kind, Store
from crawlround.store.fs.local import LocalFiles
from tests.reports.made_up import made_up_commit

OF_A_HOST, LAST = 1000, 50
PAGE, CHANGED, GONE = (f"http://h0.test/{seq}" for seq in (4, 8, 12))
FEED = "http://h0.test/feed"
SIMILAR = {4: CHANGED, 8: "http://h0.test/0", 16: "http://h1.test/1000"}


def made_up_crawl(folder, hosts):
    """A quarter of the URLs are pages. The last commit changed one of them, and removed another."""
    chance, rows = random.Random(1), []
    for seq in range(hosts * OF_A_HOST):
        name, is_page = f"h{seq // OF_A_HOST}.test", seq % 4 == 0
        url = f"http://{name}/{seq}"
        row = {"seq": seq, "url": url, "hash": text_id(url), "host": text_id(name), "name": name, "kept": is_page}
        row |= {"status": "queued", "seed": seq % OF_A_HOST == 0, "parent": seq - seq % OF_A_HOST}
        row |= {"depth": 1, "rank": 1 / (seq + 1), "found_at": chance.random()}
        if is_page:
            row |= {"status": "fetched", "version": (version := 1 + seq // OF_A_HOST), "commit": version, "round": 1}
            row |= {"op": "added", "new_digest": 1, "fetched_at": 1.0, "visited_at": 1.0, "title": "Old"}
            row |= {
                "text": chance.randbytes(200).hex(),
                "similar_to": text_id(SIMILAR[seq]) if seq in SIMILAR else None,
            }
        rows.append(row)
    changed = rows[8] | {
        "version": LAST,
        "commit": LAST,
        "op": "changed",
        "old_digest": 1,
        "new_digest": 2,
        "title": "New",
    }
    gone = rows[12] | {"commit": LAST, "op": "removed", "old_digest": 1, "new_digest": None, "kept": False}
    gone |= {"status": "failed", "reason": "HTTP 500", "cause": "server_error"}
    rows[1001] |= {"parent": 4}
    rows[2001] |= {"status": "duplicate", "duplicate_of": rows[4]["hash"]}
    rows[2002] |= {"via": FEED}
    rows[2003] |= {"url": (url := "http://h2.test/a/index.html?y=1&x=2"), "hash": text_id(url)}
    tables = {"urls": rows, "ranks": rows, "hosts": rows[::OF_A_HOST]}
    tables["state"] = [{8: changed, 12: gone}.get(row["seq"], row) for row in rows]
    tables |= {"documents": [*rows[::4], changed], "changes": [*rows[::4], changed, gone]}
    tables["outcomes"] = [row | {"result": "ok"} for row in rows[::2]]
    tables["links"] = [row | {"unfollowed_hosts": [text_id("elsewhere.test")]} for row in rows[::4]]
    tables["sources"] = [{"hash": text_id(FEED), "host": text_id("h0.test"), "url": FEED, "kind": "feed"}]
    tables["history"] = [{"commit": n, "kind": "round", "committed_at": n, "figures": "{}"} for n in range(1, LAST + 1)]
    store = Store(str(folder / "store"))
    facts = {"next_seq": len(rows), "figures": {"listed": 2}, "store_id": "made up"}
    store.publish(made_up_commit(store, tables, {"state": [rows[8], rows[12]]}, LAST, rows_in_a_file=250, **facts))
    (folder / "crawl.yaml").write_text("seeds: [http://h0.test/0]\nstore: store")
    return folder


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return made_up_crawl(tmp_path_factory.mktemp("small"), 4)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return made_up_crawl(tmp_path_factory.mktemp("large"), 40)


def synced(crawl):
    feed = Feed(crawl._settings, SinkSettings(type="own.Sink"), crawl._store, crawl._store.latest())
    again = [(text_id("h0.test"), text_id(url)) for url in (PAGE, GONE)]
    return [(batch.urls, sorted(row["title"] for row in batch.rows)) for batch in feed.since(LAST - 1, again)]


def view(function, *parameters):
    return lambda crawl: function(*parameters, crawl._store, crawl._settings)


JOBS = {
    "show": lambda crawl: crawl.page(PAGE),
    "show, loosely typed": lambda crawl: crawl.page("www.h0.test/4/"),
    "why": lambda crawl: crawl.why(PAGE),
    "why, for a page that another host led to": lambda crawl: crawl.why("http://h1.test/1001"),
    "why, for a copy on another host": lambda crawl: crawl.why("http://h2.test/2001"),
    "why, loosely typed": lambda crawl: crawl.why("h2.test/a?x=2&y=1"),
    "why, for a feed": lambda crawl: crawl.why(FEED),
    "why, for an unknown URL": lambda crawl: crawl.why("http://h0.test/unknown"),
    "changes": lambda crawl: list(crawl.changes(since=LAST - 1)),
    "sync": synced,
    "an agent's read": lambda crawl: AgentTools(crawl._store, crawl._settings).read(PAGE, 0),
    "the view of a URL": view(views.lookup, PAGE),
    "the view of a page and its history": view(views.page, CHANGED),
    "the view of changes": view(views.changes, None, LAST, "", "", "", 0),
    "the view of failing URLs": view(views.failing, "h0.test", 0),
}


def run(job, folder):
    """As a new process would, which remembers nothing."""
    checked_parquet.recent.clear()
    return JOBS[job](api.open(folder / "crawl.yaml"))


@pytest.mark.parametrize("job", JOBS)
def test_ten_times_the_store_is_at_most_twice_the_reading(small, large, job, monkeypatch):
    counts = []

    class Counting(io.FileIO):
        def read(self, size=-1):
            counts[-1] += len(data := super().read(size)) * ("/tables/" in str(self.name))
            return data

    monkeypatch.setattr(LocalFiles, "open", lambda files, path: Counting(files.local / path))
    # DuckDB reads by itself, so it must be given no file.
    monkeypatch.setattr(LocalFiles, "uri", lambda files, path: pytest.fail(f"{path} was to be read whole"))
    answers = [counts.append(0) or run(job, folder) for folder in (small, large)]
    assert answers[0] and answers[0] == answers[1]
    assert 0 < counts[1] < 2 * counts[0]


@pytest.mark.parametrize("limit", ["MOST_PAGES", "_MOST_BYTES"])
def test_an_excerpt_gives_the_rows_of_the_whole_commit(small, monkeypatch, limit):
    changes, rows = run("changes", small), run("sync", small)
    assert [(row["url"], row["title"], row["similar_to"]) for row in changes] == [
        (GONE, None, None),
        (CHANGED, "New", SIMILAR[8]),
    ]
    assert rows == [([GONE, PAGE, CHANGED], ["New", "Old"])]
    monkeypatch.setattr(excerpts, limit, 0)
    assert (run("changes", small), run("sync", small)) == (changes, rows)


def test_the_index_leads_to_rows_of_other_hosts(large):
    assert run("why", large).duplicates == ["http://h2.test/2001"]
    assert run("why, for a copy on another host", large).duplicate_of == PAGE
    assert run("why, for a page that another host led to", large).path == [SIMILAR[8], PAGE, "http://h1.test/1001"]
    assert run("why, loosely typed", large).url == "http://h2.test/a/index.html?y=1&x=2"
    assert run("why, for a feed", large).summary.endswith("URLs first found in it: 1.")
    assert [row["op"] for row in run("the view of a page and its history", large)["changes"]] == ["changed", "added"]


def test_a_similar_page_is_found_on_another_host(small):
    assert api.open(small / "crawl.yaml").page("http://h0.test/16")["similar_to"] == SIMILAR[16]


@pytest.mark.parametrize("table", ["state", "ranks", "urls", "documents"])
def test_a_flipped_bit_is_noticed_or_changes_nothing(small, tmp_path, table):
    shutil.copytree(small, tmp_path, dirs_exist_ok=True)
    right, chance, noticed = run("show", tmp_path), random.Random(table), 0
    file = tmp_path / "store" / min(Store(str(tmp_path / "store")).latest().paths(table))
    sound = file.read_bytes()
    for _ in range(5):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
        file.write_bytes(damaged)
        try:
            assert run("show", tmp_path) == right
        except CrawlError as error:
            assert "damaged" in str(error)
            noticed += 1
    assert noticed


def test_a_large_crawl_keeps_its_survey_but_not_a_page_that_has_gone(small, tmp_path, monkeypatch):
    shutil.copytree(small, tmp_path, dirs_exist_ok=True)
    store = Store(str(tmp_path / "store"))
    commit = store.latest()
    fresh = overview.summarise(store.files, commit)
    pages = [{"url": url, "title": "Old", "rank": 0.1} for url in (PAGE, CHANGED, GONE)]
    earlier = {"commit": LAST - 1, "survey": fresh["survey"] | {"commit": LAST - 1}, "pages": pages}
    store.files.write(overview.PATH, json.dumps(fresh | earlier).encode())
    assert overview.summarise(store.files, commit) == fresh
    monkeypatch.setattr(overview, "ALWAYS_SURVEYED", 0)
    kept = overview.summarise(store.files, commit)
    assert [(page["url"], page["title"]) for page in kept["pages"]] == [(PAGE, "Old"), (CHANGED, "New")]
    assert (kept["survey"]["commit"], kept["hosts"]) == (LAST - 1, fresh["hosts"])
    assert kept["hosts"][0]["error"] == "HTTP 500"
    for change in ({"kind": Kind.PURGE}, {"kind": Kind.ROLLBACK}, {"next_seq": 5000}, {"committed_at": 1e6}):
        assert overview.summarise(store.files, replace(commit, **change))["survey"]["commit"] == LAST
