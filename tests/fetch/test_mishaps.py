"""Kills and wrong clocks."""

import time

from crawlround.config.model import DAY
from crawlround.fetch.model import RobotsEntry
from tests.support.web import response


def test_a_pause_and_a_crawl_delay_are_saved_before_the_fetch_goes_on(fetch, web):
    busy, slow = web.site(), web.site()
    busy.serve("/", "", 429, {"Retry-After": "3600"})
    slow.robots("User-agent: *\nCrawl-delay: 0.1\n")
    fetched = fetch([busy.url(), slow.url()])
    del fetched.segments[-1]  # all that a kill would have lost
    assert (fetched.pause(busy.host) > 3000, fetched.hosts[slow.host].crawl_delay) == (True, 0.1)


def test_a_clock_that_is_set_back_does_not_stall_the_fetch(fetch, site, monkeypatch):
    true_time = time.time

    def set_back(request):
        monkeypatch.setattr(time, "time", lambda: true_time() - 365 * DAY)
        return response("page")

    site.pages("/a", "/c")
    site.routes["/b"] = set_back
    urls = [site.url(path) for path in ("/a", "/b", "/c")]
    limit = time.monotonic() + 30
    fetched = fetch(urls, politeness={"delay": 0.05}, job={"should_stop": lambda: time.monotonic() > limit})
    assert fetched.results(urls) == ["ok"] * 3


def test_robots_txt_from_the_future_is_read_again(fetch, site):
    site.robots("User-agent: *\nDisallow: /\n")
    origin, then = site.url(""), time.time() + 365 * DAY
    cached = {origin: RobotsEntry(origin, site.host, 404, b"", then, then + DAY)}
    assert fetch([site.url()], job={"robots": cached}).results([site.url()]) == ["blocked"]
