"""The views of the corpus: a page, changes, a diff, search, and all hosts."""

import pytest

from crawlround.dashboard.diffs import diff
from crawlround.reports import overview
from crawlround.reports.sink_lag import save_receipt
from crawlround.store.commits import commit_path
from tests.dashboard.reading import texts, view
from tests.dashboard.sample import MARKUP, QUOTED_PATH, crawl_shop, product
from tests.support.upkeep import ALWAYS_DUE


@pytest.fixture(scope="module")
def shop(web, tmp_path_factory):
    return crawl_shop(tmp_path_factory.mktemp("shop"), web)


def test_a_page_shows_its_text_fields_language_and_attempts(shop):
    page = view(shop.settings, "page", url=shop.site.url("/rope"))
    assert "The price is 99 a coil." in texts(page, "#text")[0]
    assert texts(page, "#fields dt, #fields dd") == ["price", "99", "size", "no match"]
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


def test_holds_and_sinks_are_on_the_first_screen(web, new_crawl):
    site, paths = web.site(), ["/a", "/b", "/c", "/d"]
    site.pages(*paths)
    crawl = new_crawl([site.url(path) for path in paths], recrawl=ALWAYS_DUE).run(1)
    for path in paths:
        site.serve(path, status=404)
    crawl.run(1).configure(sinks={name: {"type": "postgres", "connection": "pg", "table": name} for name in "xyz"})
    save_receipt(crawl.store, "x", commit=1)
    save_receipt(crawl.store, "y", commit=0)
    save_receipt(crawl.store, "y", error=MARKUP)
    page = view(crawl.settings)
    assert "The removal of 4 pages is on hold" in texts(page, "#holds")[0]
    assert texts(page, "#sinks .badge") == ["up to date", "1 commit behind", "never synced"]
    assert MARKUP in texts(page, "#sinks")[0]


def test_a_kept_page_whose_last_attempt_failed_is_not_left_out(web, new_crawl):
    site = web.site()
    site.serve("/", product("Rope", 10))
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE).run(1)
    site.serve("/", "No.", 403)
    page = view(crawl.run(1).settings, url=site.url())
    assert "as fetched in round 1. That version stays, since the last attempt gave" in texts(page, "#answer")[0]
    assert page.css("#reasons tr") == []
    known, kept, *others = (int(text) for text in texts(page, ".tiles b"))
    assert (known, kept, sum(others)) == (1, 1, 0)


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
