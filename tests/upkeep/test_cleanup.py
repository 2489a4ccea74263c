import pytest

from crawlround.config.retention import Retention
from crawlround.housekeeping.cleanup import clean_up
from crawlround.reports.verify import verify
from crawlround.stages.request import RoundRequest
from crawlround.store.views import connect
from tests.support.crawls import Crawl
from tests.support.upkeep import ALWAYS_DUE


@pytest.fixture
def crawl(web, tmp_path):
    site = web.site()
    site.page("/")
    return Crawl(tmp_path, web, [site.url()], recrawl=ALWAYS_DUE, retention={"snapshots": 2})


def test_a_snapshot_stays_while_it_is_recent_or_among_the_newest(crawl):
    crawl.run(1)
    with connect(crawl.store) as opened_long_ago:
        crawl.run(3)
        assert opened_long_ago.sql("SELECT max(round) FROM raw.outcomes").fetchall() == [(1,)]
    assert crawl.store.numbers() == [1, 2, 3, 4]
    clean_up(crawl.store, Retention(snapshots=2, grace=0, rollback=0))
    assert crawl.store.numbers() == [3, 4]
    assert [name[:8] for name in crawl.store.files.names("tables/hosts")] == ["00000003", "00000004"]
    with connect(crawl.store, crawl.store.commit(3)) as database:
        assert database.sql("SELECT max(round) FROM raw.outcomes").fetchall() == [(3,)]
    assert list(verify(crawl.store)) == []


def test_leftovers_go_but_not_unfinished_work_nor_what_is_not_ours(crawl):
    files = crawl.run(1).store.files
    crawl.carry_out(RoundRequest(), ["fetch", "parse"])
    files.write("tables/state/notes.txt", b"mine")
    files.write("warc/000001/orphan.warc.gz", b"")
    wanted, views = files.sizes(""), files.read("views.sql")
    live_folder = crawl.latest.paths("documents")[0].rpartition("/")[0]
    for path in (
        "tables/documents/00000001-failed/0.parquet",
        f"{live_folder}/.1.tmp",
        "warc/000001/.2.tmp",
        "commits/.3.tmp",
        "work/00000001/plan.json",
        "reading/00000001/a-0",
        "views.sql",
    ):
        files.write(path, b"left over")
    clean_up(crawl.store, Retention(snapshots=1, grace=0, rollback=0), thorough=True)
    assert (files.sizes(""), files.read("views.sql")) == (wanted, views)
    assert (crawl.run(1).latest.rounds, list(verify(crawl.store))) == (2, [])
