"""Doubt before deletion."""

import pytest

from crawlround.cli.main import main
from crawlround.config.model import DAY, HOUR
from crawlround.reports.why import why
from tests.support.calendar import NIGHTLY
from tests.support.upkeep import ALWAYS_DUE, exported
from tests.support.web import html, prose, response

PATHS = [f"/docs/{number}" for number in range(24)]
NIGHTS = {
    "not_found": response("No.", 404),
    "noindex": response(html(prose("staging"), head="<meta name=robots content=noindex>")),
    "same_text": response(html(prose("a notice", 40))),
    "redirect": response("", 301, {"Location": "https://login.elsewhere.test/"}),
}


@pytest.fixture
def site(web):
    site = web.site()
    site.page("/docs/", PATHS)
    site.pages(*PATHS)
    return site


def spoil(site, night):
    good = dict(site.routes)
    site.routes.update(dict.fromkeys(good, lambda _: NIGHTS[night]))
    return good


def command(capsys, *arguments):
    assert main([str(each) for each in arguments]) == 0
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("notice", ["<h1>Down</h1><p>{0}<p>Request {1}", "<h1>{2}</h1><p>{0}", "<p>{0} Not {2} now."])
def test_a_notice_is_held_though_no_two_pages_say_quite_the_same(site, new_crawl, notice):
    crawl = new_crawl([site.url("/docs/")], recrawl=ALWAYS_DUE).run()
    before = crawl.outcome()["documents"]
    for number, path in enumerate(["/docs/", *PATHS]):
        site.serve(path, f"<main>{notice.format('We are back soon.', f'{7**22 * (number + 1):x}', path)}</main>")
    assert crawl.run(1).latest.held == 25
    assert crawl.outcome()["documents"] == before


@pytest.mark.parametrize("night", NIGHTS)
def test_a_bad_night_is_held_until_the_site_is_back(site, new_crawl, calendar, night):
    crawl = new_crawl([site.url("/docs/")], recrawl=NIGHTLY).run()
    since, before, good = crawl.latest.number, crawl.outcome()["documents"], spoil(site, night)
    calendar.wait()
    assert crawl.run().latest.held == 25
    assert why(crawl.store, crawl.settings, site.url(PATHS[0])).held["cause"] == night
    assert crawl.outcome()["documents"] == before
    site.routes.update(good)
    calendar.wait(HOUR)
    assert (crawl.run().latest.held, exported(crawl.store, "changes", since=since)) == (0, [])


@pytest.mark.slow
def test_a_hold_on_spark(site, new_crawl):
    crawl = new_crawl([site.url(path) for path in PATHS], recrawl=ALWAYS_DUE).run(1)
    spoil(site, "same_text")
    assert crawl.configure(engine="spark").run(1).latest.held == 24
    crawl.replay(confirm=[])
    assert (crawl.latest.held, len(crawl.documents)) == (0, 1)


def test_a_site_that_stays_gone_leaves_when_the_hold_ends(site, new_crawl, calendar):
    crawl = new_crawl([site.url("/docs/")], recrawl=NIGHTLY).run()
    spoil(site, "not_found")
    for wait, left in [(DAY, 25), (7 * DAY - HOUR, 25), (1.1 * HOUR, 0)]:
        calendar.wait(wait)
        assert len(crawl.run().documents) == left


@pytest.mark.parametrize(("gone", "safety"), [(12, {}), (24, {"hold": 0}), (20, {"max_removed": 0.9})])
def test_other_removals_go_through_at_once(site, new_crawl, gone, safety):
    crawl = new_crawl([site.url("/docs/")], recrawl=ALWAYS_DUE, safety=safety).run(2)
    for path in PATHS[:gone]:
        site.serve(path, status=404)
    assert (len(crawl.run(1).documents), crawl.latest.held) == (25 - gone, 0)


def test_a_site_that_moves_with_its_text_is_not_held(site, new_crawl):
    crawl = new_crawl([site.url("/docs/")], recrawl=ALWAYS_DUE).run(2)
    for path in PATHS:
        site.page(f"{path}/new", text=site.text(path))
        site.redirect(path, f"{path}/new")
    assert set(crawl.run(1).documents) == {site.url("/docs/"), *(site.url(f"{path}/new") for path in PATHS)}


def test_confirm_takes_one_host_and_sends_no_request(web, site, new_crawl, capsys):
    other = web.site()
    other.pages(*PATHS)
    crawl = new_crawl([each.url(path) for each in (site, other) for path in PATHS], recrawl=ALWAYS_DUE).run(1)
    spoil(site, "not_found"), spoil(other, "not_found")
    assert "The removal of 24 pages of" in command(capsys, "run", crawl.file, "--rounds", 1)
    assert "HTTP 404" in command(capsys, "status", crawl.file)
    site.log.clear()
    assert "24 documents left, and 24 pages on hold" in command(capsys, "confirm", crawl.file, site.host)
    assert (set(crawl.documents), site.log) == (set(map(other.url, PATHS)), [])


def test_retention_keeps_the_answers_that_confirm_needs(site, new_crawl, capsys):
    crawl = new_crawl(list(map(site.url, PATHS)), recrawl=ALWAYS_DUE, retention={"warc": 0, "rollback": 0}).run(1)
    spoil(site, "noindex")
    assert crawl.run(1).latest.held == 24
    command(capsys, "confirm", crawl.file)
    assert (crawl.latest.held, crawl.documents) == (0, {})


def test_a_slip_in_keep_is_held_without_a_request(site, new_crawl, capsys):
    crawl = new_crawl([site.url("/docs/")]).run()
    site.log.clear()
    crawl.configure(keep={"min_words": 100_000})
    assert "shows only in a run" in command(capsys, "check", crawl.file)
    said = command(capsys, "run", crawl.file)
    assert "Undo the edit" in said and "site is back" not in said
    assert "Undo the edit" in why(crawl.store, crawl.settings, site.url(PATHS[0])).notes[0]
    assert (crawl.run().latest.held, site.log) == (25, [])
    assert all(row["due"] > crawl.latest.committed_at + DAY for row in crawl.rows("state") if not row["seed"])
    assert (crawl.configure(keep={"min_words": 0}).run().latest.held, len(crawl.documents), site.log) == (0, 25, [])


def test_a_slip_in_the_scope_is_foretold_held_and_undone_from_the_archive(site, new_crawl, capsys):
    crawl = new_crawl([site.url("/docs/")], retention={"warc": 0}).run()
    before = crawl.outcome()["documents"]
    site.log.clear()
    crawl.configure(scope={"include": ["/doc/"]})
    assert "would remove 24 of 25 pages" in command(capsys, "check", crawl.file)
    assert (crawl.run().latest.held, crawl.outcome()["documents"]) == (24, before)
    command(capsys, "confirm", crawl.file)
    assert len(crawl.documents) == 1
    assert crawl.configure(scope={"include": []}).run().outcome()["documents"] == before
    assert site.asked == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (response("<title>Just a moment...</title><p>Checking your browser before you go on."), "interstitial"),
        (response("<meta http-equiv=refresh content=20><p>Du är i kön."), "interstitial"),
        (response("", 302, {"Location": "/sorry"}), "error_redirect"),
    ],
)
def test_a_page_that_stands_in_is_a_failed_attempt(site, new_crawl, answer, cause):
    crawl = new_crawl([site.url(path) for path in PATHS[:2]], recrawl=ALWAYS_DUE).run(1)
    site.routes[PATHS[0]] = lambda _: answer
    site.serve("/sorry", status=500)
    assert crawl.run(1).urls[site.url(PATHS[0])]["cause"] == cause
    assert crawl.documents[site.url(PATHS[0])]["text"] == site.text(PATHS[0])


def test_what_a_site_sends_for_any_address_is_no_page_in_any_language(web, new_crawl):
    site = web.site()
    site.page("/", ["/real", "/lost"])
    site.page("/real", text=prose("short", 20))
    site.fallback = lambda request: response(html(f"Tätä ei ole: {request.path}. {prose('sorry', 20)}"))
    crawl = new_crawl([site.url()]).run()
    assert set(crawl.documents) == {site.url(), site.url("/real")}
    assert [crawl.urls[site.url("/lost")][name] for name in ("status", "cause")] == ["gone", "soft_404"]
