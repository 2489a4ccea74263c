"""Copies, similar pages and noise, over several nights of one crawl."""

import pytest

from crawlround.dedup.changes import PAGE_COLUMNS
from crawlround.reports.verify import verify
from tests.support.engines import BOTH_ENGINES
from tests.support.upkeep import ALWAYS_DUE, exported
from tests.support.web import html, prose

ENGLISH = (
    "The ferry leaves the north pier at seven every morning, and is back before dark. Tickets are sold on board, and "
    "children travel free with an adult. Bicycles are carried whenever there is room for them on the lower deck."
)


def by_path(site, rows, column):
    return {row["url"].removeprefix(site.url().rstrip("/")): row[column] for row in rows}


def changes_of_the_next_run(site, crawl, rounds=1):
    since = crawl.latest.number
    return by_path(site, exported(crawl.run(rounds).store, "changes", since=since), "op")


def article(body, head=""):
    return f"<html><head><title>Guide</title>{head}</head><body><main><article>{body}</article></main></body></html>"


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_true_copies_go_and_similar_pages_stay(web, new_crawl, engine):
    site, manual = web.site(), prose("manual", 800)
    translations = "".join(f'<link rel="alternate" hreflang="{tag}" href="/{tag}">' for tag in ("de", "en"))
    for path, limit in {"/1.0": 30, "/2.0": 30, "/3.0": 5}.items():
        site.serve(path, article(f"<h1>Pump</h1><p>{manual}</p><p>The timeout is {limit} seconds.</p>"))
    for path in ("/de", "/en"):
        site.serve(path, article(f"<h1>Ferry</h1><p>{ENGLISH}</p>", translations))
    crawl = new_crawl([site.url(path) for path in ("/1.0", "/2.0", "/3.0", "/de")], recrawl=ALWAYS_DUE, engine=engine)
    crawl.run(1)
    assert changes_of_the_next_run(site, crawl) == {"/de": "removed", "/en": "added"}
    similar = {"/1.0": None, "/3.0": site.url("/1.0"), "/en": None}
    assert by_path(site, exported(crawl.store, "documents"), "similar_to") == similar
    if engine == "spark":
        return
    assert changes_of_the_next_run(site, crawl) == {}
    assert by_path(site, exported(crawl.store, "documents"), "similar_to") == similar
    asked = len(site.log)
    crawl.configure(recrawl={"after": "1d"}, dedup={"similar": "drop"})
    assert changes_of_the_next_run(site, crawl, None) == {"/3.0": "removed"}
    crawl.configure(dedup={"similar": "keep"})
    assert changes_of_the_next_run(site, crawl, None) == {"/3.0": "added"} and len(site.log) == asked


def test_while_only_noise_changes_the_stored_page_stays_as_the_feed_gave_it(web, new_crawl):
    site = web.site()

    def publish(night, fare=10):
        body = f"<h1>Guide</h1><p>Posted {night} days ago</p><p>{ENGLISH}</p><p>The fare is {fare} €.</p>"
        body += f'<p class="count">{night}00 views</p><p><img alt="Map" src="/map.png?v={night}"></p>'
        site.serve("/", article(body + f'<nav><a href="/night{night}">Next</a></nav>'))

    def stored():
        (row,) = exported(crawl.store, "documents", markdown=True)
        return [row.get(name) for name in (*PAGE_COLUMNS, "simhash")], exported(crawl.store, "terms")

    publish(2)
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE, scope={"max_depth": 0}).run(1)
    first = stored()
    publish(3)
    assert (changes_of_the_next_run(site, crawl), stored()) == ({}, first)
    assert [row["target"] for row in exported(crawl.store, "links")] == [site.url("/night3")]
    assert (crawl.replay(2).figures["changes"], stored()) == ({}, first)
    publish(4, fare=12)
    assert changes_of_the_next_run(site, crawl) == {"/": "changed"} and "4 days ago" in str(stored())
    crawl.configure(sites={site.host: {"content": {"drop": [".count"]}}})
    assert changes_of_the_next_run(site, crawl) == {"/": "changed"} and "views" not in str(stored())
    assert list(verify(crawl.store)) == []


@pytest.mark.parametrize("recrawl", [{}, ALWAYS_DUE], ids=["from the archive", "at its next visit"])
def test_a_page_read_before_the_boilerplate_was_known_loses_it_once(web, new_crawl, recrawl):
    site, paths, banner = web.site(), [f"/{n}" for n in range(8)], prose("banner", 60)
    for path in ("/", *paths):
        menu = html("", paths).partition("</main>")[2]
        site.serve(path, f"<body><div><p>{banner}</p></div><div><p>{prose(path, 60)}</p></div>{menu}")
    crawl = new_crawl([site.url()], recrawl=recrawl).run(1)
    assert banner in crawl.documents[site.url()]["text"]
    assert changes_of_the_next_run(site, crawl, 2) == {"/": "changed"} | dict.fromkeys(paths, "added")
    assert banner not in crawl.documents[site.url()]["text"] and changes_of_the_next_run(site, crawl, 2) == {}
    assert [row["op"] for row in crawl.rows("changes")].count("changed") == 1
    assert recrawl or len(site.asked) == 1 + len(paths)
