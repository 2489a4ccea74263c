"""Whole crawls: pages that a visitor would find are found, and what is not wanted is left alone."""

import pytest

from tests.support.web import response


def urlset(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def test_a_folder_seed_may_lose_its_slash_and_have_its_own_sitemap(web, new_crawl):
    site = web.site()
    site.redirect("/docs/", "/docs", 308)
    site.page("/docs", ["/docs/a", "/docsearch", "/shop"])
    site.pages("/docs/a", "/docs/unlinked")
    site.serve("/docs/sitemap.xml", urlset(site.url("/docs/unlinked")))
    crawl = new_crawl([site.url("/docs/")], scope={"follow": "prefix"}).run()
    assert site.asked == ["/docs/", "/docs", "/docs/a", "/docs/unlinked"]
    assert len(crawl.documents) == 3


def test_a_link_without_www_is_followed_but_the_site_is_not_crawled_twice(web, new_crawl):
    site, bare = web.site("www.twice.test"), web.site("twice.test")
    for place in (site, bare):
        place.page("/", ["/a", bare.url("/stray")], text=site.text("/"))
        place.page("/stray", ["/", "/a", "/behind"], text=site.text("/stray"))
        place.pages("/a", "/behind")
    crawl = new_crawl([site.url()]).run()
    assert set(crawl.documents) == {site.url(), site.url("/a"), bare.url("/stray"), site.url("/behind")}
    assert bare.asked == ["/stray"]


@pytest.mark.parametrize("name", ["/sitemap_index.xml", "/sitemap.txt"])
def test_a_sitemap_is_found_under_another_name_and_read_again_only_when_due(web, new_crawl, monkeypatch, name):
    site = web.site()
    site.pages("/", "/unlinked")
    listed = response(urlset(site.url("/unlinked")), headers={"Content-Type": "application/xml", "ETag": '"1"'})
    site.routes[name] = lambda request: response("", 304) if "if-none-match" in request.headers else listed
    monkeypatch.setattr("crawlround.fetch.politeness.permissions.DAY", 0)  # robots.txt is read in every round
    crawl = new_crawl([site.url()], sitemaps={"after": "30d"}, recrawl={"after": 0}).run().run()
    assert site.url("/unlinked") in crawl.documents
    assert [request.path for request in site.log].count(name) == 1
    crawl.configure(sitemaps={"after": 0}).run(1).run(1)
    assert [request.headers.get("if-none-match") for request in site.log if request.path == name][-1] == '"1"'


def test_listings_are_only_followed_and_skipped_types_come_back_with_the_setting(web, new_crawl):
    site = web.site()
    site.page("/", ["/tag/boats", "/story.zip", "/story-file"])
    site.page("/tag/boats", ["/story"])
    site.pages("/story", "/story.zip")
    site.serve("/story-file", "<p>Mislabelled", headers={"Content-Type": "application/zip"})
    scope = {"include": "/story", "follow_only": "/tag/"}
    crawl = new_crawl([site.url()], scope=scope, fetch={"skip_types": "archives"}).run()
    assert set(crawl.documents) == {site.url(), site.url("/story")} and "/story.zip" not in site.asked
    causes = [crawl.urls[site.url(path)]["cause"] for path in ("/tag/boats", "/story-file")]
    assert causes == ["follow_only", "skipped_type"]
    site.page("/story-file")
    crawl.configure(fetch={"skip_types": []}).run()
    assert {site.url("/story.zip"), site.url("/story-file")} < set(crawl.documents)


def test_a_seed_that_says_nofollow_is_named_and_its_owner_can_override_it(web, new_crawl):
    site = web.site()
    site.page("/", ["/a"], head="<meta name=robots content='index, nofollow'>")
    site.page("/a")
    crawl = new_crawl([site.url()]).run()
    (warning,) = crawl.commits[0].figures["warnings"]
    assert f"{site.url()} says nofollow" in warning and site.asked == ["/"]
    crawl.configure(sites={site.host: {"scope": {"nofollow": "ignore"}}}).run()
    assert site.asked == ["/", "/a"]
