import time
from email.utils import formatdate

import pytest

from crawlround.fetch.model import HostState
from tests.support.fetching import rests
from tests.support.web import Stream, response


def urls(site, count):
    return [site.url(f"/{n}") for n in range(count)]


def most_at_once(log):
    return max(sum(other.at <= request.at < other.answered_at for other in log) for request in log)


def test_the_delay_follows_every_response_while_hosts_overlap(fetch, web):
    sites = [web.site() for _ in range(12)]
    for site in sites:
        site.latency = 0.03
        site.redirect("/0", "/moved")
    fetch([url for site in sites for url in urls(site, 2)], politeness={"delay": 0.15}, fetch={"max_connections": 4})
    everything = [request for site in sites for request in site.log]
    assert len(everything) == 48
    assert min(rest for site in sites for rest in rests(site.log)) >= 0.15
    assert 2 <= most_at_once(everything) <= 4


def test_a_site_may_have_its_own_delay_and_connections(fetch, web):
    own, other = web.site(), web.site()
    own.latency = 0.1
    sites = {own.host: {"politeness": {"delay": 0, "connections": 3}}}
    fetch(urls(own, 9) + urls(other, 2), politeness={"delay": 0.1}, sites=sites)
    assert most_at_once(own.log) == 3
    assert [request.path for request in own.log].count("/robots.txt") == 1
    assert min(rests(other.log)) >= 0.1


def test_hosts_on_one_address_share_the_limit(fetch, web):
    first = web.site("one.shared.test")
    second = web.site("two.shared.test", address=first.address)
    began = time.time()
    fetch(urls(first, 2) + urls(second, 2), politeness={"delay": 0.1}, job={"address_last_at": {first.address: began}})
    assert len(first.log + second.log) == 6
    assert min(rests(first.log + second.log)) >= 0.1
    assert min(request.at for request in first.log + second.log) >= began + 0.1


def test_crawl_delay_holds_across_rounds(fetch, site):
    site.robots("User-agent: *\nCrawl-delay: 0.25")
    first = fetch(urls(site, 2), politeness={"delay": 0, "connections": 4})
    fetch([site.url("/later")], job=first.memory)
    assert [request.path for request in site.log] == ["/robots.txt", "/0", "/1", "/later"]
    assert min(rests(site.log)) >= 0.25


def test_a_resumed_task_waits_one_delay(fetch, site):
    began = time.time()
    fetch([site.url()], job={"resumed": True, "hosts": {site.host: HostState(site.host, crawl_delay=0.3)}})
    assert site.log[0].at >= began + 0.3


def test_a_crawl_delay_longer_than_the_round_pauses_the_host(fetch, site):
    site.robots("User-agent: *\nCrawl-delay: 600")
    fetched = fetch(urls(site, 2))
    assert fetched.verdict(site.url("/1")) == ("deferred", "Crawl-delay is longer than the time left in the round")
    assert 500 < fetched.pause(site.host) <= 600
    assert fetched.hosts[site.host].failures == 0


@pytest.mark.parametrize(
    ("status", "headers", "pause"),
    [
        (429, {}, 30),
        (503, {}, 30),
        (429, {"Retry-After": "900"}, 900),
        (500, {"Retry-After": "900"}, 900),
        (503, {"Retry-After": formatdate(5000, usegmt=True), "Date": formatdate(1000, usegmt=True)}, 4000),
        (503, {"Retry-After": "soon"}, 30),
        (429, {"Retry-After": "9" * 400}, 7 * 86400),
    ],
)
def test_a_host_that_asks_for_a_pause_gets_it(fetch, site, status, headers, pause):
    site.serve("/1", status=status, headers=headers)
    fetched = fetch(urls(site, 3))
    assert fetched.verdict(site.url("/1")) == fetched.verdict(site.url("/2")) == ("deferred", f"HTTP {status}")
    assert pause - 20 < fetched.pause(site.host) <= pause
    assert fetch([site.url("/2")], job=fetched.memory).verdict(site.url("/2")) == ("deferred", f"HTTP {status}")
    assert site.asked == ["/0", "/1"]


def test_a_pause_releases_the_hosts_other_connections(fetch, site):
    site.serve("/0", status=429, headers={"Retry-After": "900"})
    fetched = fetch(urls(site, 4), seconds=1000, politeness={"delay": 0.4, "connections": 3})
    assert {fetched.verdict(url) for url in urls(site, 4)} == {("deferred", "HTTP 429")}
    assert site.asked == ["/0"]


def test_a_short_retry_after_is_waited_out(fetch, site):
    answers = iter([response(status=429, headers={"Retry-After": "1"}), response("at last")])
    site.routes["/0"] = lambda request: next(answers)
    fetched = fetch(urls(site, 2))
    assert fetched.results(urls(site, 2)) == ["ok", "gone"]
    assert rests(site.visits)[0] >= 1
    assert fetched.hosts[site.host].error is None


def test_one_url_that_always_gives_503_does_not_hold_its_host_for_ever(fetch, site):
    site.serve("/0", status=503)
    earlier = {"hosts": {site.host: HostState(site.host, failures=1, error="HTTP 503")}}
    fetched = fetch(urls(site, 2), job=earlier)
    assert fetched.results(urls(site, 2)) == ["retry", "deferred"]
    assert 100 < fetched.pause(site.host) <= 120
    assert fetch([site.url("/1")], job=earlier).hosts[site.host].failures == 0


def test_a_host_that_dies_is_given_up(fetch, site):
    site.serve("/robots.txt", status=404, headers={"Connection": "close"})
    site.fallback = lambda request: Stream([])
    fetched = fetch(urls(site, 5))
    assert fetched.results(urls(site, 5)) == ["retry"] * 3 + ["deferred"] * 2
    assert fetched.verdict(site.url("/4"))[1] == "host keeps failing: connection closed without a response"
    assert fetched.pause(site.host) > 0


def test_a_few_server_errors_do_not_stop_a_host_but_many_do(fetch, site):
    site.fallback = lambda request: response(status=404 if request.path in ("/robots.txt", "/5") else 500)
    assert fetch(urls(site, 20)).results(urls(site, 20)) == ["retry"] * 5 + ["gone"] + ["retry"] * 12 + ["deferred"] * 2
