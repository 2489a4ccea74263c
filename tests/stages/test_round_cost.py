"""A small round on a large store reads and writes what it touches."""

import io
import time
from collections import Counter

import pytest

from crawlround.engines.embedded import EmbeddedEngine
from crawlround.reports import overview
from crawlround.stages.pagerank import stage as pagerank
from crawlround.state import queue
from crawlround.store import checked_parquet, checksums, sorted_files
from crawlround.store.fs.local import LocalFiles


def count_reads(monkeypatch):
    """By table. A file that is handed to DuckDB counts whole."""
    read, bind = Counter(), EmbeddedEngine._open

    class Counted(io.FileIO):
        def read(self, size=-1):
            data = super().read(size)
            read[self.name.partition("/tables/")[2].partition("/")[0]] += len(data)
            return data

    def counted_bind(engine, name, paths, schema):
        for path, size in paths.items():
            read[path.split("/")[1]] += size
        bind(engine, name, paths, schema)

    monkeypatch.setattr(LocalFiles, "open", lambda files, path: Counted(str(files.local / path)))
    monkeypatch.setattr(EmbeddedEngine, "_open", counted_bind)
    checked_parquet.recent.clear()
    return read


@pytest.mark.parametrize("settings", [{}, {"budget": {"pages": 1000}, "fields": {"name": "title"}}])
def test_a_round_leaves_other_hosts_unread(web, new_crawl, monkeypatch, settings):
    for module, limit in ((queue, "QUEUED_FROM"), (pagerank, "LARGE_GRAPH"), (checksums, "_SMALL_TABLE")):
        monkeypatch.setattr(module, limit, 0)
    monkeypatch.setattr(overview, "ALWAYS_SURVEYED", 0)
    monkeypatch.setattr(queue, "SHORTEST_ROUND", 10)
    monkeypatch.setattr(sorted_files, "ROWS_IN_A_GROUP", 256)
    monkeypatch.setattr(sorted_files, "ROWS_IN_A_FILE", 1024)
    large, small = web.site(), web.site()
    large.robots(f"Sitemap: {large.url('/list.txt')}")
    large.serve(
        "/list.txt", "\n".join(large.url(f"/{n}") for n in range(20_000)), headers={"Content-Type": "text/plain"}
    )
    large.page("/")
    small.page("/", ["/a"])
    small.page("/a", ["/", "/b"])
    crawl = new_crawl([large.url(), small.url()], round={"size": 2}, **settings).run(1).configure(round={"size": 1})
    before = crawl.latest
    assert before.next_seq > 20_000

    read = count_reads(monkeypatch)
    after = crawl.run(1).latest
    assert small.asked[-1] == "/a" and after.next_seq == before.next_seq + 1
    for table in ("state", "urls", "ranks"):
        size = sum(before.tables[table].values())
        assert 0 < read[table] < size / 4, table
        assert before.tables[table].items() < after.tables[table].items()
        assert sum(after.tables[table].values()) < 1.1 * size


def test_a_crawl_with_a_queue_ends_as_one_without(web, new_crawl, monkeypatch):
    sites = [web.site(), web.site()]
    for site in sites:
        site.page("/", [f"/{n}" for n in range(30)])
        site.pages(*(f"/{n}" for n in range(30)))
    seeds, settings = (
        [site.url() for site in sites],
        {"round": {"size": 4}, "budget": {"per_site": 7}, "strategy": "opic"},
    )
    plain = new_crawl(seeds, **settings).run()
    monkeypatch.setattr(pagerank, "LARGE_GRAPH", 0)
    for limit, value in (("QUEUED_FROM", 0), ("SHORTEST_ROUND", 1), ("ROUNDS_AHEAD", 2)):
        monkeypatch.setattr(queue, limit, value)
    queued = new_crawl(seeds, rank={"max_drift": 1}, **settings).run()
    assert queued.latest.paths("queue") and queued.statuses == plain.statuses
    assert queued.latest.next_due > time.time()
