import pytest

from crawlround.stages.fetch import round_cost, stage
from crawlround.stages.request import RoundRequest
from tests.support.fetching import rests

DELAY = 0.3


@pytest.fixture
def sites(web, monkeypatch):
    """One that is wide and slow, and one that is deep and quick."""
    monkeypatch.setattr("crawlround.stages.fetch.stage.round_cost", lambda context: 0.0)
    wide, deep = web.site(), web.site()
    stories = [f"/story-{letter}" for letter in "abcdefghijkl"]
    wide.pages(*stories)
    for path, link in (("/", "/one"), ("/one", "/two"), ("/two", "/")):
        deep.page(path, [link])
    settings = {"sites": {wide.host: {"politeness": {"delay": DELAY}}}, "sitemaps": {"enabled": False}}
    return wide, deep, [*map(wide.url, stories), deep.url()], settings


def test_a_deep_site_does_not_wait_for_a_wide_one_and_no_request_is_early_or_repeated(sites, new_crawl):
    wide, deep, seeds, settings = sites
    crawl = new_crawl(seeds, **settings).run(max_pages=15)
    assert deep.log[-1].at < wide.log[-1].at
    assert [wide.url(path) for path in wide.asked] == seeds[:-1] and deep.asked == ["/", "/one", "/two"]
    assert len(crawl.documents) == 15 and min(rests(wide.log)) >= DELAY


def test_a_counted_round_does_its_whole_list(sites, new_crawl):
    *_, seeds, settings = sites
    assert len(new_crawl(seeds[-4:], **settings).run(1).documents) == 4


@pytest.mark.parametrize(
    ("run", "most_urls", "is_cheap"), [("dag/run", 10, True), ("dag/run", 0, False), (None, 10, False)]
)
def test_a_dag_runs_dear_round_is_followed_by_cheap_ones(web, new_crawl, monkeypatch, run, most_urls, is_cheap):
    site, costs = web.site(), []
    site.page("/")
    monkeypatch.setattr(round_cost, "_measured", lambda context: 70.0)
    monkeypatch.setattr(stage, "round_cost", lambda context: costs.append(round_cost.round_cost(context)) or 0.0)
    new_crawl([site.url()], spark={"embedded_up_to": most_urls}).carry_out(RoundRequest(run=run), ["fetch"])
    assert costs == [1.0 if is_cheap else 70.0]
