"""What can go wrong only because `state`, `ranks` and `queue` lie in several files."""

import shutil

import pyarrow.parquet as pq
import pytest

from crawlround.errors import DamagedStoreError
from crawlround.housekeeping import compaction, tiers
from crawlround.ids import text_id
from crawlround.reports.verify import verify
from crawlround.rounds.in_process import locked_stages
from crawlround.store import checked_parquet
from crawlround.store.commits import SPARE, commit_path
from crawlround.store.parquet import read_rows
from crawlround.upkeep.purge import purge
from crawlround.upkeep.repair.run import repair
from crawlround.upkeep.rollback import rollback
from tests.support.calendar import NIGHTLY
from tests.support.crawls import Crawl
from tests.support.speed import slow
from tests.support.upkeep import ALWAYS_DUE, exported
from tests.support.web import prose


@pytest.fixture(scope="module", autouse=True)
def _as_if_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crawlround.state.queue.QUEUED_FROM", 0)
        patch.setattr("crawlround.store.checksums._SMALL_TABLE", 0)
        yield


@pytest.fixture(scope="module")
def sound(web, tmp_path_factory, _as_if_large):
    """In the third round a page goes, and another changes."""
    site, other = web.site("deltas.test"), web.site("other-deltas.test")
    site.page("/", ["/leaving", "/edited", "/a", "/b", "/c", "/d"])
    site.pages("/leaving", "/edited", "/a", "/b", "/c", "/d")
    other.page("/")
    crawl = Crawl(tmp_path_factory.mktemp("deltas"), web, [site.url(), other.url()], recrawl=ALWAYS_DUE).run(2)
    site.serve("/leaving", status=410)
    site.page("/edited", text=prose("second edition", 30))
    return site, other, crawl.run(1)


@pytest.fixture
def crawl(web, sound, tmp_path):
    shutil.copytree(sound[2].store.files.local, tmp_path / "store")
    return Crawl(tmp_path, web, [sound[0].url(), sound[1].url()], recrawl=ALWAYS_DUE)


def seen(crawl):
    urls = {row["url"]: (row["status"], row["cause"], row["visited_at"]) for row in exported(crawl.store, "urls")}
    return urls, {row["url"]: row["text"] for row in exported(crawl.store, "documents")}


def compacted(crawl, monkeypatch):
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    with locked_stages(crawl.settings) as held:
        return compaction.compact(held.context(crawl.latest.number + 1))


def restate(crawl, commit):
    """As a fault of the program might have made it."""
    crawl.store.files.remove(commit_path(commit.number))
    crawl.store.files.remove(SPARE)
    crawl.store.publish(commit)


@pytest.mark.parametrize("part", ["page", "footer", *slow(["file"])])
def test_a_damaged_delta_stops_the_round_and_brings_no_old_row_back(crawl, monkeypatch, part):
    before, path = seen(crawl), crawl.store.files.local / max(crawl.latest.paths("state"))
    data, due = bytearray(path.read_bytes()), pq.read_metadata(path).row_group(0).column(1)
    data[-40 if part == "footer" else due.data_page_offset + due.total_compressed_size - 1] ^= 4
    path.unlink() if part == "file" else path.write_bytes(data)
    monkeypatch.setattr(checked_parquet, "recent", checked_parquet._Recent(0))  # as in a new process

    for work in (lambda: crawl.run(1), lambda: compacted(crawl, monkeypatch), lambda: seen(crawl)):
        with pytest.raises(DamagedStoreError, match=path.parent.name):
            work()

    assert (crawl.latest.number, repair(crawl.settings).commit.figures["changes"]) == (3, {})
    assert (seen(crawl), list(verify(crawl.store))) == (before, [])


@pytest.mark.parametrize("share", [0.25, 99], ids=["into the base", "with each other"])
def test_merged_deltas_give_the_same_rows_and_can_be_had_again(crawl, monkeypatch, share):
    monkeypatch.setattr(tiers, "_BASE_SHARE", share)
    before = crawl.urls
    commit = compacted(crawl, monkeypatch)
    rows = list(read_rows(crawl.store.files, commit.paths("state")))
    assert (crawl.urls, len(rows), list(verify(crawl.store))) == (before, len(before), [])
    crawl.store.files.remove(*commit.paths("state"))
    assert "`state` got 8 of its rows from commit 3." in repair(crawl.settings).mended
    assert {url: row["found_at"] for url, row in crawl.urls.items()} == {u: r["found_at"] for u, r in before.items()}


@pytest.mark.parametrize("table", ["tallies", *slow(["state"])])
def test_a_commit_that_leaves_out_a_delta_is_found_out(crawl, table):
    before = seen(crawl)
    restate(crawl, crawl.latest.without([max(crawl.latest.paths(table))]))
    assert "`tallies` counts other URLs than `state` has." in verify(crawl.store)
    repair(crawl.settings)
    assert (seen(crawl), list(verify(crawl.store))) == (before, [])


@pytest.mark.parametrize("table", ["ranks", *slow(["queue", "tallies"])])
def test_what_follows_from_the_state_is_made_again(crawl, table):
    before = crawl.outcome()
    crawl.store.files.remove(max(crawl.latest.paths(table)))
    repair(crawl.settings)
    assert (crawl.outcome(), list(verify(crawl.store))) == (before, [])
    assert crawl.latest.paths("queue")


def test_a_rollback_needs_no_old_queue(crawl):
    crawl.store.files.remove(max(crawl.store.commit(2).paths("queue")))
    assert (rollback(crawl.settings, 2).figures["changes"], list(verify(crawl.store))) == (
        {"added": 1, "changed": 1},
        [],
    )


def test_a_purge_leaves_one_row_for_each_url_in_all_files(crawl, sound):
    host = sound[0].host
    purge(crawl.settings, host)

    def rows_on_disk(table):
        rows = read_rows(crawl.store.files, crawl.store.files.sizes(f"tables/{table}"))
        return [row for row in rows if row["host"] == text_id(host)]

    assert [(row["status"], row["visited_at"]) for row in rows_on_disk("state")] == [("blocked", None)] * 7
    assert [(row["status"], row["urls"]) for row in rows_on_disk("tallies")] == [("blocked", 7)]
    assert (rows_on_disk("queue"), rows_on_disk("pages"), list(verify(crawl.store))) == ([], [], [])


def test_a_lost_delta_leaves_no_copy_of_a_page_that_has_changed(web, new_crawl, calendar):
    site = web.site()
    site.page("/", ["/a", "/b"])
    for path in ("/a", "/b"):
        site.page(path, text=prose(1))
    crawl = new_crawl([site.url()], recrawl=NIGHTLY, dedup={"recrawl_duplicates": False}).run()
    assert crawl.statuses[site.url("/b")] == "duplicate"
    site.page("/a", text=prose(2))
    calendar.wait()
    crawl.store.files.write(crawl.run(1).latest.paths("state")[-1], b"junk")
    repair(crawl.settings)
    assert site.url("/b") in crawl.run().documents
