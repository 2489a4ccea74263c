import time
from email.utils import formatdate

import pytest

XML = {"Content-Type": "application/xml"}


def sitemap(site, path, entries):
    def entry(page, moment):
        date = f"<lastmod>{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(moment))}</lastmod>" if moment else ""
        return f"<url><loc>{site.url(page)}</loc>{date}</url>"

    site.serve(path, f"<urlset>{''.join(entry(*pair) for pair in entries.items())}</urlset>", headers=XML)


def feed(site, path, entries):
    items = [
        f"<item><link>{site.url(page)}</link><pubDate>{formatdate(at)}</pubDate></item>" for page, at in entries.items()
    ]
    site.serve(path, f'<rss version="2.0"><channel>{"".join(items)}</channel></rss>', headers=XML)


def test_an_index_on_another_host_leads_to_pages_in_scope_only(web, new_crawl):
    site, shelf = web.site(), web.site()
    site.robots(f"Sitemap: {shelf.url('/index.xml')}")
    shelf.serve("/index.xml", f"<sitemapindex><sitemap><loc>{site.url('/part.xml')}</loc></sitemap></sitemapindex>")
    sitemap(site, "/part.xml", {"/lone": None, "/private/x": None})
    site.pages("/", "/lone")
    crawl = new_crawl([site.url()], scope={"exclude": ["/private/"]}).run()
    assert crawl.statuses == {site.url(): "fetched", site.url("/lone"): "fetched"}
    assert crawl.urls[site.url("/lone")]["parent"] == site.url("/part.xml")


def test_a_later_lastmod_brings_a_recrawl_forward_once(web, new_crawl):
    site, now = web.site(), time.time()
    site.pages("/", "/a", "/b", "/ancient")
    entries = {"/a": now - 3 * 86400, "/b": now - 3 * 86400, "/ancient": now - 400 * 86400}
    sitemap(site, "/sitemap.xml", entries)
    crawl = new_crawl([site.url()], sitemaps={"after": 0.001, "max_age": "30d"}).run()
    sitemap(site, "/sitemap.xml", entries | {"/b": time.time() + 1})
    crawl.run().run()
    assert site.asked == ["/", "/a", "/b", "/b"]


def test_a_feed_as_the_seed_is_read_again_and_is_no_page(web, new_crawl):
    site, now = web.site(), time.time()
    site.pages("/old", "/new", "/later")
    feed(site, "/feed", {"/old": now - 900, "/new": now - 60})
    crawl = new_crawl([site.url("/feed")], strategy="newest", recrawl={"seeds_after": 0.001}).run()
    feed(site, "/feed", {"/later": now})
    crawl.run()
    assert site.asked == ["/feed", "/new", "/old", "/feed", "/later"]
    assert crawl.latest.urls == {"fetched": 3}
    assert sum(row["rank"] or 0 for row in crawl.urls.values()) == pytest.approx(1)


def test_a_site_cannot_announce_feeds_without_end(web, new_crawl):
    site = web.site()
    site.page("/", head="".join(f'<link rel=alternate type="application/rss+xml" href="/f{n}">' for n in range(15)))
    new_crawl([site.url()]).run()
    assert len(site.asked) == 1 + 10


def test_a_removed_seeds_sitemap_is_no_longer_read(web, new_crawl):
    stays, leaves = web.site(), web.site()
    for site in (stays, leaves):
        site.page("/")
        sitemap(site, "/sitemap.xml", {"/": None})
    crawl = new_crawl([stays.url(), leaves.url()], sitemaps={"after": 0.001}).run()
    before = len(stays.log), len(leaves.log)
    crawl.configure(seeds=[stays.url()]).run()
    assert (len(stays.log), len(leaves.log)) == (before[0] + 1, before[1])
