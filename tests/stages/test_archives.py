"""Against a real pywb: it replays what we archive, and we crawl the past from it."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from crawlround.reports.verify import verify
from crawlround.stages.request import RoundRequest
from crawlround.upkeep.purge import purge
from tests.support.pywb import pywb as pywb
from tests.support.upkeep import ALWAYS_DUE, checked_records, files_of
from tests.support.web import html, prose, response

pytestmark = pytest.mark.slow  # pywb is installed and started


def moment(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def index_entries(*paths):
    lines = [line.split(" ", 2) for path in paths for line in path.read_text().splitlines()]
    lines = [line for line in lines if "warc/revisit" not in line[2] or "/steady" not in line[0]]  # we leave 304s out
    kept = ("url", "offset", "length", "filename")
    return sorted((key, date, *(json.loads(entry)[name] for name in kept)) for key, date, entry in lines)


def test_pywb_replays_our_files_and_would_index_them_as_we_do(web, new_crawl, pywb, tmp_path):
    site, purged = web.site("www.replayed.test"), web.site()
    pages = {path: html(prose(path)) for path in ("/", "/Zipped?b=2&a=1", "/caf%C3%A9", "/steady")}
    for path, page in pages.items():
        site.serve(path, page)
    site.serve(
        "/Zipped?b=2&a=1", gzip.compress(pages["/Zipped?b=2&a=1"].encode()), headers={"Content-Encoding": "gzip"}
    )
    steady = response(pages["/steady"], headers={"ETag": '"1"'})
    site.routes["/steady"] = lambda request: response(status=304) if "if-none-match" in request.headers else steady
    site.redirect("/moved", "/")
    purged.page("/")
    seeds = [purged.url(), *map(site.url, [*pages, "/moved", "/missing"])]
    crawl = new_crawl(seeds, recrawl=ALWAYS_DUE).run(2)
    purge(crawl.settings, purged.host)

    kinds = {kind for path in files_of(crawl, "*.warc.gz") for kind, _ in checked_records(path)}
    assert kinds == {"warcinfo", "request", "response", "revisit", "metadata"}
    pywb.serve_store("ours", crawl.store)
    for path, page in pages.items():
        replayed = pywb.get(f"/ours/2099id_/{site.url(path)}")
        assert (replayed.status_code, replayed.text) == (200, page), path
    assert pywb.get(f"/ours/2099id_/{site.url('/moved')}").status_code == 301
    assert pywb.get(f"/ours/2099id_/{purged.url()}").status_code == 404
    pywb.index(tmp_path / "theirs.cdxj", *files_of(crawl, "*.warc.gz"))
    assert index_entries(tmp_path / "theirs.cdxj") == index_entries(*files_of(crawl, "*.cdxj"))


def test_a_backfill_builds_the_past_from_the_archive_and_keeps_what_is_newer(web, new_crawl, pywb):
    site = web.site("past.test")
    site.page("/live")
    captures = [
        ("/", "2019-01-01", html(prose("home 2019"), ["/a"])),
        ("/", "2020-05-30", html(prose("home 2020"), ["/a", "/never"])),
        ("/", "2023-01-01", html(prose("home 2023"), ["/a"])),
        ("/a", "2020-05-01", html(prose("a 2020"), ["/b"])),
        ("/b", "2020-04-01", html(prose("b 2020"))),
        ("/live", "2020-05-15", html(prose("live 2020"))),
    ]
    timegate = pywb.serve_captures("past", [(site.url(path), f"{day}T00:00:00Z", page) for path, day, page in captures])
    crawl = new_crawl([site.url("/live")]).run()
    live, requests = crawl.documents[site.url("/live")], len(site.log)
    crawl.configure(seeds=[site.url("/live"), site.url()], backfill={"missing": "archive", "archive": timegate})

    def backfill(day):
        return crawl.carry_out(RoundRequest(backfill=True, logical_date=moment(day))).action

    def held():
        return {url: (row["text"], row["fetched_at"]) for url, row in crawl.documents.items()}

    expected = {site.url("/live"): (live["text"], live["fetched_at"])}
    for path, text, day in ("/", "home", "05-30"), ("/a", "a", "05-01"), ("/b", "b", "04-01"):
        expected[site.url(path)] = prose(f"{text} 2020"), moment(f"2020-{day}")
        assert (backfill("2020-06-01"), held()) == ("crawl", expected)
    assert (backfill("2020-06-01"), crawl.statuses[site.url("/never")]) == ("nothing", "queued")

    assert (backfill("2019-01-02"), held()) == ("crawl", expected)
    expected[site.url()] = prose("home 2023"), moment("2023-01-01")
    assert (backfill("2023-02-01"), held()) == ("crawl", expected)
    crawl.replay(*range(1, crawl.latest.rounds + 1))
    assert (held(), len(site.log), list(verify(crawl.store))) == (expected, requests, [])
