"""Outages that meet small rounds, error notices on part of a site, and the way back."""

import pytest

from crawlround.config.model import DAY
from crawlround.parse.error_notices import tells_of_an_error
from crawlround.parse.model import ParsedPage
from crawlround.stages.request import RoundRequest
from tests.support.calendar import NIGHTLY
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import html, prose

PATHS = [f"/{number}" for number in range(10)]
ERROR = "<title>Database Error</title><h1>Error establishing a database connection</h1>"


@pytest.fixture
def site(web):
    site = web.site()
    site.pages(*PATHS)
    return site


@pytest.fixture
def seeds(site):
    return [site.url(path) for path in PATHS]


def lost(crawl, site):
    documents = crawl.documents
    return [path for path in PATHS if documents.get(site.url(path), {}).get("text") != site.text(path)]


def test_small_rounds_are_judged_together_and_the_first_pages_come_back(site, seeds, new_crawl, calendar):
    crawl = new_crawl(seeds, recrawl=NIGHTLY).run()
    site.routes.clear()
    calendar.wait()
    crawl.configure(round={"size": 2}).run()
    assert (len(lost(crawl, site)), crawl.latest.held) == (2, 8)
    site.pages(*PATHS)
    assert (lost(crawl.configure(round={"size": 10}).run(), site), crawl.latest.held) == ([], 0)


@pytest.mark.slow
def test_small_rounds_are_judged_together_on_spark(site, seeds, new_crawl):
    crawl = new_crawl(seeds[:4], recrawl=ALWAYS_DUE).run(1)
    site.routes.clear()
    crawl.configure(round={"size": 2}, engine="spark").run()  # no calendar: Spark's workers would not share it
    assert (len(crawl.documents), crawl.latest.held) == (2, 2)


def test_pages_that_go_between_healthy_ones_are_not_held(site, seeds, new_crawl, calendar):
    crawl = new_crawl(seeds, recrawl=NIGHTLY, strategy="bfs").run()
    for path in PATHS[::3]:
        del site.routes[path]
    calendar.wait()
    assert (lost(crawl.configure(round={"size": 2}).run(), site), crawl.latest.held) == (PATHS[::3], 0)


def test_only_a_manual_run_looks_at_held_pages_before_they_are_due(site, seeds, new_crawl, calendar):
    crawl = new_crawl(seeds, recrawl=NIGHTLY).run()
    site.routes.clear()
    calendar.wait()
    assert crawl.run().latest.held == 10
    assert crawl.carry_out(RoundRequest()).action == "nothing"
    site.log.clear()
    assert (crawl.run(3).latest.held, sorted(site.asked)) == (10, PATHS)


def test_one_lost_page_is_asked_for_daily_and_brings_back_the_others(site, new_crawl, calendar):
    site.page("/", PATHS)
    crawl = new_crawl([site.url()], recrawl={"after": "20d"}, safety={"hold": 0}).run()
    for path in PATHS:
        del site.routes[path]
    for days in (20, 1, 1):
        site.log.clear()
        calendar.wait(days * DAY)
        crawl.run()
    assert (lost(crawl, site), len(set(site.asked) - {"/"})) == (PATHS, 1)
    site.pages(*PATHS)
    calendar.wait()
    assert lost(crawl.run(), site) == []


@pytest.mark.parametrize(
    ("notice", "count", "cause"),
    [
        (ERROR, 1, "error_notice"),
        (f"<meta name=robots content=noindex>{ERROR}", 2, "error_notice"),
        (f"<h1>{{path}}</h1><p>{prose('any language', 20)} Ref. 77{{number}}1234", 2, "same_text"),
        (html(prose("a stack trace", 300), title="Server fault"), 3, "same_text"),
    ],
    ids=["error", "noindex", "own headline", "long"],
)
def test_a_notice_on_a_few_pages_is_held_and_an_error_for_good(site, seeds, new_crawl, calendar, notice, count, cause):
    crawl = new_crawl(seeds, recrawl=NIGHTLY).run()
    for number, path in enumerate(PATHS[:count]):
        site.serve(path, notice.format(path=prose(path, 2), number=number))
    site.page(PATHS[-1], text=prose("a real edit", 30))
    calendar.wait()
    assert lost(crawl.run(), site) == PATHS[-1:]
    assert [(hold["pages"], hold["cause"]) for hold in crawl.latest.holds] == [(count, cause)]
    assert crawl.commits[0].figures["notices"] == count
    calendar.wait(8 * DAY)
    assert crawl.run().latest.held == (count if cause == "error_notice" else 0)


def test_a_notice_is_known_again_in_later_rounds(site, seeds, new_crawl, calendar):
    crawl = new_crawl(seeds, recrawl=NIGHTLY, strategy="bfs").run()
    for path in (*PATHS[:2], PATHS[-1]):
        site.page(path, text=prose("any language", 20))
    calendar.wait()
    assert lost(crawl.configure(round={"size": 5}).run(), site) == []


def test_short_pages_that_change_alike_are_no_notice(site, seeds, new_crawl):
    def publish(stock):
        for path in PATHS[:3]:
            site.serve(path, f"<main><h1>{prose(path, 2)}</h1><p>{stock}</main>")

    publish("Three are in stock, at 12 euros each.")
    crawl = new_crawl(seeds, recrawl=ALWAYS_DUE).run(1)
    publish("Sold out until spring.")
    assert (crawl.run(1).latest.held, crawl.latest.figures["changes"]) == (0, {"changed": 3})


def test_a_new_site_that_is_all_one_notice_shows_in_the_figures(site, seeds, new_crawl):
    site.serve(PATHS[0], ERROR)
    assert "notices" not in new_crawl(seeds).run(1).latest.figures
    assert new_crawl(seeds[:1]).run(1).latest.figures["notices"] == 1


@pytest.mark.parametrize(
    ("line", "path", "is_error"),
    [
        ("Briefly unavailable for scheduled maintenance. Check back in a minute.", "/a", True),
        ("Fatal error: Allowed memory size exhausted", "/a", True),
        ("Fehler beim Aufbau einer Datenbankverbindung", "/a", True),
        ("ただいまメンテナンス中です", "/a", True),
        ("Something went wrong", "/a", True),
        ("Fatal error: Class 'Db' not found in /srv/index.php", "/a", True),
        ("We'll be back in a few minutes", "/a", True),
        ("The site is closed for maintenance", "/a", True),
        ("HTTP 503", "/a", True),
        ("No open positions. Check back soon.", "/a", False),
        ("A city bike for 500 euros", "/a", False),
        ("The Comedy of Errors", "/a", False),
        ("Open daily, with the exception of Sundays", "/a", False),
        ("The pool is closed for maintenance until May.", "/a", False),
        ("Error 404: this page was not found", "/a", False),
        ("This position has been filled.", "/a", False),
        ("Bicycle maintenance for beginners", "/a", False),
        ("Error establishing a connection", "/help/errors/17", False),
    ],
)
def test_the_wording_of_errors(line, path, is_error):
    assert tells_of_an_error(ParsedPage(blocks=[line]), path) == is_error
