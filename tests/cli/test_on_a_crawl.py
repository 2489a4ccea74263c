"""The commands that run a crawl and read it, on the embedded engine."""

import json
import signal
import subprocess
import time

import pytest

from tests.support.web import html, prose


@pytest.fixture(scope="module")
def site(web):
    site = web.site()
    site.robots(f"User-agent: *\nDisallow: /closed\nSitemap: {site.url('/map.xml')}\n")
    site.serve("/map.xml", f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>")
    site.page("/", ["/a", "/old", "/closed", "/missing", "/tag/1", "http://elsewhere.test/"])
    site.serve("/a", f'<h1>Heading</h1><p>{prose("a")}</p><a href="/copy">c</a><a rel="nofollow" href="/ad">ad</a>')
    site.redirect("/old", "/new")
    site.pages("/new", "/listed")
    site.serve("/copy", html(site.text("/new")))
    return site


@pytest.fixture(scope="module")
def crawl(crawl_file, site):
    crawl = crawl_file([site.url()], scope={"exclude": ["/tag/"]})
    crawl.done = crawl.run()
    return crawl


def test_run_reports_rounds_and_the_result(crawl):
    assert "Round 1 is commit 1" in crawl.done.stderr
    assert crawl.done.stdout.startswith("4 documents after")


def test_status(call, crawl):
    facts = json.loads(call("status", crawl.path, "--json")[1])
    assert facts["urls"] == {"blocked": 1, "duplicate": 1, "fetched": 4, "gone": 1, "redirected": 1}
    assert (facts["documents"], facts["running"]) == (4, None)
    assert "4 fetched" in call("status", crawl.path)[1]


@pytest.mark.parametrize(
    ("path", "status", "said", "way"),
    [
        ("/", "fetched", "it is a seed", ["/"]),
        ("/copy", "duplicate", "/new", ["/", "/a", "/copy"]),
        ("/new", "fetched", "/copy", ["/", "/old", "/new"]),
        ("/old", "redirected", "/new", ["/", "/old"]),
        ("/closed", "blocked", "robots.txt", ["/", "/closed"]),
        ("/missing", "gone", "404", ["/", "/missing"]),
        ("/listed", "fetched", "In the corpus", ["/map.xml", "/listed"]),
        ("/map.xml", "sitemap", "found in it: 1", []),
        ("/tag/1", "linked", "scope.exclude", ["/", "/tag/1"]),
        ("/ad", "linked", "nofollow", ["/", "/a", "/ad"]),
        ("/a/", "fetched", "in this form", ["/", "/a"]),
    ],
)
def test_why(call, crawl, site, path, status, said, way):
    answer = json.loads(call("why", crawl.path, site.url(path), "--json")[1])
    assert (answer["status"], answer["path"]) == (status, [site.url(step) for step in way])
    assert said in call("why", crawl.path, site.url(path))[1]


def test_markdown(call, crawl, site):
    for table in ("documents", "changes"):
        rows = map(json.loads, call("export", crawl.path, table, "--markdown")[1].splitlines())
        assert {row["url"]: row["text"] for row in rows}[site.url("/a")].startswith("# Heading\n")


def test_a_failed_export_leaves_the_old_file(call, crawl, tmp_path):
    out = tmp_path / "changes.csv"
    newest = json.loads(call("status", crawl.path, "--json")[1])["commit"]
    assert call("export", crawl.path, "changes", "--out", out)[2].endswith(f"--since {newest}\n")
    assert call("export", crawl.path, "changes", "--out", out, "--since", 99)[0] == 2
    assert out.read_text().startswith("commit,op,url") and list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_a_closed_pipe_is_quiet(crawl, form):
    argv = crawl.argv("export", "terms", "--format", form)
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_block_and_undo(call, crawl, site):
    assert call("block", crawl.path, site.url("/a"))[:2] == (0, f"{site.host} is blocked.\n")
    assert json.loads(call("status", crawl.path, "--json")[1])["blocked_hosts"] == [site.host]
    assert "--undo" in call("why", crawl.path, site.url())[1]
    call("block", crawl.path, site.host, "--undo")
    assert json.loads(call("status", crawl.path, "--json")[1])["blocked_hosts"] == []


def test_replay(call, crawl, site):
    requests = len(site.log)
    assert call("replay", crawl.path, "--round", 99)[0] == 2
    status, out, said = call("replay", crawl.path, "--since", "2001-01-01", "--host", site.host)
    assert (status, len(site.log)) == (0, requests)
    assert "Replay is commit" in said and out.startswith("4 documents")


def test_a_run_that_yields_nothing_says_why(call, crawl_file, web):
    private, moved, busy, other = web.site(), web.site(), web.site(), web.site()
    moved.redirect("/", other.url())
    busy.serve("/", status=429, headers={"Retry-After": "3600"})
    network = web.network | {"allow_private": [moved.address, busy.address]}
    said = crawl_file([private.url(), moved.url(), busy.url()], network=network).run().stderr
    explanation = said.partition("no seed has yielded")[2]
    for cause in ("network.allow_private", "scope.follow", "is paused until"):
        assert cause in explanation
    assert private.log == other.log == []


def test_sigterm_stops_a_run_and_the_next_goes_on(call, crawl_file, web):
    site, paths = web.site(), [f"/{number}" for number in range(30)]
    site.pages(*paths)
    site.latency = 0.5
    crawl = crawl_file([site.url(path) for path in paths])
    with subprocess.Popen(crawl.argv("run"), stderr=subprocess.PIPE, text=True) as process:
        while len(site.asked) < 2 and process.poll() is None:
            time.sleep(0.05)
        running = json.loads(call("status", crawl.path, "--json")[1])["running"]
        process.send_signal(signal.SIGTERM)
        said = process.stderr.read()
    assert str(process.pid) in running
    assert process.returncode == 1 and "Stopped" in said and "Traceback" not in said
    site.latency = 0
    assert crawl.run().stdout.startswith("30 documents")
