"""Pages that take the parsing process with them."""

import signal
from contextlib import closing

import pytest

from crawlround.engines.pool import WorkerDiedError
from crawlround.errors import CrawlError
from crawlround.parse.model import Capture
from crawlround.reports.verify import verify
from crawlround.stages.parse import stage
from crawlround.stages.parse.guarded_reader import ChildReader
from tests.support.crawls import Crawl
from tests.support.mishaps import call

PARSER = """
import os, resource, time

def parse(url, body):
    print("some chatter")
    if body == b"crash":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    if body == b"hang":
        time.sleep(3600)
    return {"text": body.decode()}
"""
NOTE = {"Content-Type": "application/x-note"}


@pytest.fixture
def new_crawl(web, tmp_path):
    (tmp_path / "fragile.py").write_text(PARSER)
    return lambda seeds: Crawl(tmp_path, web, seeds, parse={"parsers": {"application/x-note": "fragile.parse"}})


def test_a_page_that_crashes_the_process_fails_alone_in_the_next_run_and_in_a_replay(web, new_crawl):
    site = web.site()
    site.page("/")
    site.serve("/bad", b"crash", headers=NOTE)
    site.serve("/good", b"A harmless note.", headers=NOTE)
    crawl = new_crawl([site.url(path) for path in ("/", "/bad", "/good")])
    for command in (["run", crawl.file], ["replay", crawl.file, "--round", 1]):
        assert [call(*command)[0] for _ in range(2)] == [-signal.SIGABRT, 0]
        bad = crawl.urls[site.url("/bad")]
        assert (bad["status"], bad["reason"]) == ("failed", "it crashed the parser 2 times (Aborted)")
        assert set(crawl.documents) == {site.url(), site.url("/good")}
    assert (len(site.asked), list(verify(crawl.store)), crawl.store.files.names("reading")) == (3, [], [])


def test_a_run_that_loses_a_worker_parses_again_at_once(web, site, undisturbed, tmp_path, monkeypatch):
    def dying_once(context):
        monkeypatch.undo()
        raise WorkerDiedError("A worker process died.")

    monkeypatch.setattr(stage, "parse", dying_once)
    assert Crawl(tmp_path, web, [site.url()]).run().outcome() == undisturbed


def test_a_page_that_hangs_the_parser_fails_alone(new_crawl):
    crawl = new_crawl(["http://unused.test/"]).configure(parse={"tika_timeout": 2})
    with closing(ChildReader(crawl.settings)) as reader:
        draft = reader.read(Capture("http://unused.test/", [("content-type", "application/x-note")], b"hang"))
    assert (draft.verdict, draft.reason) == ("unreadable", "parsing took more than 2 s (parse.tika_timeout)")


def test_no_page_is_blamed_for_a_parser_that_cannot_be_loaded(new_crawl, tmp_path):
    crawl = new_crawl(["http://unused.test/"])
    (tmp_path / "fragile.py").write_text("import os; os._exit(3)")
    with closing(ChildReader(crawl.settings)) as reader, pytest.raises(CrawlError, match="before it was given one"):
        reader.read(Capture("http://unused.test/", [], b"anything"))
