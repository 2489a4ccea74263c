import random
import time

import pytest

from crawlround.causes import Cause, Reason
from crawlround.fetch import fetcher, segments
from crawlround.fetch.model import Item
from tests.support.fetching import AGENT
from tests.support.web import Stream, response


@pytest.mark.parametrize(
    ("status", "result"),
    [
        (200, "ok"),
        (203, "ok"),
        (404, "gone"),
        (410, "gone"),
        (400, "failed"),
        (403, "failed"),
        (408, "retry"),
        (500, "retry"),
        (502, "retry"),
        (304, "failed"),
        (300, "failed"),
        (999, "retry"),
    ],
)
def test_status_decides_the_result(fetch, site, status, result):
    site.serve("/", status=status)
    outcome = fetch([site.url()]).outcomes[site.url()]
    assert (outcome.result, outcome.http_status) == (result, status)
    assert outcome.reason == (None if result == "ok" else f"HTTP {status}")


def test_each_host_is_asked_in_order_over_one_connection(fetch, web):
    sites, paths = [web.site(), web.site("ordered.test")], [f"/{n}" for n in range(70)]
    items = [Item(site.url(path), 2 * n + k) for n, path in enumerate(paths) for k, site in enumerate(sites)]
    random.Random(1).shuffle(items)
    counts = []
    fetched = fetch([*items, items[0]], job={"progress": counts.append})
    assert [site.asked for site in sites] == [paths, paths]
    assert [site.connections for site in sites] == [1, 1]
    assert {request.headers["user-agent"] for request in sites[0].log} == {AGENT}
    assert counts[-1] == 140
    assert sum(segment.requests for segment in fetched.segments) == 142


def test_an_empty_list_publishes_nothing(fetch, tmp_path):
    assert fetch([]).segments == []
    assert list(tmp_path.iterdir()) == []


def test_done_and_out_of_scope_urls_are_not_asked_for(fetch, site):
    items = [Item(site.url("/done"), 0), Item(site.url("/far"), 1, depth=9), Item(site.url("/feed"), 2, "feed", 9)]
    fetched = fetch(
        items,
        done=[site.url("/done")],
        job={"admit": lambda url, depth: Reason(Cause.OUT_OF_SCOPE, "too deep") if depth else None},
    )
    assert site.asked == ["/feed"]
    assert fetched.verdict(site.url("/far")) == ("skipped", "too deep")


def test_validators_are_sent_and_kept(fetch, site):
    date = "Tue, 01 Sep 2026 10:00:00 GMT"
    site.routes["/"] = lambda request: (
        response(status=304)
        if (request.headers.get("if-none-match"), request.headers.get("if-modified-since")) == ('"é"', date)
        else response("new", headers={"ETag": '"é"', "Last-Modified": date})
    )
    first = fetch([site.url()]).outcomes[site.url()]
    again = fetch([Item(site.url(), 0, etag=first.etag, last_modified=first.last_modified)]).outcomes[site.url()]
    assert (first.result, again.result, again.etag, again.last_modified) == ("ok", "unchanged", '"é"', date)


def test_segments_are_cut_by_count_and_keep_chains_whole(fetch, site, monkeypatch):
    monkeypatch.setattr(segments, "MAX_RECORDS", 3)
    for n in range(5):
        site.redirect(f"/{n}", f"/{n}/end")
        site.page(f"/{n}/end")
    fetched = fetch([site.url(f"/{n}") for n in range(5)])
    assert [[outcome.step for outcome in part.outcomes] for part in fetched.segments] == [[0, 1] * 2] * 2 + [[0, 1]]
    assert len({part.name for part in fetched.segments}) == 3


def test_segments_are_cut_by_age(fetch, site, monkeypatch):
    monkeypatch.setattr(segments, "MAX_AGE", 0.05)
    monkeypatch.setattr(fetcher, "TICK", 0.02)
    fetched = fetch([site.url("/a"), site.url("/b")], politeness={"delay": 0.2})
    assert [len(part.outcomes) for part in fetched.segments if part.outcomes] == [1, 1]


def test_stopping_keeps_what_is_finished(fetch, site, tmp_path):
    site.page("/quick")
    site.routes["/stuck"] = lambda request: Stream([b"HTTP/1.1 200 OK\r\n\r\n", b"late"], pause=25)
    urls = [site.url(path) for path in ("/quick", "/stuck", "/never")]
    fetched = fetch(urls, job={"should_stop": lambda: "/stuck" in site.asked})
    assert list(fetched.outcomes) == urls[:1]
    assert fetched.hosts[site.host].last_at > site.log[-1].at
    assert set(tmp_path.iterdir()) == {fetched.segments[0].warc, fetched.segments[0].cdxj}


def test_at_the_deadline_the_rest_goes_back_without_a_pause(fetch, web):
    first, second = web.site(), web.site()
    neighbour = web.site("neighbour.test", address=second.address)
    urls = [site.url(f"/{n}") for site in (first, second, neighbour) for n in range(20)]
    deadline = time.time() + 3.5
    fetched = fetch(urls, seconds=3.5, politeness={"delay": 1})
    assert {fetched.verdict(site.url("/19")) for site in (first, second, neighbour)} == {
        ("deferred", "the round's time limit was reached")
    }
    assert fetched.pause(first.host) == 0
    assert first.log[-1].at < deadline + 1


def test_a_deadline_that_has_passed_sends_nothing(fetch, site):
    assert fetch([site.url()], seconds=-1).results([site.url()]) == ["deferred"]
    assert site.log == []


def test_a_host_blocked_during_the_fetch_is_left(fetch, web, monkeypatch):
    monkeypatch.setattr(fetcher, "BLOCK_POLL", 0.1)
    angry, earlier = web.site(), web.site()
    angry.robots("User-agent: *\nCrawl-delay: 20")
    blocked = {"blocked_hosts": lambda: frozenset([earlier.host, angry.host] if angry.log else [earlier.host])}
    fetched = fetch([angry.url(), earlier.url()], job=blocked)
    assert {fetched.verdict(site.url()) for site in (angry, earlier)} == {("blocked", "host blocked by the operator")}
    assert (angry.asked, earlier.log) == ([], [])


def test_a_failure_to_publish_ends_the_task(fetch, site, monkeypatch):
    def publish(segment):
        raise OSError("No space left on device")

    monkeypatch.setattr(segments, "MAX_RECORDS", 1)
    with pytest.raises(OSError, match="No space"):
        fetch(
            [site.url(f"/{n}") for n in range(50)], job={"publish": publish}, politeness={"delay": 0, "connections": 2}
        )
    assert len(site.asked) < 50
