import logging
from dataclasses import replace

import pytest

from crawlround.errors import CrawlError
from crawlround.pipeline import STAGES
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.fetch import log as fetch_log
from crawlround.stages.request import RoundRequest
from tests.support.crawls import LATER_STAGES
from tests.support.upkeep import files_that_hold


def upstream(stage):
    return {earlier for name in stage.after for earlier in {STAGES[name], *upstream(STAGES[name])}}


def test_a_stage_reads_only_what_one_before_it_writes():
    for stage in STAGES.values():
        assert set(stage.reads) <= {table for earlier in upstream(stage) for table in earlier.writes}, stage.name


@pytest.mark.parametrize("missing", [{"reads": ()}, {"writes": ()}])
def test_a_table_that_is_not_declared_is_an_error(web, new_crawl, monkeypatch, missing):
    site = web.site()
    site.page("/")
    monkeypatch.setitem(STAGES, "parse", replace(STAGES["parse"], **missing))
    with pytest.raises(RuntimeError, match="does not declare"):
        new_crawl([site.url()]).run(1)


@pytest.fixture
def begun(web, new_crawl):
    """A crawl whose second round has been planned."""
    site = web.site()
    site.page("/", ["/wanted"])
    site.page("/wanted")
    crawl = new_crawl([site.url()]).run(1)
    return site, crawl, crawl.carry_out(RoundRequest(), stages=()).commit


def test_a_round_keeps_the_settings_that_it_began_with(begun):
    site, crawl, commit = begun
    with locked_stages(crawl.configure(scope={"exclude": ["wanted"]}).settings) as stages:
        for stage in LATER_STAGES:
            stages.run(stage, commit)
    assert site.url("/wanted") in crawl.configure(scope={"exclude": []}).run().documents


def test_a_new_run_sends_no_request_under_settings_that_have_been_replaced(begun):
    site, crawl, _ = begun
    crawl.configure(scope={"exclude": ["wanted"]}).run()
    assert (site.asked, crawl.urls[site.url("/wanted")]["cause"]) == (["/"], "out_of_scope")
    assert site.url("/wanted") in crawl.configure(scope={"exclude": []}).run().documents


def test_removing_the_setting_that_stops_a_round_lets_the_crawl_go_on(web, new_crawl):
    site = web.site()
    site.page("/", ["/next"])
    site.page("/next")
    crawl = new_crawl([site.url()], scope={"filters": ["faulty_filter.check"]})
    (crawl.folder / "faulty_filter.py").write_text("def check(url):\n    assert not url.endswith('next')\n")
    with pytest.raises(CrawlError, match="faulty_filter"):
        crawl.run()
    assert set(crawl.configure(scope={"filters": []}).run().documents) == {site.url(), site.url("/next")}


def test_the_kept_settings_hold_no_password(new_crawl):
    secrets = {"network": {"proxy": "http://me:hush@127.0.0.1:9"}, "parse": {"tika_url": "http://me:hush@127.0.0.1:9"}}
    crawl = new_crawl(["http://unused.test/"], **secrets)
    assert crawl.carry_out(RoundRequest(), stages=()).commit
    assert files_that_hold(crawl, "hush") == []


def test_each_stage_logs_what_it_was_given_and_what_it_did(web, new_crawl, caplog, monkeypatch):
    site = web.site()
    site.page("/", ["/next"])
    site.serve("/forbidden", status=403)
    monkeypatch.setattr(fetch_log, "EVERY", 0)
    with caplog.at_level(logging.INFO, "crawlround"):
        new_crawl([site.url(), site.url("/forbidden")]).run(1)
    for name in STAGES.keys() - {"render", "dns_prefetch"}:  # they have nothing to do
        assert f"{name}: starts from commit 0" in caplog.text and f"{name}: done in" in caplog.text
    for line in (
        "Rows given: seeds 2, fetch_list 2",
        "fetch: 2 of 2 URLs after",
        f"fetch: 1 × HTTP 403, such as {site.url('/forbidden')}",
        f"the seed {site.url('/forbidden')} was not fetched: HTTP 403",
        "new_documents 1",
    ):
        assert line in caplog.text
