import pytest

from crawlround.errors import CrawlError, StoreBusyError
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from crawlround.store import lock
from tests.support.crawls import LATER_STAGES
from tests.support.web import html, prose, response


def test_every_url_gets_its_status_number_depth_and_parent(web, new_crawl):
    site, outside = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /secret")
    site.page("/", ["/b", "/a#top", "/a", "/secret", "/lost", "/old", "/denied", "/broken", outside.url()])
    site.page("/a", ["/", "/c"])
    site.page("/b", ["/d", "/c"])
    site.pages("/c", "/d", "/new")
    site.redirect("/old", "/new")
    site.serve("/denied", status=403)
    site.serve("/broken", status=500)
    crawl = new_crawl([site.url()]).run()
    table = [(url, row["seq"], row["status"], row["depth"], row["parent"]) for url, row in crawl.urls.items()]
    expected = [
        ("/", "fetched", 0, None),
        ("/b", "fetched", 1, "/"),
        ("/a", "fetched", 1, "/"),
        ("/secret", "blocked", 1, "/"),
        ("/lost", "gone", 1, "/"),
        ("/old", "redirected", 1, "/"),
        ("/denied", "failed", 1, "/"),
        ("/broken", "queued", 1, "/"),
        ("/d", "fetched", 2, "/b"),
        ("/c", "fetched", 2, "/b"),
        ("/new", "fetched", 1, "/old"),
    ]
    assert table == [
        (site.url(path), seq, status, depth, parent and site.url(parent))
        for seq, (path, status, depth, parent) in enumerate(expected)
    ]
    assert all(row["reason"] for row in crawl.urls.values() if not row["kept"])
    assert len(site.asked) == len(set(site.asked)) == 10
    assert outside.log == []
    assert (crawl.latest.number, crawl.latest.rounds, crawl.latest.documents) == (3, 3, 6)
    assert crawl.store.files.names("work") == []
    assert crawl.run().commits == []


def test_a_shorter_path_found_later_lowers_the_depth(web, new_crawl):
    site = web.site()
    for path, links in {"/": ["/1", "/short"], "/1": ["/2"], "/2": ["/3", "/short"], "/3": ["/x", "/4"]}.items():
        site.page(path, links)
    site.page("/short", ["/4"])
    site.pages("/x", "/4")
    crawl = new_crawl([site.url(), site.url("/short")], strategy="dfs", round={"size": 1}).run()
    assert (crawl.urls[site.url("/4")]["depth"], crawl.urls[site.url("/4")]["parent"]) == (1, site.url("/short"))


def test_max_pages(web, new_crawl):
    site = web.site()
    site.page("/", [f"/{n}" for n in range(9)])
    new_crawl([site.url()]).run(max_pages=4)
    assert site.asked == ["/", "/0", "/1", "/2"]


def test_prefetch_resolves_the_next_round_and_the_hit_rate_shows_it(web, new_crawl):
    sites = [web.site(f"prefetch{n}.test") for n in range(4)]
    for site in sites:
        site.page("/")
    crawl = new_crawl([site.url() for site in sites], round={"size": 2}).run(1)
    assert {row["name"]: row["addresses"] for row in crawl.rows("dns")} == {s.host: [s.address] for s in sites}
    assert crawl.latest.figures["dns_hit_rate"] == 0
    lookups = len(web.dns.log)
    crawl.run()
    assert (len(crawl.documents), crawl.latest.figures["dns_hit_rate"], len(web.dns.log)) == (4, 1, lookups)


def test_running_each_stage_twice_changes_nothing(web, new_crawl):
    site = web.site()
    site.page("/", ["/a"])
    crawl = new_crawl([site.url()])
    order = RoundRequest(run="one")
    with locked_stages(crawl.settings) as stages:
        number = stages.generate(order).commit
        with pytest.raises(CrawlError, match="before `fetch`"):
            stages.run("parse", number)
        assert stages.generate(order).commit == number
        for stage in (*(stage for stage in LATER_STAGES for _ in range(2)), *LATER_STAGES):
            stages.run(stage, number)
        assert stages.generate(order).action == "nothing"
    assert (site.asked, crawl.latest.number, list(crawl.documents)) == (["/"], 1, [site.url()])


@pytest.mark.parametrize("finished", range(len(LATER_STAGES)))
def test_the_next_run_finishes_a_round_left_after_any_stage(web, new_crawl, finished):
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a")
    crawl = new_crawl([site.url()])
    crawl.carry_out(RoundRequest(), LATER_STAGES[:finished])
    assert crawl.run().statuses == {site.url(): "fetched", site.url("/a"): "fetched"}
    assert site.asked == ["/", "/a"]


def test_an_ousted_run_cannot_commit(web, new_crawl):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()])
    number = crawl.carry_out(RoundRequest(), LATER_STAGES[:-1]).commit
    with locked_stages(crawl.settings) as stages:
        lock.release(crawl.store, lock.holder(crawl.store))
        lock.acquire(crawl.store, lock.Owner("another", "dag"))
        with pytest.raises(StoreBusyError):
            stages.run("merge", number)
    assert crawl.latest.number == 0


def test_a_seed_that_moved_to_www_is_followed_and_one_that_moved_away_is_named(web, new_crawl):
    bare, www, away, other = (web.site(f"{name}.test") for name in ("twin", "www.twin", "away", "elsewhere"))
    bare.redirect("/", www.url())
    www.page("/", ["/a"])
    www.page("/a")
    away.redirect("/", other.url())
    crawl = new_crawl([bare.url(), away.url()]).run()
    assert set(crawl.documents) == {www.url(), www.url("/a")}
    assert other.log == []
    assert f"add {other.url()} to the seeds" in crawl.commits[0].figures["warnings"][0]


@pytest.mark.parametrize("status", [301, 302])
def test_a_redirect_to_a_page_of_an_earlier_round_does_not_fetch_it_again(web, new_crawl, status):
    site = web.site()
    site.page("/", ["/old"])
    site.redirect("/old", "/", status)
    crawl = new_crawl([site.url()]).run()
    assert (site.asked, list(crawl.statuses.values())) == (["/", "/old"], ["fetched", "redirected"])


def test_a_cookie_check_keeps_the_page_under_its_own_url(web, new_crawl):
    site = web.site()
    site.routes["/"] = lambda request: (
        response(html(prose("behind"))) if "cookie" in request.headers else response("", 302, {"Location": "/set"})
    )
    site.serve("/set", status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    assert list(new_crawl([site.url()]).run().documents) == [site.url()]


def test_many_pages_go_through_the_worker_pool(web, new_crawl):
    sites, paths = [web.site() for _ in range(3)], [f"/{n}" for n in range(400)]
    for site in sites:
        site.page("/", paths)
        site.pages(*paths)
    crawl = new_crawl([site.url() for site in sites], fetch={"tasks": 3}).run()
    assert list(crawl.urls)[3:] == [site.url(path) for site in sites for path in paths]
    assert len(crawl.documents) == 1203
    assert len(crawl.latest.paths("documents")) > 2


@pytest.mark.parametrize("stages", [["fetch"], ["fetch", "parse", "dedup"]])
def test_work_that_a_later_release_began_is_done_again(web, new_crawl, monkeypatch, stages):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()])
    with monkeypatch.context() as earlier:
        earlier.setattr("crawlround.work.plan.WORK_LAYOUT", 99)
        crawl.carry_out(RoundRequest(), stages)
    with locked_stages(crawl.settings) as held, pytest.raises(CrawlError, match="another release"):
        held.run("pagerank" if "dedup" in stages else "parse", 1)
    assert list(crawl.run().documents) == [site.url()]
    assert site.asked == ["/", "/"]


def test_a_store_under_an_awkward_path(web, new_crawl):
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a")
    assert len(new_crawl([site.url()], store="it's [a] {store} ü").run().documents) == 2
