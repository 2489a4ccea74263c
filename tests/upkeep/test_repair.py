import shutil

import pytest

from crawlround.errors import DamagedStoreError
from crawlround.housekeeping import compaction
from crawlround.reports.verify import verify
from crawlround.stages.request import RoundRequest
from crawlround.upkeep.repair.run import repair
from tests.support.crawls import Crawl, spark_session
from tests.support.engines import BOTH_ENGINES
from tests.support.old_stores import FIXTURES
from tests.support.speed import slow
from tests.support.upkeep import ALWAYS_DUE, exported, files_of
from tests.support.web import prose

QUICK = ["state", "documents"]
OTHERS = ["urls", "pages", "links", "edges", "layouts", "outcomes", "changes", "history", "warcs", "hosts", "robots"]


@pytest.fixture(scope="module")
def sound(web, tmp_path_factory):
    """Three rounds, and a URL that still waits."""
    site = web.site("sound.test")
    site.page("/", ["/a", "/b", "/copy", "/moved", "/missing", "/private"])
    site.robots("User-agent: *\nDisallow: /private\n")
    site.page("/a", ["/deep"], text=prose("a", 60))
    site.page("/b")
    site.routes["/copy"] = site.routes["/a"]
    site.redirect("/moved", "/b")
    site.page("/deep", ["/waiting"])
    site.page("/waiting")
    return site, Crawl(tmp_path_factory.mktemp("sound"), web, [site.url()]).run(3)


@pytest.fixture
def site(sound):
    return sound[0]


@pytest.fixture
def crawl(web, sound, site, tmp_path):
    shutil.copytree(sound[1].store.files.local, tmp_path / "store")
    return Crawl(tmp_path, web, [site.url()])


def at(crawl, path):
    return crawl.store.files.local / path


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)


def corpus(crawl):
    texts = {row["url"]: row["text"] for row in exported(crawl.store, "documents")}
    return texts, {row["url"]: (row["status"], row["cause"]) for row in exported(crawl.store, "urls")}


def repaired_without_a_request(crawl, site):
    requests, report = len(site.log), repair(crawl.settings)
    assert (list(verify(crawl.store)), len(site.log)) == ([], requests)
    return report


@pytest.mark.parametrize("table", [*QUICK, *slow(OTHERS)])
def test_a_table_is_rebuilt_though_no_older_commit_has_it(crawl, site, table):
    before, links, store_id = corpus(crawl), sorted(exported(crawl.store, "links"), key=str), crawl.store.id()
    for path in files_of(crawl, f"tables/{table}/*/*"):
        flip(path)
    assert any(f"of the table {table}" in problem for problem in verify(crawl.store))
    report = repaired_without_a_request(crawl, site)
    assert (report.commit.kind, report.commit.figures["changes"], report.lost) == ("repair", {}, [])
    assert (corpus(crawl), crawl.store.id()) == (before, store_id)
    assert sorted(exported(crawl.store, "links"), key=str) == links


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_every_table_is_rebuilt_at_once_and_the_crawl_goes_on(crawl, site, engine):
    if engine == "spark":
        spark_session()
    texts, _ = corpus(crawl.configure(engine=engine))
    shutil.rmtree(at(crawl, "tables"))
    assert repaired_without_a_request(crawl, site).commit.figures["changes"] == {}
    assert corpus(crawl)[0] == texts
    crawl.configure(engine="embedded").run()
    assert crawl.documents.keys() == {*texts, site.url("/waiting")}
    assert (crawl.statuses[site.url("/copy")], list(verify(crawl.store))) == ("duplicate", [])


@pytest.mark.parametrize(
    "lost",
    [
        ["commits"],
        ["commits/00000003.json"],
        ["commits/00000003.json", "spare/00000003.json:torn"],
        ["commits/00000003.json:torn", "spare", "views.sql"],
        ["commits", "spare"],
        ["commits", "spare", "views.sql", "changes"],
    ],
    ids=" and ".join,
)
def test_a_lost_commit_stops_writers_until_it_is_repaired(crawl, site, lost):
    texts, _ = corpus(crawl)
    for path in lost:
        if path.endswith(":torn"):
            crawl.store.files.write(path.removesuffix(":torn"), b"{")
        else:
            crawl.store.files.remove(path)
    files = files_of(crawl)
    with pytest.raises(DamagedStoreError, match=r"00000003\.json.*crawlround repair"):
        crawl.run()
    assert files_of(crawl) == files and any("00000003.json" in problem for problem in verify(crawl.store))
    repaired_without_a_request(crawl, site)
    assert corpus(crawl)[0] == texts
    assert crawl.run().commits[0].number > 3 and site.url("/waiting") in crawl.documents


@pytest.mark.parametrize("table", ["state", "documents", "urls"])
def test_a_flipped_bit_is_neither_exported_nor_built_on(crawl, table):
    flip(at(crawl, crawl.latest.paths(table)[0]))
    for work in (crawl.run, lambda: crawl.replay(1), lambda: exported(crawl.store, "documents")):
        with pytest.raises(DamagedStoreError, match="does not match its checksum"):
            work()
    assert crawl.latest.number == 3


def test_a_compaction_checks_what_it_rewrites(crawl, monkeypatch):
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    monkeypatch.setattr(compaction, "_WORTH_AT", 2)
    monkeypatch.setattr("crawlround.store.checksums._SMALL_TABLE", 0)  # as if the corpus were large
    flip(at(crawl, crawl.latest.paths("documents")[0]))
    assert crawl.run(1).latest.kind == "round"
    assert ["of the table documents" in problem for problem in verify(crawl.store)] == [True]


def test_a_repaired_store_is_compacted_under_retention(crawl, monkeypatch):
    flip(at(crawl, crawl.latest.paths("outcomes")[0]))
    repair(crawl.settings)
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    monkeypatch.setattr(compaction, "_WORTH_AT", 2)
    assert crawl.configure(retention={"warc": 0}).run(1).latest.kind == "compaction"
    assert list(verify(crawl.store)) == []


def test_what_a_compaction_merged_is_taken_from_the_commit_before_it(crawl, site, monkeypatch):
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    monkeypatch.setattr(compaction, "_WORTH_AT", 2)
    before = corpus(crawl.run(1))
    flip(at(crawl, crawl.latest.paths("documents")[0]))
    shutil.rmtree(at(crawl, "warc"))
    assert repaired_without_a_request(crawl, site).commit.figures["changes"] == {}
    assert corpus(crawl) == before
    assert all(row["refetch"] for row in crawl.rows("state") if row["kept"])  # to be archived again


@pytest.mark.parametrize("table", ["dns", "robots"])
def test_a_damaged_cache_is_dropped(crawl, site, table):
    at(crawl, crawl.latest.paths(table)[0]).write_bytes(b"torn")
    assert len(exported(crawl.store, "documents")) == 4
    [warning] = crawl.run(1).latest.figures["warnings"]
    assert table in warning and site.url("/waiting") in crawl.documents and list(verify(crawl.store)) == []


def test_a_page_that_is_lost_everywhere_is_named_and_fetched_again(crawl, site):
    flip(at(crawl, max(crawl.latest.paths("documents"))))
    shutil.rmtree(at(crawl, "warc/000003"))
    report = repaired_without_a_request(crawl, site)
    assert any("1 of the documents could not be rebuilt" in line for line in report.lost)
    [row] = exported(crawl.store, "changes", since=3)
    assert (row["url"], row["op"], row["cause"]) == (site.url("/deep"), "removed", "lost")
    assert site.url("/deep") in crawl.run(1).documents


def test_an_index_is_written_anew_without_a_commit(crawl, site):
    index = files_of(crawl, "*.cdxj")[1]
    lines = index.read_bytes()
    index.write_bytes(b"torn")
    assert (repaired_without_a_request(crawl, site).commit, index.read_bytes()) == (None, lines)
    assert repair(crawl.settings).found == []


@pytest.mark.parametrize("pattern", ["plan.json", "*.round_outcomes.parquet"])
def test_damaged_unfinished_work_is_given_up(crawl, site, pattern):
    crawl.carry_out(RoundRequest(), ["fetch"])
    files_of(crawl, pattern)[0].write_bytes(b"torn")
    assert "unfinished round was given up" in repaired_without_a_request(crawl, site).lost[0]
    assert site.url("/waiting") in crawl.run(1).documents


def test_a_store_of_format_1_gets_its_commit_back_from_its_views(web, tmp_path):
    shutil.copytree(FIXTURES / "format1" / "store", tmp_path / "store")
    crawl = Crawl(tmp_path, web, ["http://kept.test:18080/"], recrawl=ALWAYS_DUE)
    before, store_id = corpus(crawl), crawl.store.id()
    crawl.store.files.remove("commits")
    assert repair(crawl.settings).commit.figures["changes"] == {}
    assert (corpus(crawl), crawl.store.id(), list(verify(crawl.store))) == (before, store_id, [])
