"""The views of the corpus: a page, changes, a diff, search, and all hosts."""

import time

import pytest

from crawlround.dashboard.diffs import diff
from crawlround.reports import overview
from crawlround.reports.sink_lag import save_receipt
from crawlround.store.commits import commit_path
from tests.dashboard.reading import texts, view
from tests.dashboard.sample import MARKUP, QUOTED_PATH, crawl_shop, product
from tests.support.crawls import Crawl
from tests.support.upkeep import ALWAYS_DUE


@pytest.fixture(scope="module")
def shop(web, tmp_path_factory):
    return crawl_shop(tmp_path_factory.mktemp("shop"), web)


def test_a_page_shows_its_text_fields_language_and_attempts(shop):
    page = view(shop.settings, "page", url=shop.site.url("/rope"))
    assert "The price is 99 a coil." in texts(page, "#text")[0]
    assert texts(page, "#fields dt, #fields dd") == ["price", "99", "size", "no match"]
    assert texts(page, ".records h2, .records th, .records td") == ["offers", "name", "Rope"]
    assert "Language en" in texts(page, "#about")[0]
    assert texts(page, "#answer")[0].count("ok (HTTP 200)") == 2
    assert texts(page, "#changes .badge") == ["changed", "added"]


def test_changes_of_a_commit_and_of_a_span_of_time(shop):
    def listed(**query):
        page = view(shop.settings, "changes", **query)
        return [
            (op, url.rpartition("/")[2]) for op, url in zip(*(texts(page, s) for s in (".badge", ".url")), strict=True)
        ]

    assert listed() == listed(commit=2) == [("removed", "anchor"), ("changed", "rope")]
    assert len(listed(commit=1)) == 4 and len(listed(since="2020-01-01")) == 6
    assert listed(since="2020-01-01", op="changed") == [("changed", "rope")]
    assert listed(until="2020-01-01") == listed(commit=99) == []
    assert "is not a date" in texts(view(shop.settings, "changes", since="soon"), "#changes")[0]


def test_a_diff_marks_the_words_that_changed(shop):
    page = view(shop.settings, "diff", url=shop.site.url("/rope"), commit=2)
    assert (texts(page, "del mark"), texts(page, "ins mark")) == (["10", "10"], ["99", "99"])
    removed = view(shop.settings, "diff", url=shop.site.url("/anchor"), commit=2)
    assert removed.css("del") and not removed.css("ins")
    assert "did not change" in texts(view(shop.settings, "diff", url=shop.site.url("/net"), commit=2), "#diff")[0]


def test_changes_open_on_the_last_run_and_not_on_its_last_commit(web, new_crawl):
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a", ["/lost"])
    crawl = new_crawl([site.url()]).run()
    assert crawl.latest.figures["changes"] == {}
    assert texts(view(crawl.settings, "changes"), "#changes header a")[1] == "2 added"
    site.page("/b")
    crawl.configure(seeds=[site.url(), site.url("/b")]).run()
    page = view(crawl.settings, "changes")
    assert (texts(page, "#changes .url"), len(page.css("#runs a"))) == ([site.url("/b")], 2)
    assert len(view(crawl.settings, "changes", run=1).css("#changes .url")) == 2


def test_a_diff_takes_a_loosely_typed_url(shop):
    assert view(shop.settings, "diff", url=shop.site.url("/rope/").removeprefix("http://"), commit=2).css("ins mark")


def test_a_diff_shows_a_new_opt_out_and_a_new_anchor(web, new_crawl):
    site = web.site()
    site.serve("/", product("Rope", 10))
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE).run(1)
    changed = product("Rope", 10).replace("<h1>", "<h1 id=top>")
    site.serve("/", changed.replace("<title>", "<meta name=robots content=noai><title>"))
    page = view(crawl.run(1).settings, "diff", url=site.url(), commit=2)
    assert texts(page, "ins") == ["opts out of: noai", "anchor #top: Rope"]


@pytest.mark.parametrize("after", ["A new paragraph.\nThe price is 99 a coil.", "The price is 99 a coil.\nAnd more."])
def test_words_are_marked_beside_an_added_paragraph(after):
    lines = diff("The price is 10 a coil.", after)
    assert [text for line in lines for is_marked, text in line.pieces if is_marked] == ["10", "99"]


def test_a_diff_whose_older_version_has_gone_says_so(web, tmp_path):
    shop = crawl_shop(tmp_path, web)
    shop.store.files.remove(commit_path(1))
    assert "retention.rollback" in texts(view(shop.settings, "diff", url=shop.site.url("/rope"), commit=2), "#diff")[0]


def test_a_long_diff_is_bounded():
    before, after = ("\n".join(f"{word} {n}" for n in range(20_000)) for word in ("old", "new"))
    assert len(diff(before, after)) == 1001
    assert [line.kind for line in diff(before, before + "\nmore")] == ["same", "same", "gap", "same", "same", "added"]


def test_search_leads_to_the_page(shop):
    page = view(shop.settings, "search", q="rope coil")
    assert texts(page, "#hits .url")[0] == shop.site.url("/rope")
    assert "No page has these words" in texts(view(shop.settings, "search", q="zeppelin"), "#hits")[0]
    assert "0 words" in texts(view(shop.settings, "search", q="?!"), "#hits")[0]


@pytest.mark.parametrize(
    ("route", "query"),
    [
        ("page", {"url": "{site}/marked"}),
        ("diff", {"url": "{site}/marked", "commit": 1}),
        ("diff", {"url": MARKUP, "commit": 1}),
        ("search", {"q": MARKUP}),
        ("changes", {"since": MARKUP, "op": MARKUP}),
        ("hosts", {"q": MARKUP}),
    ],
)
def test_crawled_and_typed_text_stays_text(shop, route, query):
    query = {key: str(value).replace("{site}", shop.site.url("")) for key, value in query.items()}
    page = view(shop.settings, route, **query)
    assert page.css("body img, body script, [onerror]") == []
    assert "onerror" in page.html


def test_a_url_with_quotes_can_be_read(sample):
    assert texts(view(sample.settings, "page", url=sample.site.url(QUOTED_PATH)), "#text pre")[0]


@pytest.fixture(scope="module")
def outage(web, tmp_path_factory):
    """A small host that answers 404 for everything, beside a larger one with a few dead links."""
    site, other, paths = web.site(), web.site(), ["/a", "/b", "/c", "/d"]
    site.pages(*paths)
    other.pages(*paths, "/e", "/f")
    seeds = [*map(site.url, paths), *map(other.url, [*paths, "/e", "/f", "/lost"])]
    crawl = Crawl(tmp_path_factory.mktemp("outage"), web, seeds, recrawl=ALWAYS_DUE).run(1)
    for path in paths:
        site.serve(path, status=404)
    crawl.site = site
    return crawl.run(1)


def test_holds_and_sinks_are_on_the_first_screen(outage):
    outage.configure(sinks={name: {"type": "postgres", "connection": "pg", "table": name} for name in "xyz"})
    save_receipt(outage.store, "x", commit=1)
    save_receipt(outage.store, "y", commit=0)
    save_receipt(outage.store, "y", error=MARKUP)
    page = view(outage.settings)
    assert "The removal of 4 pages is on hold" in texts(page, "#holds")[0]
    assert texts(page, "#holds code") == ["crawlround run crawl.yaml", "crawlround confirm crawl.yaml"]
    assert texts(page, "#sinks .badge") == ["up to date", "1 commit behind", "never synced"]
    assert MARKUP in texts(page, "#sinks")[0]


def test_the_hold_box_gives_the_real_time_of_the_next_look(outage):
    def next_look(**dag):
        return texts(view(outage.settings, dag=dag), "#holds dd")[0]

    assert "in 21 h" in next_look(next_run_at=time.time() + 21 * 3600)
    assert "while the DAG is paused" in next_look(is_paused=True)
    assert "No run is scheduled" in next_look()


@pytest.mark.parametrize("route", ["", "hosts"])
def test_a_host_whose_pages_are_held_comes_first_with_its_errors(outage, route):
    page = view(outage.settings, route)
    name, _, fetched, _, _, errors, *_, state = texts(page.css("#hosts tbody tr")[0], "td")
    assert (name, fetched, errors, state) == (outage.site.host, "0", "4", "4 held HTTP 404")
    assert route or "4 of them held" in texts(page, ".tiles li")


def test_a_host_leads_to_its_failing_urls(outage):
    link = view(outage.settings, "hosts", q=outage.site.url("/a?b").removeprefix("http://")).css_first(".host a")
    page = view(outage.settings, link.attributes["href"])
    assert sorted(texts(page, "#failing .url")) == [outage.site.url(f"/{path}") for path in "abcd"]
    assert set(texts(page, "#failing .badge")) == {"held"}


def test_a_kept_page_whose_last_attempt_failed_is_not_left_out(web, new_crawl):
    site = web.site()
    site.serve("/", product("Rope", 10))
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE).run(1)
    site.serve("/", "No.", 403)
    page = view(crawl.run(1).settings, url=site.url())
    assert "as fetched in round 1. That version stays, since the last attempt gave" in texts(page, "#answer")[0]
    assert page.css("#reasons tr") == []
    known, kept, troubled, *others = (int(text) for text in texts(page, ".tiles b"))
    assert (known, kept, troubled, sum(others)) == (1, 1, 1, 0)


def test_a_dead_host_comes_before_those_with_a_few_errors(web, new_crawl, monkeypatch):
    *ailing, dead = (web.site() for _ in range(4))
    for site in ailing:
        site.page("/")
        site.serve("/a", status=403)
        site.serve("/b", status=403)
    dead.serve("/robots.txt", status=503)
    monkeypatch.setattr(overview, "HOSTS_SHOWN", 1)
    crawl = new_crawl([dead.url(), *(site.url(path) for site in ailing for path in ("/", "/a", "/b"))]).run(1)
    assert texts(view(crawl.settings), "#hosts .host")[0] == dead.host
    everyone = texts(view(crawl.settings, "hosts"), ".host")
    assert everyone[0] == dead.host and len(everyone) == 4
    assert texts(view(crawl.settings, "hosts", skip=3), ".host") == everyone[3:]
    assert dead.host in texts(view(crawl.settings, "hosts", q=dead.url("/x")), ".host")
