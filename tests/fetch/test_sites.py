"""The search for sitemaps that follows a fresh robots.txt."""

from crawlround.causes import Cause, Reason
from crawlround.fetch.model import Item
from tests.support.web import Stream

ON = {"enabled": True}


def paths(site):
    return [request.path for request in site.log]


def test_the_usual_places_are_tried_after_the_pages_once_a_day(fetch, site):
    site.serve("/sitemap.xml", "<urlset/>")
    first = fetch([Item(site.url("/a"), 4, depth=3), Item(site.url("/b"), 5)], sitemaps=ON)
    fetch([site.url("/c")], sitemaps=ON, job=first.memory)
    assert paths(site) == ["/robots.txt", "/a", "/b", "/sitemap.xml", "/sitemap.htm", "/c"]
    found = first.outcomes[site.url("/sitemap.xml")]
    assert (found.result, found.kind, found.position, found.step, found.depth) == ("ok", "sitemap", 4, 100, 0)


def test_named_sitemaps(fetch, web, site):
    other = web.site()
    named = [site.url("/old.xml"), other.url("/far.xml"), "/listed.xml", "/closed.xml", "ftp://x.test/"]
    site.robots("User-agent: *\nDisallow: /closed\nDisallow: /sitemap\n" + "".join(f"Sitemap: {u}\n" for u in named))
    site.redirect("/old.xml", "/big")
    site.serve("/big", "x" * 3000)
    items = [site.url(), Item(site.url("/listed.xml"), 1, "sitemap")]
    admit = {"admit": lambda url, depth: None if url == site.url() else Reason(Cause.OUT_OF_SCOPE, "excluded")}
    fetched = fetch(items, sitemaps=ON, fetch={"max_size": 1000}, job=admit)
    assert (paths(site), other.log) == (["/robots.txt", "/", "/listed.xml", "/old.xml", "/big"], [])
    assert [(o.url, o.kind, o.step, o.result, o.truncated) for o in fetched.outcomes.values() if o.step] == [
        (site.url("/old.xml"), "sitemap", 100, "redirect", False),
        (site.url("/big"), "sitemap", 101, "ok", False),
        (other.url("/far.xml"), "sitemap", 102, "deferred", False),
    ]


def test_failing_probes_do_not_count_against_the_host(fetch, site):
    site.robots("".join(f"Sitemap: /{n}.xml\n" for n in range(4)))
    site.page("/")
    site.serve("/sitemap.htm", status=503)
    site.fallback = lambda request: Stream([])
    fetched = fetch([site.url()], sitemaps=ON)
    assert fetched.results([site.url("/3.xml"), site.url("/sitemap.htm")]) == ["retry", "retry"]
    assert (fetched.pause(site.host), fetched.hosts[site.host].failures) == (0, 0)


def test_a_guess_that_leads_to_an_ordinary_page_is_no_sitemap(fetch, site):
    site.redirect("/sitemap.xml", "/sitemap_index.xml")
    site.serve("/sitemap_index.xml", "<sitemapindex/>")
    site.redirect("/sitemap.htm", "/home")
    fetched = fetch([site.url()], sitemaps=ON)
    assert fetched.results([site.url("/sitemap_index.xml"), site.url("/sitemap.htm")]) == ["ok", "gone"]
    assert "/home" not in paths(site)


def test_sitemaps_without_time_for_them_are_reported(fetch, site):
    site.robots("Sitemap: /map.xml\nUser-agent: *\nCrawl-delay: 100")
    assert fetch([site.url()], sitemaps=ON).results([site.url("/map.xml")]) == ["deferred"]


def test_the_usual_place_is_tried_once_whatever_robots_txt_names(fetch, web):
    stale, usual = web.site(), web.site()
    stale.robots("Sitemap: /gone.xml")
    usual.robots("Sitemap: /sitemap.xml")
    fetch([stale.url(), usual.url()], sitemaps=ON)
    assert [paths(site).count("/sitemap.xml") for site in (stale, usual)] == [1, 1]
