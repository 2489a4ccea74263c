"""`init`, `check` and `try`."""

from pathlib import Path

import pytest

from crawlround.config.loading import load
from tests.support.web import RANGE


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CRAWLROUND_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    ("seed", "file", "follow", "allowed"),
    [
        ("www.a.test", "a-test.yaml", "host", []),
        ("https://a.test/docs/it's.html?x={y}", "a-test.yaml", "prefix", []),
        ("http://127.61.9.9:8000/", "127-61-9-9.yaml", "host", ["127.61.9.9/32"]),
    ],
)
def test_init_writes_a_file_that_suits_the_seed(call, seed, file, follow, allowed):
    assert call("init", seed)[:2] == (0, file + "\n")
    settings = load(file)
    assert (settings.scope.follow, settings.network.allow_private) == (follow, allowed)
    assert settings.continue_for > 0
    assert call("check", file)[::2] == (0, "")


def test_init_takes_over_no_file_and_no_store(call):
    Path("home/stores/a-test").mkdir(parents=True)
    call("init", "a.test")
    status, _, said = call("init", "a.test/other/")
    assert (status, load("a-test.yaml").name, load("a-test.yaml").seeds) == (2, "a-test-2", ["https://a.test/"])
    assert "exists" in said


def test_check_lists_seeds_and_warns(call, crawl_file):
    crawl = crawl_file(
        ["A.test", "no seed", "http://10.0.0.1/old"], scope={"exclude": ["old"]}, sites={"ww.a.test": {}}
    )
    status, out, said = call("check", crawl.path, "--list-seeds")
    assert (status, out) == (0, "https://a.test/\nhttp://10.0.0.1/old\n")
    for warning in ("seeds:2", "10.0.0.1/32 to network.allow_private", "scope.exclude", "sites.ww.a.test"):
        assert warning in said


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"strategy": "absent.RoundRequest"}, "no module absent"),
        ({"scope": {"filters": ["math.pi"]}}, "scope.filters"),
        ({"parse": {"parsers": {"a/b": "json.absent"}}}, "parse.parsers"),
        ({"network": {"ca_file": "absent.pem"}}, "network.ca_file"),
        ({"store": "crawl.yaml"}, "is a file"),
    ],
)
def test_check_follows_references(call, crawl_file, settings, named):
    status, _, said = call("check", crawl_file(["a.test"], **settings).path)
    assert status == 2 and named in said


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["status", "absent.yaml"], "no such file"),
        (["run", "x.yaml", "--rounds", "0"], "--rounds"),
        (["replay", "x.yaml"], "--round N"),
        (["replay", "x.yaml", "--since", "01/02/2026"], "2026-03-31"),
        (["block", "x.yaml", "a.test", "--undo", "--purge"], "not both"),
        (["try", "a.test", "--allow-private", "yes"], "--allow-private"),
        (["init", "ftp://a.test/"], "not an http(s) URL"),
    ],
)
def test_wrong_calls_exit_2(call, arguments, named):
    status, out, said = call(*arguments)
    assert (status, out) == (2, "") and named in said


def test_try_shows_redirects_text_and_links(call, web):
    site = web.site("try.test")
    site.robots("User-agent: *\nDisallow: /closed\n")
    site.redirect("/", "/a")
    site.serve("/a", '<meta http-equiv="refresh" content="0; url=/b">')
    site.page("/b", ["/closed"], title="[red]Hi\x1b]0;x\x07\x9b")
    options = ("--allow-private", RANGE, "--dns", web.dns.address)
    status, out, _ = call("try", site.url(), *options)
    assert status == 0 and out.replace("\n", "").isprintable()
    for part in (f"redirects to {site.url('/a')}", "allows it", "[red]Hi", site.text("/b"), site.url("/closed")):
        assert part in out
    assert [request.path for request in site.log] == ["/robots.txt", "/", "/a", "/.well-known/tdmrep.json", "/b"]
    assert "disallows it" in call("try", site.url("/closed"), *options)[1]


def test_try_names_the_option_for_a_private_address(call, web):
    site = web.site()
    assert "--allow-private" in call("try", site.url(), "--dns", web.dns.address)[1]
    assert site.log == []
