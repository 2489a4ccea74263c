import shutil

import pytest

from crawlround.cli.main import main
from crawlround.errors import CrawlError, StoreBusyError
from crawlround.reports.verify import verify
from crawlround.stages.request import RoundRequest
from crawlround.store import blocklist, lock
from crawlround.upkeep import purge_warcs
from crawlround.upkeep.purge import purge
from crawlround.warc.reader import read_response
from tests.support.upkeep import checked_records, exported, files_of, files_that_hold
from tests.support.web import prose

SECRET = "Quillwort"


@pytest.fixture
def sites(web):
    angry, calm = web.site(f"angry-{web.new_address()}.example.test"), web.site()
    angry.robots(f"# {SECRET}\nUser-agent: *\nDisallow: /private\n")
    angry.page("/", ["/a", "/copied", calm.url("/b")], title=SECRET)
    angry.page("/a", text=f"{SECRET} {prose('a')}")
    angry.page("/copied", text=prose("copied"))
    calm.page("/", ["/b", angry.url("/a")])
    calm.page("/b", ["/copy"])
    calm.page("/copy", text=prose("copied"))
    return angry, calm


def test_nothing_of_the_host_stays_and_everything_else_does(sites, new_crawl):
    angry, calm = sites
    crawl = new_crawl([angry.url(), calm.url()]).run()
    before, since, requests = crawl.documents, crawl.latest.number, len(angry.log)
    assert crawl.statuses[calm.url("/copy")] == "duplicate"
    first = files_of(crawl, "*.warc.gz")[0]
    shutil.copy(first, first.with_name("orphan.warc.gz"))
    shutil.copy(first, first.with_name(".0123.tmp"))

    commit = purge(crawl.settings, angry.host)

    assert (commit.kind, commit.figures["changes"], crawl.store.numbers()) == ("purge", {"removed": 3}, [since + 1])
    assert files_that_hold(crawl, SECRET) == []
    assert {(row["url"], row["op"]) for row in exported(crawl.store, "changes", since=since)} == {
        (angry.url(path), "removed") for path in ("/", "/a", "/copied")
    }
    assert {status for url, status in crawl.statuses.items() if angry.host in url} == {"blocked"}
    assert sum(row["rank"] for row in crawl.urls.values()) == pytest.approx(1)
    assert crawl.documents == {url: row for url, row in before.items() if angry.host not in url}
    for url, row in crawl.documents.items():
        record = crawl.store.files.read(row["warc"])[row["warc_offset"] :][: row["warc_length"]]
        assert row["text"].encode() in read_response(record)[2], url
    archived = {url for path in files_of(crawl, "*.warc.gz") for _, url in checked_records(path)}
    assert archived == {None, calm.url(), calm.url("/b"), calm.url("/copy")}
    assert not any(angry.host in path.read_text() for path in files_of(crawl, "*.cdxj"))
    assert list(verify(crawl.store)) == []

    assert purge(crawl.settings, angry.host) is None
    crawl.replay(1, 2)
    assert set(crawl.run().documents) == {calm.url(), calm.url("/b"), calm.url("/copy")}
    assert (len(angry.log), files_that_hold(crawl, SECRET), list(verify(crawl.store))) == (requests, [], [])


def test_a_host_is_crawled_afresh_once_the_block_is_lifted(web, new_crawl):
    site = web.site()
    site.serve("/map.xml", f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>")
    site.robots(f"Sitemap: {site.url('/map.xml')}")
    site.pages("/", "/listed", "/later")
    crawl = new_crawl([site.url()]).run()
    purge(crawl.settings, site.host)
    assert crawl.documents == {}
    site.serve("/map.xml", f"<urlset><url><loc>{site.url('/later')}</loc></url></urlset>")
    blocklist.unblock(crawl.store.files, site.host)
    assert set(crawl.run().documents) == {site.url(), site.url("/listed"), site.url("/later")}
    assert list(verify(crawl.store)) == []


def test_an_interrupted_round_is_committed_first_and_without_a_request(sites, new_crawl):
    angry, calm = sites
    crawl = new_crawl([angry.url(), calm.url()])
    crawl.carry_out(RoundRequest(), ["fetch", "parse"])
    requests = len(angry.log) + len(calm.log)
    assert purge(crawl.settings, angry.host).number == 2
    assert (list(crawl.documents), len(angry.log) + len(calm.log)) == ([calm.url()], requests)
    assert files_that_hold(crawl, SECRET) == []


def test_the_command_says_that_sinks_need_a_sync(web, new_crawl, capsys):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()], sinks={"index": {"type": "tests.support.sinks.SqliteSink"}}).run()
    assert main(["block", str(crawl.file), site.host, "--purge"]) == 0
    assert f"crawlround sync {crawl.file}" in capsys.readouterr().err


def test_a_second_purge_finishes_an_interrupted_one(sites, new_crawl, monkeypatch):
    angry, calm = sites
    crawl = new_crawl([angry.url(), calm.url()]).run(2)
    for target in ("purge.commit_work", "purge.clean_up", "purge_warcs.filler"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(f"crawlround.upkeep.{target}", interrupt)
            purge(crawl.settings, angry.host)
        assert next(verify(crawl.store)).startswith(f"The purge of {angry.host} has not finished.")
    purge(crawl.settings, angry.host)
    assert (files_that_hold(crawl, SECRET), list(verify(crawl.store)), crawl.latest.number) == ([], [], 3)


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_a_damaged_file_is_named_and_the_others_are_purged(sites, new_crawl):
    angry, _ = sites
    crawl = new_crawl([angry.url()]).run(2)
    first, second = files_of(crawl, "*.warc.gz")
    first.write_bytes(first.read_bytes()[:-20])
    with pytest.raises(CrawlError, match=f"{first.name}: the record at offset \\d+ is cut short"):
        purge(crawl.settings, angry.host)
    assert {url for _, url in checked_records(second)} == {None}
    first.unlink()
    purge(crawl.settings, angry.host)
    assert files_that_hold(crawl, SECRET) == []


def test_the_block_stands_when_a_run_holds_the_store(new_crawl):
    crawl = new_crawl(["http://unused.test/"])
    with lock.hold(crawl.store), pytest.raises(StoreBusyError):
        purge(crawl.settings, "unused.test")
    assert blocklist.blocked_hosts(crawl.store.files) == {"unused.test"}
    assert purge(crawl.settings, "unused.test") is None


@pytest.mark.parametrize("length", [320, 999, 65_557, 65_558, 65_559, 65_563, 65_564, 131_098, 131_099, 3_000_000])
def test_a_filler_is_a_valid_record_of_any_length(length, tmp_path):
    (tmp_path / "x.warc.gz").write_bytes(purge_warcs.filler(length) * 2)
    assert (tmp_path / "x.warc.gz").stat().st_size == 2 * length
    assert checked_records(tmp_path / "x.warc.gz") == [("metadata", None)] * 2
