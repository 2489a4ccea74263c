import time

import pytest

from crawlround.cli.main import main
from crawlround.config.operation import Thresholds
from crawlround.orchestration.thresholds import breaches, figures_of_run, run_breaches, standing_breaches
from crawlround.stages.request import RoundRequest
from crawlround.store.figures import Figures
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import response


@pytest.mark.parametrize(
    ("limits", "listed", "outcomes", "says"),
    [
        ({}, 3, {"failed": 3}, None),
        ({"max_failed_share": 0.5}, 4, {"ok": 1, "gone": 1, "failed": 1, "retry": 1}, None),
        ({"max_failed_share": 0.5}, 4, {"ok": 1, "failed": 1, "retry": 1, "deferred": 1}, "3 of 4 fetches failed"),
        ({"max_failed_share": 0}, 2, {"ok": 1, "retry": 1}, "1 of 2 fetches failed"),
        ({"max_failed_share": 0}, 1, {"blocked": 1}, None),
        ({"fail_if_empty": True}, 2, {"blocked": 1, "deferred": 1}, "None of the 2 URLs"),
        ({"fail_if_empty": True}, 1, {"unchanged": 1}, None),
        ({"fail_if_empty": True}, 0, {}, None),
    ],
)
def test_breaches(limits, listed, outcomes, says):
    figures = {"round": 1, "listed": listed, "outcomes": outcomes, "reasons": [["HTTP 500", 1]]}
    found = breaches(Thresholds(**limits), Figures.of(figures))
    if says:
        assert says in found[0]
        assert "HTTP 500 (1)" in found[-1]
    else:
        assert found == []


def test_a_url_that_was_put_off_is_a_failure_unless_time_ran_out():
    figures = {"listed": 100, "outcomes": {"ok": 2, "deferred": 98}, "causes": {"throttled": 8, "out_of_time": 90}}
    assert "8 of 10 fetches failed" in breaches(Thresholds(max_failed_share=0.2), Figures.of(figures | {"round": 1}))[0]


@pytest.mark.parametrize("status", [404, 500])
def test_a_run_of_only_a_dead_link_is_healthy_and_one_of_only_a_dead_seed_is_not(web, new_crawl, status):
    def judged(run):
        crawl.carry_out(RoundRequest(run=run))
        figures = figures_of_run(crawl.store, run)
        assert (figures.listed, figures.pages) == (1, 0)
        return run_breaches(thresholds, crawl.store, figures)

    site, thresholds = web.site(), Thresholds(max_failed_share=0.3, fail_if_empty=True)
    site.page("/", ["/1", "/2", "/3"])
    site.pages("/1", "/2")
    site.page("/3", ["/dead"])
    site.fallback = lambda request: response("No.", status if "dead" in request.path else 404)
    crawl = new_crawl([site.url()]).run(2)
    assert judged("link") == []
    assert standing_breaches(thresholds, crawl.store, time.time(), is_idle=True) == []
    if status == 500:
        crawl.configure(seeds=[site.url(), site.url("/dead-seed")])
        assert len(judged("seed")) == 3


@pytest.mark.parametrize(("path", "status"), [("/", 503), ("/", 429), ("/", 500), ("/robots.txt", 500)])
def test_a_failing_site_breaks_the_threshold_and_so_does_its_back_off(web, new_crawl, path, status):
    site, limits = web.site(), Thresholds(max_failed_share=0.2)
    site.serve(path, "Out of order", status, {} if status == 500 else {"Retry-After": "3600"})
    crawl = new_crawl([site.url()]).run(1)
    assert str(status) in " ".join(run_breaches(limits, crawl.store, Figures.of(crawl.latest.figures)))
    assert str(status) in " ".join(standing_breaches(limits, crawl.store, time.time(), is_idle=True))


def test_a_url_that_a_run_tries_again_counts_once(web, new_crawl):
    site = web.site()
    site.page("/", ["/1", "/dead"])
    site.page("/1")
    site.serve("/dead", "No.", 500)
    crawl, began = new_crawl([site.url()], recrawl=ALWAYS_DUE), time.time()
    for run in ("run", "run+2", "run+3", "run__round_2"):
        crawl.carry_out(RoundRequest(run=run, recrawl_before=began))
    figures = figures_of_run(crawl.store, "run")
    assert (figures.failed, figures.tried) == (3, 5)
    assert run_breaches(Thresholds(max_failed_share=0.4), crawl.store, figures) == []
    assert run_breaches(Thresholds(max_failed_share=0.3), crawl.store, figures)[0].startswith("1 of 3 fetches failed")


def test_a_back_off_counts_by_its_share_of_the_crawl(web, new_crawl):
    well, ill = web.site(), web.site()
    well.pages("/1", "/2", "/3")
    ill.serve("/", "Out of order", 503, {"Retry-After": "3600"})
    crawl = new_crawl([ill.url(), well.url("/1"), well.url("/2"), well.url("/3")]).run(1)
    for is_idle in (True, False):
        strict, lax = (
            standing_breaches(Thresholds(max_failed_share=share), crawl.store, time.time(), is_idle)
            for share in (0.2, 0.3)
        )
        assert (strict[0].startswith("1 of the crawl's 4 URLs"), lax) == (True, [])


def test_a_hold_fails_every_run_until_it_ends(web, new_crawl):
    def found(**limits):
        return " ".join(standing_breaches(Thresholds(**limits), crawl.store, time.time(), is_idle=True))

    site, paths = web.site(), [f"/{number}" for number in range(5)]
    site.pages(*paths)
    crawl = new_crawl([site.url(path) for path in paths], recrawl=ALWAYS_DUE).run()
    assert found(fail_if_held=True) == ""
    site.routes.update(dict.fromkeys(paths, lambda _: response("No.", 404)))
    crawl.run(1)
    assert "fail_if_held is set. The removal of 5 pages" in found(fail_if_held=True)
    assert found() == ""
    assert main(["confirm", str(crawl.file)]) == 0
    assert found(fail_if_held=True) == ""
