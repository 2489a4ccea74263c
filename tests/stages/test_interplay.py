"""Rules that meet: depths, seeds, blocks, sitemaps, duplicates and replays."""

import time

import pytest

from crawlround.fetch.model import Secret
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from crawlround.store.blocklist import block, unblock
from tests.support.web import html, prose, response

SOON = {"after": 0.001, "adaptive": False}
XML = {"Content-Type": "application/xml"}


def graph(web, **links):
    site = web.site()
    for name in {*links, *"".join(links.values())}:
        site.page(f"/{name}", [f"/{target}" for target in links.get(name, "")])
    return site


def sitemap(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def feed(url):
    return f'<rss version="2.0"><channel><item><link>{url}</link></item></channel></rss>'


def test_a_shorter_path_found_late_brings_in_what_lay_too_deep(web, new_crawl):
    site = graph(web, a="bs", b="c", c="d", d="e", e="f", f="g", s="d")
    crawl = new_crawl([site.url("/a")], strategy="dfs", round={"size": 1}, scope={"max_depth": 4}).run()
    assert "".join(path[1] for path in site.asked) == "abcdesf"
    assert [crawl.urls[site.url(f"/{name}")]["depth"] for name in "def"] == [2, 3, 4]


@pytest.mark.parametrize("was", ["fetched", "skipped"])
def test_a_known_url_that_becomes_a_seed_is_crawled_to_the_full_depth(web, new_crawl, was):
    site = graph(web, a="b", b="c", c="d", d="e")
    crawl = new_crawl([site.url("/a")], scope={"max_depth": 2}).run()
    crawl.configure(scope={"max_depth": 1 if was == "skipped" else 2}).run()
    assert crawl.statuses[site.url("/c")] == was
    crawl.configure(seeds=[site.url("/a"), site.url("/c")]).run()
    assert {url[-1] for url in crawl.documents} == set("abcd" if was == "skipped" else "abcde")


def test_a_changed_scope_is_ranked_at_once(web, new_crawl):
    site = graph(web, a="bc", b="c", c="d", d="b")
    scope = {"exclude": ["/d"]}
    crawl = new_crawl([site.url("/a")]).run().configure(scope=scope).run()
    ranks = new_crawl([site.url("/a")], scope=scope).run().outcome()["ranks"]
    assert crawl.outcome()["ranks"] == ranks | {site.url("/d"): None}


def test_where_a_seed_redirects_to_is_revisited_as_often_as_the_seed(web, new_crawl):
    bare, www = web.site("paper.test"), web.site("www.paper.test")
    bare.redirect("/", www.url())
    www.page("/")
    crawl = new_crawl([bare.url()], recrawl={"seeds_after": 0.001}).run()
    www.page("/", ["/news"])
    www.page("/news")
    assert www.url("/news") in crawl.run().documents


def test_a_link_to_a_blocked_host_is_blocked(web, new_crawl):
    first, second = web.site(), web.site()
    first.page("/", [second.url("/linked")])
    second.pages("/", "/linked")
    crawl = new_crawl([first.url(), second.url()])
    block(crawl.store.files, second.host)
    assert crawl.run().statuses[second.url("/linked")] == "blocked"
    assert crawl.latest.next_due > time.time()
    unblock(crawl.store.files, second.host)
    assert len(crawl.run().documents) == 3


def test_a_block_that_began_within_a_round_can_be_undone(web, new_crawl):
    site = graph(web, a="")
    crawl = new_crawl([site.url("/a")])
    with locked_stages(crawl.settings) as held:
        commit = held.generate(RoundRequest()).commit
        block(crawl.store.files, site.host)
        held.run("fetch", commit)
    unblock(crawl.store.files, site.host)
    assert list(crawl.run().documents) == [site.url("/a")]


def test_links_to_robots_sitemaps_and_feeds_make_no_rows(web, new_crawl):
    site = web.site()
    site.robots("User-agent: *\nAllow: /\n")
    head = '<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
    site.page("/", ["/robots.txt", "/sitemap.xml", "/feed.xml", "/a"], head=head)
    site.serve("/sitemap.xml", sitemap(site.url("/a")), headers=XML)
    site.serve("/feed.xml", feed(site.url("/a")), headers=XML)
    site.page("/a")
    crawl = new_crawl([site.url()]).run(1)
    assert list(crawl.urls) == [site.url(), site.url("/a")]
    crawl.run()
    paths = [request.path for request in site.log]
    assert len(paths) == len(set(paths)) and "/feed.xml" in paths


def test_a_feed_that_is_a_seed_again_is_read_again(web, new_crawl):
    site, other = graph(web, a=""), graph(web, b="")
    site.serve("/feed", feed(site.url("/a")), headers=XML)
    seeds = [other.url("/b"), site.url("/feed")]
    crawl = new_crawl(seeds).run().configure(seeds=seeds[:1]).run().configure(seeds=seeds).run()
    assert [row["url"] for row in crawl.rows("sources")] == [site.url("/feed")]


def test_a_new_prefix_has_the_sitemap_read_again(web, new_crawl):
    site = web.site()
    site.pages("/docs/", "/blog/", "/blog/unlinked")
    site.serve("/sitemap.xml", sitemap(site.url("/blog/unlinked")), headers=XML)
    crawl = new_crawl([site.url("/docs/")], scope={"follow": "prefix"}).run()
    assert len(crawl.configure(seeds=[site.url("/docs/"), site.url("/blog/")]).run().documents) == 3


def test_an_edited_page_stays_ahead_of_a_new_copy(web, new_crawl):
    site = graph(web, a="")
    crawl = new_crawl([site.url("/a")], recrawl=SOON).run(1)
    for path in ("/a", "/copy"):
        site.serve(path, html(prose("edited")))
    crawl.configure(seeds=[site.url("/a"), site.url("/copy")]).run(1)
    assert site.asked == ["/a", "/copy", "/a"]
    assert list(crawl.documents) == [site.url("/a")]


def test_replays_keep_the_page_that_was_fetched_first(web, new_crawl):
    site = web.site()
    for path in ("/first", "/second"):
        site.serve(path, html(prose("twice")))
    crawl = new_crawl([site.url("/first"), site.url("/second")], round={"size": 1}, dedup={"enabled": False}).run()
    crawl.configure(dedup={"enabled": True})
    for number in (1, 2):
        crawl.replay(number)
    assert list(crawl.documents) == [site.url("/first")]


def test_a_replay_leaves_a_later_failure_standing(web, new_crawl):
    site = graph(web, a="")
    crawl = new_crawl([site.url("/a")], recrawl=SOON).run(1)
    site.serve("/a", status=403)
    before = crawl.run(1).outcome()
    crawl.replay(1)
    assert crawl.outcome() == before


def test_a_new_login_tries_the_pages_that_redirected(web, new_crawl):
    site = web.site()
    site.page("/sign-in")
    site.routes["/"] = lambda request: (
        response(html(prose(1))) if "x-token" in request.headers else response("", 302, {"Location": "/sign-in"})
    )
    crawl = new_crawl([site.url()]).run()
    crawl.configure(sites={site.host: {"login": {"connection": "members", "header": "X-Token"}}})
    assert site.url() in crawl.run(secrets={"members": Secret("", "open")}).documents
