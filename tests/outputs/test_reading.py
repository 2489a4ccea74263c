"""The Python API, and the commands that look at pages."""

import json
import subprocess
import sys

import pytest

import crawlround
from crawlround.cli.main import main
from tests.support.crawls import Crawl
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import html, prose


@pytest.fixture(scope="module")
def site(web):
    site = web.site()
    links = ["/titled", "/both", "/liked", "/plain", "/missing", "/moved", "/error", "/private", "/chinese/"]
    site.serve("/", html(prose("home"), links, "Home"))
    site.serve("/titled", html(prose(1), ["/liked"], "Impeller"))
    site.serve("/both", html(f"{prose(2)} Prime the impeller with \x1b[31m water. {prose(3)}", ["/liked"]))
    site.serve("/liked", html(f"{prose(4)} gasket"))
    site.serve("/plain", html(f"{prose(5)} gasket water", head='<meta name="price" content="9">'))
    site.serve("/chinese/", html(f"我们安装水泵。{prose(6)}"))
    site.redirect("/moved", "/moved-on")
    site.redirect("/moved-on", "/missing")
    site.serve("/error", status=500)
    site.robots("User-agent: *\nDisallow: /private")
    return site


@pytest.fixture(scope="module")
def crawl(web, site, tmp_path_factory):
    fields = {"price": "meta[name=price]::attr(content)"}
    return Crawl(tmp_path_factory.mktemp("reading"), web, [site.url()], fields=fields).run()


@pytest.fixture
def call(capsys):
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def test_show(site, crawl, call):
    status, shown, _ = call("show", crawl.file, site.url("/plain"))
    assert status == 0 and "price: 9" in shown and "gasket water" in shown
    row = json.loads(call("show", crawl.file, site.url("/chinese").removeprefix("http://"), "--json")[1])
    assert row in map(json.loads, call("export", crawl.file, "documents")[1].splitlines())
    status, _, said = call("show", crawl.file, site.url("/missing"))
    assert status == 1 and "has no stored page" in said and "404" in said


def test_broken_links_follow_redirects(site, crawl):
    rows = crawlround.open(crawl.file).table("broken-links").read_all().to_pylist()
    assert [(row["source"], row["target"], row["cause"], row["redirects_to"]) for row in rows] == [
        (site.url(), site.url("/error"), "server_error", None),
        (site.url(), site.url("/missing"), "not_found", None),
        (site.url(), site.url("/moved"), "not_found", site.url("/missing")),
    ]


def test_broken_links_include_stand_ins_and_pages_on_hold(web, new_crawl):
    site, lost = web.site(), ["/a", "/b", "/c", "/d"]
    site.page("/", [*lost, "/soft", "/detour"])
    site.pages(*lost)
    site.serve("/soft", html("Sorry.", title="Page not found"))
    site.serve("/detour", status=302, headers={"Location": "/error"})
    site.serve("/error", status=500)
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE).run()
    for path in lost:
        site.serve(path, status=404)
    assert crawl.run(1).latest.held == len(lost)
    rows = crawlround.open(crawl.file).table("broken-links").read_all().to_pylist()
    assert {row["target"] for row in rows} == set(map(site.url, [*lost, "/soft", "/detour"]))


def test_every_table_can_be_read_and_exported(crawl, call):
    for name in ("urls", "documents", "chunks", "links", "broken-links", "terms", "changes"):
        table = crawlround.open(crawl.file).table(name).read_all()
        assert table.num_rows == len(call("export", crawl.file, name)[1].splitlines()) > 0
        assert call("export", crawl.file, name, "--format", "csv")[1].startswith(",".join(table.column_names))
    with pytest.raises(crawlround.UsageError, match="Choose from"):
        crawlround.open(crawl.file).table("pages")
    with pytest.raises(crawlround.UsageError, match="newest commit"):
        crawlround.open(crawl.file).changes(since=99)


def test_try_uses_the_crawl_file_and_stores_nothing(site, new_crawl, call):
    crawl = new_crawl([site.url()], fields={"name": "title", "size": ".size"}, scope={"exclude": "titled"})
    status, shown, _ = call("try", crawl.file, site.url("/titled"))
    assert status == 0 and "name: Impeller" in shown and "size: (no match)" in shown and "scope.exclude" in shown
    assert not (crawl.folder / "store").exists()
    assert "Name the page too" in call("try", crawl.file)[2]
    call("block", crawl.file, site.host)
    asked = len(site.asked)
    assert "blocked" in call("try", crawl.file, site.url())[1] and len(site.asked) == asked


def test_a_plain_script_can_run_a_crawl_with_workers(web, new_crawl):
    sites = [web.site(), web.site()]
    for site in sites:
        site.page("/")
    crawl = new_crawl([site.url() for site in sites], fetch={"tasks": 2})
    (crawl.folder / "script.py").write_text(
        "import crawlround\nprint('started')\ncrawl = crawlround.open('crawl.yaml')\nprint(crawl.run()['documents'])\n"
        "feed = crawl.changes()\nprint([row['op'] for row in feed], list(crawl.changes(feed.cursor)))\n"
        "half_read = crawl.table('urls')\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=crawl.folder, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n2\n['added', 'added'] []\n", "")
