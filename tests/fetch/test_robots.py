import gzip
from dataclasses import replace

import pytest

from crawlround.fetch.politeness.reservations import PATH
from crawlround.fetch.politeness.robots import SIZE_LIMIT, Rules
from tests.support.ports import reserve_port


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        (b"", "/x", True),
        (b"Disallow: /", "/x", True),
        (b"\xef\xbb\xbfuser-agent:*\ndisallow:/x", "/x", False),
        ("User-agent: *\r\nDisallow: /x".encode("utf-16"), "/x", False),
        (b"User-agent: kind\nDisallow: /", "/x", True),
        (b"User-agent: kindbot-news\nDisallow: /", "/x", True),
        (b"User-agent: KindBot/3.1 (ours)\nDisallow: /", "/x", False),
        (b"User-agent: *\nDisallow: /\nUser-agent: kindbot\nDisallow:", "/x", True),
        (b"User-agent: *\nDisallow: /\nUser-agent: kindbot", "/x", True),
        (b"User-agent: kindbot\nColour: red\n\nUser-agent: other\nDisallow: /x", "/x", False),
        (b"User-agent: kindbot\nAllow: /a\nUser-agent: other\nDisallow: /x", "/x", True),
        (b"User-agent: kindbot\rAllow: /a\rUser-agent: z\rAllow: /\rUser-agent: kindbot\rDisallow: /x", "/x", False),
        (b"User-agent: other, KindBot\nDisallow: /x", "/x", False),
        (b"User-agent: other (like this, kindbot)\nDisallow: /x", "/x", True),
        ("User-agent:\xa0*\xa0\n\xa0Disallow: \xa0/x\xa0".encode(), "/x", False),
        ("User-agent: *\nDisallow: /a\xa0b".encode(), "/a%C2%A0b", False),
        (b"User-agent: *\nDisallow: /x\nAllow: /x", "/x", True),
        (b"User-agent: *\nAllow: /x\nDisallow: /x/y # private", "/x/y/z", False),
        (b"User-agent: *\nDisallow: /*.pdf$", "/a/b.pdf", False),
        (b"User-agent: *\nDisallow: /*.pdf$", "/a/b.pdf?page=2", True),
        (b"User-agent: *\nDisallow: /*?sort=", "/list?sort=up", False),
        ("User-agent: *\nDisallow: /süd".encode(), "/s%C3%BCd", False),
        (b"User-agent: *\nDisallow: /s\xfcd", "/s%FCd", False),
        (b"User-agent: *\nDisallow: /*%3F", "/a?b", True),
        (b"User-agent: *\nDisallow: /*%3F", "/a%3fb", False),
        (b"User-agent: *\nDisallow: /*?", "/a%3Fb", True),
        (b"User-agent: *\nDisallow: /*&sort=", "/?q=a%26sort%3D", True),
        (b"User-agent: *\nDisallow: /%7Eann", "/~ann", False),
        (b"User-agent: *\nDisallow: /", "/robots.txt", True),
        (b"User-agent: *\nDisallow: /" + b"*a" * 200 + b"b", "/" + "a" * 2000, True),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_rules(text, path, allowed):
    assert Rules(text, "kindbot").allows(f"https://site.test{path}") is allowed


@pytest.mark.parametrize(
    ("text", "delay"),
    [
        ("User-agent: *\nCrawl-delay: 2.5", 2.5),
        ("User-agent: slowbot\nCrawl-delay: 90\n\nUser-agent: *\nDisallow: /x", 0),
        ("User-agent: *\nCrawl-delay: 9\nAllow: /\nUser-agent: kindbot\nCrawl-delay: 3", 3),
        *((f"User-agent: *\nCrawl-delay: {odd}", 0) for odd in ("nan", "inf", "-1", "slow", "")),
        ("User-agent: *\nCrawl-delay: 1e30", 86400),
    ],
)
def test_crawl_delay(text, delay):
    assert Rules(text.encode(), "kindbot").crawl_delay == delay


def test_robots_is_fetched_once_a_day(fetch, site):
    site.robots("User-agent: *\nContent-Signal: ai-train=no\nDisallow: /closed")
    site.page("/")
    memory = fetch([site.url("/first")]).memory
    second = fetch([site.url("/closed"), site.url()], job=memory)
    assert second.verdict(site.url("/closed")) == ("blocked", "disallowed by robots.txt")
    assert second.outcomes[site.url()].content_signal == "ai-train=no"
    expired = {origin: replace(entry, expires_at=0) for origin, entry in memory["robots"].items()}
    fetch([site.url()], job={"robots": expired})
    assert [request.path for request in site.log] == ["/robots.txt", "/first", "/", PATH, "/robots.txt", "/", PATH]


@pytest.mark.parametrize(("status", "result"), [(401, "ok"), (403, "ok"), (429, "deferred"), (500, "deferred")])
def test_robots_that_cannot_be_had(fetch, site, status, result):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /", status)
    site.page("/")
    fetched = fetch([site.url()])
    assert fetched.results([site.url()]) == [result]
    assert (fetched.pause(site.host) > 0) == (result == "deferred")


def test_a_dead_host_is_asked_once_and_its_urls_say_why(fetch, web):
    site = web.site(port=reserve_port())
    site.stop()
    fetched = fetch([site.url("/a"), site.url("/b")])
    assert fetched.verdict(site.url("/b")) == ("deferred", "robots.txt unreachable: connection refused")
    assert (fetched.hosts[site.host].robots, fetched.segments[0].requests) == ("unreachable", 1)


def test_a_link_to_a_closed_port_does_not_pause_a_working_host(fetch, web, site):
    closed = web.site(address=site.address, port=reserve_port())
    closed.stop()
    first = fetch([site.url(), closed.url()])
    for fetched in (first, fetch([closed.url()], job=first.memory)):
        assert fetched.results([closed.url()]) == ["retry"]
        assert fetched.pause(site.host) == 0


def test_robots_may_redirect_to_another_host_but_not_past_the_guard(fetch, web, site):
    other = web.site()
    site.redirect("/robots.txt", other.url("/rules"))
    other.serve("/rules", gzip.compress(b"User-agent: *\nDisallow: /"), headers={"Content-Encoding": "gzip"})
    assert fetch([site.url()], network={"allow_private": [site.address]}).results([site.url()]) == ["deferred"]
    assert other.log == []
    assert fetch([site.url()]).results([site.url()]) == ["blocked"]


def test_robots_in_a_redirect_loop_allows_all(fetch, site):
    site.redirect("/robots.txt", "/robots.txt")
    assert fetch([site.url()]).results([site.url()]) == ["gone"]


def test_a_rule_cut_by_the_size_limit_is_dropped(fetch, site):
    start, end = "User-agent: *\nDisallow: /closed\n#", "\nDisallow: /"
    site.robots(start + "x" * (SIZE_LIMIT - len(start + end)) + end + "elsewhere\n")
    urls = [site.url("/closed"), site.url("/open")]
    assert fetch(urls).results(urls) == ["blocked", "gone"]
