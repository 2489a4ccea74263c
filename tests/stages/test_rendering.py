"""Rendered pages in a crawl: the archive, routes, recrawls, and what happens without a browser."""

import time

from crawlround.cli.main import main
from crawlround.reports.verify import verify
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from crawlround.warc.reader import read_records
from tests.support.apps import app, content, shell
from tests.support.upkeep import exported
from tests.support.web import response

AUTO = {"when": "auto", "timeout": "2m"}


def conversions(crawl):
    found = []
    for path in sorted(crawl.folder.glob("store/warc/*/*.warc.gz")):
        with path.open("rb") as stream:
            found += [record.url for record in read_records(stream) if record.fields["warc-type"] == "conversion"]
    return found


def test_routes_are_pages_and_the_archive_replays_and_purges_them(web, new_crawl):
    site, static = web.site(), web.site()
    app(site, {"/": ["#/a", "#/b#part", "#/", "#top"], "/a": [], "/b": []}, {"Set-Cookie": "visit=1", "ETag": '"1"'})
    static.page("/", ["#/definitions/thing"], head='<script src="/counter.js"></script>')

    crawl = new_crawl([site.url(), static.url()], render=AUTO).run()

    texts = {site.url(): site.text("/"), site.url("/#/a"): site.text("/a"), site.url("/#/b"): site.text("/b")}
    assert {url: row["text"] for url, row in crawl.documents.items() if row["rendered"]} == texts
    assert set(crawl.urls) == {*texts, static.url()} and static.asked == ["/"]
    assert (site.asked.count("/"), site.asked.count("/app.js")) == (2, 2)  # once in each round
    assert {request.headers["cookie"] for request in site.visits if request.path != "/"} == {"visit=1"}
    assert sum(commit.figures["requests"] for commit in crawl.commits) == len(site.log + static.log)
    assert sorted(conversions(crawl)) == sorted(texts) and not list(verify(crawl.store))

    requests, before = len(site.log), crawl.outcome()
    crawl.configure(render={"browser": "no-such-browser"}).replay(1, 2)
    assert crawl.outcome()["documents"] == before["documents"] and len(site.log) == requests

    assert not main(["block", str(crawl.file), site.host, "--purge"])
    assert conversions(crawl) == [] and not list(verify(crawl.store))


def test_a_shell_that_has_not_changed_is_rendered_again_and_an_outage_keeps_its_text(web, new_crawl):
    site = web.site()
    app(site, {"/a": [], "/b": []}, {"ETag": '"1"'})
    whole = site.routes["/a"]
    site.routes["/a"] = lambda request: response("", 304) if "if-none-match" in request.headers else whole(request)
    recrawl = {"after": 0, "seeds_after": 0}
    crawl = new_crawl([site.url("/a"), site.url("/b")], render=AUTO, recrawl=recrawl).run(1)

    content(site, "/a", site.text("new"))
    site.serve("/api/b", "", 502)
    crawl.run(1)

    assert crawl.documents[site.url("/a")]["text"] == site.text("new")
    assert crawl.documents[site.url("/b")]["text"] == site.text("/b")
    assert crawl.urls[site.url("/b")]["cause"] == "render_failed"


def test_pages_wait_for_the_setting_and_then_for_a_browser(web, new_crawl):
    site = web.site()
    site.serve("/", shell(f"say('{site.text('/')}')"))
    site.serve("/menu", shell(f"say('{site.text('/menu')}')", '<nav><a href="/plain">Plain</a></nav>'))
    site.page("/plain")
    crawl = new_crawl([site.url()]).run()
    assert crawl.urls[site.url()]["cause"] == "needs_javascript"

    crawl.configure(seeds=[site.url(), site.url("/menu")], render=AUTO | {"browser": "bin/missing"}).run()
    waiting = crawl.urls[site.url()]
    assert (waiting["status"], waiting["cause"]) == ("queued", "no_browser") and waiting["due"] > time.time()
    (warning,) = crawl.commits[0].figures["warnings"]
    assert f"2 pages were not rendered, such as {site.url()}" in warning and f"{crawl.folder}/bin/missing" in warning
    assert list(crawl.documents) == [site.url("/plain")]

    crawl.configure(render={"browser": None}).run()
    assert len(crawl.documents) == 3


def test_a_round_without_shells_leaves_the_stage_out(web, new_crawl):
    site = web.site()
    site.page("/", head='<script src="/counter.js"></script>')
    crawl = new_crawl([site.url()], render=AUTO | {"browser": "no-such-browser"}).run()
    assert "render" not in crawl.commits[0].figures["seconds"] and not crawl.commits[0].figures["warnings"]


def test_a_round_that_is_closed_before_rendering_leaves_its_shells_waiting(web, new_crawl):
    site = web.site()
    app(site, {"/": []})
    site.page("/plain")
    crawl = new_crawl([site.url(), site.url("/plain")], render=AUTO)
    crawl.carry_out(RoundRequest(), ["fetch"])
    with locked_stages(crawl.settings) as stages:
        stages.finish_interrupted_round()
    assert crawl.statuses == {site.url(): "queued", site.url("/plain"): "fetched"}


def test_try_uses_the_browser(web, capsys):
    site = web.site()
    app(site, {"/": [], "/a": ["#/b"]})
    assert not main(["try", site.url("/#/a"), "--allow-private", f"{site.address}/32", "--dns", web.dns.address])
    shown = capsys.readouterr().out
    assert site.text("/a") in shown and site.url("/#/b") in shown


def test_a_served_listing_is_expanded_and_is_kept_as_served_if_the_browser_fails(web, new_crawl):
    site = web.site()
    press = "list.insertAdjacentHTML('beforeend', '<li>2,5'); this.remove()"
    listing = (
        f'<main><p>{site.text("/")}</p><ul id=list><li>1,5</ul><button onclick="{press}">Load more</button></main>'
    )
    site.serve("/", listing)
    records = {"rows": {"each": "li", "fields": {"size": {"select": "::text", "type": "number"}}}}
    for browser, sizes, is_cut in [({}, [1.5, 2.5], False), ({"browser": "/bin/false"}, [1.5], True)]:
        crawl = new_crawl([site.url()], render={"when": "auto"} | browser, records=records).run()
        assert [row["fields"]["size"] for row in exported(crawl.store, "records")] == sizes
        assert crawl.documents[site.url()]["truncated"] == is_cut
