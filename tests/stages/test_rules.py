"""Scope, budgets, traps and blocks, and what changing them does to a crawl under way."""

import pytest

from crawlround.stages.request import RoundRequest
from crawlround.store.blocklist import block, unblock
from tests.support.web import html, prose, response


def chain(web, length):
    site = web.site()
    for number, letter in enumerate("abcdefgh"[:length]):
        site.page(f"/{letter}", ["/a", f"/{'abcdefghi'[number + 1]}"][: 1 + (number + 1 < length)])
    return site


def test_a_narrower_scope_skips_waiting_urls_and_removes_pages_and_a_wider_one_undoes_it(web, new_crawl):
    site = web.site()
    site.page("/", ["/shop/1", "/news", "/shop/2"])
    site.pages("/shop/1", "/shop/2", "/news")
    crawl = new_crawl([site.url()]).run(max_pages=2)
    crawl.configure(scope={"exclude": ["/shop/"]}).run()
    assert set(crawl.documents) == {site.url(), site.url("/news")}
    assert "scope.exclude" in crawl.urls[site.url("/shop/2")]["reason"]
    assert crawl.latest.figures["changes"] == {"added": 1, "removed": 1}
    assert sum(row["rank"] or 0 for row in crawl.urls.values()) == pytest.approx(1)
    crawl.configure(scope={"exclude": []}).run()
    assert crawl.outcome() == new_crawl([site.url()]).run().outcome()


def test_a_greater_depth_goes_on_from_links_already_seen(web, new_crawl):
    site = chain(web, 5)
    crawl = new_crawl([site.url("/a")], scope={"max_depth": 1}).run()
    assert site.asked == ["/a", "/b"]
    assert [row["rank"] for row in crawl.urls.values()] == pytest.approx([0.5, 0.5])  # the link back counts
    crawl.configure(scope={"max_depth": 3}).run()
    assert site.asked == ["/a", "/b", "/c", "/d"]
    assert crawl.outcome() == new_crawl([site.url("/a")], scope={"max_depth": 3}).run().outcome()


def test_a_change_with_nothing_to_fetch_is_a_commit_but_no_round(web, new_crawl):
    site = chain(web, 2)
    crawl = new_crawl([site.url("/a")]).run().configure(scope={"max_depth": 0}).run()
    assert (crawl.latest.kind, crawl.latest.rounds, list(crawl.documents)) == ("scope", 2, [site.url("/a")])
    assert [row["rank"] for row in crawl.urls.values()] == [1, None]
    assert crawl.run().latest.number == 3


def test_a_new_seed_brings_in_the_links_to_its_host(web, new_crawl):
    first, second = web.site(), web.site()
    first.page("/", [second.url("/linked")])
    second.pages("/", "/linked")
    crawl = new_crawl([first.url()]).run().configure(seeds=[first.url(), second.url()]).run()
    assert (first.asked, second.asked) == (["/"], ["/", "/linked"])
    assert crawl.urls[second.url("/linked")]["parent"] == first.url()


def test_extra_seeds_stay(web, new_crawl):
    first, second = chain(web, 1), chain(web, 2)
    crawl = new_crawl([first.url("/a")])
    crawl.carry_out(RoundRequest(extra_seeds=[second.url("/a")]))
    assert len(crawl.run().documents) == 3


def test_extra_seeds_are_not_lost_to_an_interrupted_round(web, new_crawl):
    first, second = chain(web, 1), chain(web, 1)
    crawl = new_crawl([first.url("/a")])
    crawl.carry_out(RoundRequest(run="killed"), ["fetch"])
    crawl.carry_out(RoundRequest(run="next", extra_seeds=[second.url("/a")]))
    assert (len(crawl.documents), first.asked) == (2, ["/a"])


def test_allowing_a_private_address_retries_at_once(web, new_crawl):
    site = chain(web, 1)
    crawl = new_crawl([site.url("/a")], network={"allow_private": []}).run()
    assert (crawl.statuses, site.log) == ({site.url("/a"): "blocked"}, [])
    assert list(crawl.configure(network=web.network).run().documents) == [site.url("/a")]


def test_block_and_undo(web, new_crawl):
    site = chain(web, 3)
    crawl = new_crawl([site.url("/a")]).run(1)
    requests = len(site.log)
    block(crawl.store.files, site.host)
    assert list(crawl.run().statuses.values()) == ["fetched", "blocked"]
    assert (len(site.log), crawl.latest.next_due) == (requests, None)
    unblock(crawl.store.files, site.host)
    assert len(crawl.run().documents) == 3
    assert site.asked == ["/a", "/b", "/c"]


def test_budgets_and_raising_them(web, new_crawl):
    sites, paths = [web.site() for _ in range(2)], [f"/{n}" for n in range(5)]
    for site in sites:
        site.page("/", paths)
        site.pages(*paths)
    own = {sites[1].host: {"budget": {"pages": 4}}}
    crawl = new_crawl([site.url() for site in sites], budget={"per_site": 2}, sites=own).run()
    assert [len(site.asked) for site in sites] == [2, 4]
    assert {row["reason"][:6] for row in crawl.urls.values() if row["status"] != "fetched"} == {"budget"}
    crawl.configure(budget={"per_site": None, "pages": 9}).run()
    assert [len(site.asked) for site in sites] == [5, 4]
    assert "queued" not in crawl.statuses.values()


def endless(web, links_of):
    site = web.site()
    site.fallback = lambda request: (
        response(html(prose(request.path), links_of(request.path))) if "?" in request.path else response("", 404)
    )
    return site


def test_an_endless_chain_is_cut_but_not_pages_that_list_other_pages(web, new_crawl):
    def following(path):
        return int(path.partition("=")[2]) + 1

    barren = endless(web, lambda path: [f"/?n={following(path)}"])
    listing = endless(web, lambda path: [f"/?n={following(path)}", f"/item/{following(path)}"] * (following(path) < 6))
    crawl = new_crawl([barren.url("/?n=0"), listing.url("/?n=0")], traps={"max_chain": 2}).run()
    assert len(barren.asked) == 3
    assert "max_chain" in crawl.urls[barren.url("/?n=3")]["reason"]
    assert "/?n=5" in listing.asked


def test_query_variants_are_capped_across_rounds(web, new_crawl):
    site = endless(web, lambda path: [f"/list?a=1&b=2&c={path[-2:]}{letter}" for letter in "xyz"])
    crawl = new_crawl([site.url("/?go")], traps={"max_variants": 5}).run()
    assert len(site.asked) == 1 + 5
    assert all("max_variants" in row["reason"] for row in crawl.urls.values() if row["status"] != "fetched")
