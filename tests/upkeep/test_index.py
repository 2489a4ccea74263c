"""The table `pointers` changes what is read, and never an answer."""

import random
import shutil
from dataclasses import replace

import pytest

from crawlround.dashboard import history, reading
from crawlround.housekeeping import compaction, indexing
from crawlround.ids import text_id
from crawlround.reports.hosts import failing_urls
from crawlround.reports.snapshot import Snapshot
from crawlround.reports.verify import verify
from crawlround.reports.why import why
from crawlround.rounds.in_process import locked_stages
from crawlround.store import checked_parquet, parquet, sorted_files
from crawlround.store.commits import Store
from crawlround.store.pointers import KEYS, coverage
from crawlround.upkeep.purge import purge
from crawlround.upkeep.refetch import make_due
from crawlround.upkeep.repair.run import repair
from crawlround.upkeep.rollback import rollback
from tests.reports.made_up import made_up_commit
from tests.support.crawls import Crawl
from tests.support.speed import slow
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import prose

PATHS = ("/", "/a", "/b/", "/b?y=1&x=2", "/c", "/copy", "/missing", "/unfollowed", "/unknown", "/list.txt")


@pytest.fixture(scope="module", autouse=True)
def _as_if_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "MOST_UNCOVERED", 0)
        patch.setattr(parquet, "ROWS_IN_A_GROUP", 2)
        patch.setattr(sorted_files, "ROWS_IN_A_GROUP", 4)
        patch.setattr(sorted_files, "ROWS_IN_A_FILE", 16)
        yield


def crawl_of(folder, web, site, other):
    return Crawl(folder, web, [site.url(), other.url()], recrawl=ALWAYS_DUE, scope={"exclude": ["/unfollowed"]})


@pytest.fixture(scope="module")
def sound(web, tmp_path_factory, _as_if_large):
    site, other = web.site("indexed.test"), web.site("other-indexed.test")
    site.robots(f"Sitemap: {site.url('/list.txt')}")
    site.serve("/list.txt", site.url("/c"), headers={"Content-Type": "text/plain"})
    site.page("/", ["/a", "/b/index.html", "/b?x=2&y=1", "/missing", other.url("/a")])
    site.pages("/b/index.html", "/b?x=2&y=1", "/c")
    site.page("/a", text=prose("original", 60), title="Original")
    other.page("/", ["/copy", site.url("/unfollowed")])
    other.page("/copy", text=prose("original", 60), title="Original")
    other.page("/a")
    crawl = crawl_of(tmp_path_factory.mktemp("indexed"), web, site, other).run(2)
    site.page("/c", text=prose("second edition", 30))
    return site, other, crawl.run(1)


@pytest.fixture
def crawl(web, sound, tmp_path):
    shutil.copytree(sound[2].store.files.local, tmp_path / "store")
    return crawl_of(tmp_path, web, *sound[:2])


def answers(crawl, sites, indexed=True):
    checked_parquet.recent.clear()
    store = reading.StoreAsOfNow(crawl.store)
    if not indexed:
        store.latest().tables.pop("pointers", None)
    found = {}
    for site in sites[:2]:
        found[site.host] = reading.failing_urls(store, site.host, 0)
        found |= {
            url: (why(store, crawl.settings, url), history.changes_of(store, url)) for url in map(site.url, PATHS)
        }
    return found


def is_covered(crawl):
    with Snapshot(crawl.store) as snapshot:
        files = {text_id(path) for key in KEYS for path in snapshot.commit.paths(key.table)}
        return files <= coverage(snapshot.table("pointers")).keys()


def compact(crawl):
    with locked_stages(crawl.settings) as stages:
        return compaction.compact(stages.context(crawl.latest.number + 1))


def test_every_key_finds_what_a_scan_does(crawl, sound):
    site, other, _ = sound
    found = answers(crawl, sound)
    assert is_covered(crawl) and compact(crawl) is None
    assert found == answers(crawl, sound, indexed=False)
    assert [row["url"] for row in found[site.host][0]] == [site.url("/missing")]
    assert [row["op"] for row in found[site.url("/c")][1]] == ["changed", "added"]
    original, copy = sorted(
        (found[url][0] for url in (site.url("/a"), other.url("/copy"))), key=lambda it: not it.in_corpus
    )
    assert (original.duplicates, copy.duplicate_of) == ([copy.url], original.url)
    assert found[other.url("/a")][0].path == [site.url(), other.url("/a")]
    assert found[site.url("/b/")][0].url == site.url("/b/index.html")
    assert found[site.url("/b?y=1&x=2")][0].url == site.url("/b?x=2&y=1")
    assert found[site.url("/unfollowed")][0].linked_from == [other.url()]
    assert found[site.url("/list.txt")][0].summary.endswith("found in it: 1.")
    assert len(found[site.url()][0].fetches) == 3


def refetched(crawl, *urls):
    with locked_stages(crawl.settings) as stages:
        make_due(stages.context(crawl.latest.number + 1), list(urls), [], everything=False)
    return crawl.run()


@pytest.mark.parametrize("is_still_a_copy", [True, False])
def test_when_a_page_goes_a_round_finds_its_copy_and_not_a_former_one(web, new_crawl, monkeypatch, is_still_a_copy):
    monkeypatch.setattr(compaction, "_WORTH_AT", 100)  # so that the former copy's old row stays
    monkeypatch.setattr(compaction, "DUE_AT", 100)
    site, other = web.site(), web.site()
    for each in (site, other):
        each.page("/", text=prose("original", 60), title="Original")
    crawl = new_crawl([site.url(), other.url()], recrawl={"after": "1d"}, safety={"hold": 0}).run()
    kept, copy = sorted((site, other), key=lambda each: crawl.statuses[each.url()] == "duplicate")
    if not is_still_a_copy:
        copy.page("/", text=prose("its own", 60))
        refetched(crawl, copy.url())
    assert is_covered(crawl) and crawl.statuses[copy.url()] == ("duplicate" if is_still_a_copy else "fetched")
    kept.serve("/", status=410)
    assert refetched(crawl, kept.url()).statuses == {kept.url(): "gone", copy.url(): "fetched"}
    assert (copy.asked.count("/"), list(verify(crawl.store))) == (2, [])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_pages_that_come_and_go_as_copies_end_as_they_would_without_it(web, new_crawl, monkeypatch, seed):
    chance, site, paths = random.Random(seed), web.site(), [f"/{n}" for n in range(6)]

    def edit(path):
        if (text := chance.randrange(4)) == 0:
            site.serve(path, status=410)
        else:
            site.page(path, text=prose(text, 60))

    list(map(edit, paths))
    settings = {"recrawl": {"after": "1d"}, "safety": {"hold": 0}}
    indexed, plain = (new_crawl(list(map(site.url, paths)), **settings) for _ in range(2))
    for step in range(10):
        edited = chance.sample(paths, 2 if step else 0)
        list(map(edit, edited))
        for crawl, most in ((indexed, 0), (plain, 10**9)):
            monkeypatch.setattr(indexing, "MOST_UNCOVERED", most)
            refetched(crawl, *map(site.url, edited)) if edited else crawl.run()
        assert (indexed.statuses, list(verify(indexed.store))) == (plain.statuses, [])
    assert is_covered(indexed) and not plain.latest.paths("pointers")


def merged(crawl, monkeypatch, _):
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    assert compact(crawl).figures["files_merged"]


UPKEEP = {
    "compaction": merged,
    "rollback": lambda crawl, *_: rollback(crawl.settings, 2),
    "purge": lambda crawl, _, sites: purge(crawl.settings, sites[1].host),
}


@pytest.mark.parametrize("upkeep", ["compaction", *slow(["rollback", "purge"])])
def test_it_follows_files_that_are_replaced(crawl, sound, monkeypatch, upkeep):
    UPKEEP[upkeep](crawl, monkeypatch, sound)
    expected = answers(crawl, sound, indexed=False)
    assert answers(crawl, sound) == expected
    compact(crawl)
    assert is_covered(crawl) and answers(crawl, sound) == expected
    assert list(verify(crawl.store)) == []


def test_it_does_not_fill_with_files_that_are_gone(crawl, monkeypatch):
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    for _ in range(3):
        latest = crawl.run(1).latest
        with Snapshot(crawl.store) as snapshot:
            covered = coverage(snapshot.table("pointers"))
        live = sum(covered[text_id(path)] for table in {key.table for key in KEYS} for path in latest.paths(table))
        assert sum(covered.values()) < 2 * live


@pytest.mark.parametrize("cure", ["compaction", *slow(["repair"])])
@pytest.mark.parametrize("nth", [0, *slow([-1])])
def test_with_a_file_of_it_damaged_or_dropped_the_answers_stay(crawl, sound, monkeypatch, cure, nth):
    expected, path = answers(crawl, sound), crawl.latest.paths("pointers")[nth]
    crawl.store.files.write(path, b"damaged")
    assert answers(crawl, sound) == expected
    if cure == "repair":
        repair(crawl.settings)
        assert answers(crawl, sound) == expected
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    compact(crawl)
    assert is_covered(crawl) and answers(crawl, sound) == expected
    assert list(verify(crawl.store)) == []


@pytest.mark.parametrize("seed", range(3))
def test_the_pages_of_a_hosts_failing_urls_list_each_once_with_those_in_the_corpus_first(tmp_path, seed):
    chance, store, rows = random.Random(seed), Store(str(tmp_path)), []
    kinds = [("queued", "waiting"), ("queued", "throttled"), ("fetched", "ok"), ("gone", "gone"), ("failed", "http")]
    for seq in range(3000):
        url, (status, cause) = f"http://h{seq % 2}.test/{seq}", chance.choices(kinds, [9, 1, 9, 1, seed])[0]
        row = {"seq": seq, "url": url, "hash": text_id(url), "host": text_id(f"h{seq % 2}.test")}
        rows.append(row | {"status": status, "cause": cause, "kept": chance.random() < 0.3})
    former = [row | {"status": "gone"} for row in chance.sample(rows, 300)]
    commit = made_up_commit(store, {"urls": rows, "state": rows}, {"state": former})
    failing = {row["url"] for row in rows[::2] if row["cause"] not in ("waiting", "ok")}
    for tables in (commit.tables, commit.tables | {"pointers": {}}):
        with Snapshot(store, replace(commit, tables=tables)) as snapshot:
            pages = [failing_urls(snapshot, text_id("h0.test"), skip, 25) for skip in range(0, len(failing) + 25, 25)]
        listed = [row for page, _ in pages for row in page]
        assert {total for _, total in pages} == {len(listed)} == {len(failing)}
        assert {row["url"] for row in listed} == failing
        assert [row["kept"] for row in listed] == sorted((row["kept"] for row in listed), reverse=True)
