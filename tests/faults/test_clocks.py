"""A clock that was wrong, and a prefetch that fails."""

import time

from crawlround.config.model import DAY


def test_a_clock_that_was_a_year_ahead_freezes_nothing(web, new_crawl, monkeypatch):
    site, busy = web.site("ahead.test"), web.site()
    site.page("/", ["/a", "/b"])
    site.pages("/a", "/b")
    busy.serve("/", "", 429, {"Retry-After": "3600"})
    crawl, true_time = new_crawl([site.url(), busy.url()]), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: true_time() + 365 * DAY)
        crawl.run(1)
    site.robots("User-agent: *\nDisallow: /b\n")
    crawl.run()
    assert [crawl.statuses[site.url(path)] for path in ("/a", "/b")] == ["fetched", "blocked"]
    assert "a clock is or was wrong" in crawl.commits[0].figures["warnings"][0]
    (pause,) = (row["paused_until"] - time.time() for row in crawl.rows("hosts") if row["name"] == busy.host)
    assert 3000 < pause <= 3600 and busy.asked == ["/"]
    assert max(row["due"] for row in crawl.urls.values()) < time.time() + 30 * DAY
    assert crawl.run().commits == []


def test_a_failed_prefetch_is_a_warning(web, new_crawl, monkeypatch):
    def fail(*_):
        raise OSError("no sockets left")

    monkeypatch.setattr("crawlround.fetch.http.dns.resolve_all", fail)
    sites = [web.site(f"unprefetched{n}.test") for n in range(2)]
    for site in sites:
        site.page("/")
    crawl = new_crawl([site.url() for site in sites], round={"size": 1}).run()
    assert len(crawl.documents) == 2
    assert "no sockets left" in crawl.commits[0].figures["warnings"][0]
