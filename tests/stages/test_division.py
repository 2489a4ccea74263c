"""How a round's work is divided among tasks, and the work that is spared."""

import time

import pytest

from crawlround.ids import text_id
from crawlround.parse.text.boilerplate import SAMPLE
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import read_matching, read_rows, write_rows
from crawlround.store.schemas import OUTCOMES
from crawlround.work.context import by_part
from crawlround.work.plan import Work
from tests.support.web import Stream, prose, response


def staged_files(crawl, stage, table):
    return Work(crawl.store, crawl.latest.number + 1).markers()[stage].tables.get(table, {})


def hosts_by_task(crawl):
    with locked_stages(crawl.settings) as held:
        held.engine.slots = 2
        held.generate(RoundRequest())
    tasks = by_part(staged_files(crawl, "generate", "fetch_list")).values()
    rows = [read_rows(crawl.store.files, paths) for paths in tasks]
    return sorted(sorted({row["url"].split("/")[2].partition(":")[0] for row in task}) for task in rows)


@pytest.mark.parametrize("case", ["certain", "few pages", "a new host", "two addresses", "a delay", "a Crawl-delay"])
def test_one_machine_fetches_in_several_tasks_only_without_delays_or_doubt(web, new_crawl, monkeypatch, case):
    first = web.site("a.test")
    sites = [first, web.site("b.test", address=first.address), web.site("c.test"), web.site()]
    for site in sites:
        site.page("/", ["/1", "/2", "/3"])
    if case == "two addresses":
        web.dns.names["c.test"] = [sites[2].address, first.address]
    if case == "a Crawl-delay":
        sites[2].robots("User-agent: *\nCrawl-delay: 0.01")
    seeds = [site.url() for site in sites]
    crawl = new_crawl(seeds).run(1)
    if case == "a new host":
        crawl.configure(seeds=[*seeds, web.site("d.test").url()])
    if case == "a delay":
        crawl.configure(sites={"c.test": {"politeness": {"delay": 0.01}}})
    monkeypatch.setattr("crawlround.stages.generate.fetch_list._WORTH_A_TASK", 7 if case == "few pages" else 6)
    tasks = hosts_by_task(crawl)
    assert len(tasks) == (2 if case == "certain" else 1)
    assert any({"a.test", "b.test"} <= set(hosts) for hosts in tasks)


def test_fetch_tasks_get_even_numbers_of_hosts(web, new_crawl):
    crawl = new_crawl([web.site().url() for _ in range(12)], fetch={"tasks": 4})
    assert [len(hosts) for hosts in hosts_by_task(crawl)] == [3] * 4


def test_pages_outside_the_sample_still_lose_their_boilerplate(web, new_crawl):
    site, banner = web.site(), prose("banner", 20)
    paths = sorted((f"/{n}" for n in range(SAMPLE + 3)), key=lambda path: text_id(site.url(path)))
    for path in paths:
        site.serve(path, f"<!doctype html><title>A page</title><div>{banner}</div><p>{prose(path)}")
    crawl = new_crawl([site.url(path) for path in paths], round={"size": SAMPLE}).run()
    assert [commit.figures["listed"] for commit in crawl.commits] == [SAMPLE, 3]
    assert [crawl.documents[site.url(path)]["text"] for path in paths] == [prose(path) for path in paths]


def test_a_pause_outlasts_another_tasks_later_request(web, new_crawl):
    busy, other = web.site(), web.site()
    busy.robots("")
    busy.serve("/", status=429, headers={"Retry-After": "3600"})
    other.page("/")

    def late_redirect():
        while "/" not in busy.asked:
            yield b""
        yield b""
        yield response("", 301, {"Location": busy.url("/robots.txt")})

    other.routes["/robots.txt"] = lambda request: Stream(late_redirect(), pause=0.2)
    crawl = new_crawl([busy.url(), other.url()], fetch={"tasks": 2}).run(1)
    assert busy.log[-1].path == "/robots.txt"
    (host,) = (row for row in crawl.rows("hosts") if row["name"] == busy.host)
    assert host["paused_until"] > time.time() + 3000


@pytest.mark.parametrize(("wanted", "found"), [([2499, 3, 3, 77], [3, 2499]), ([77], []), ([], [])])
def test_reading_the_rows_with_given_numbers(tmp_path, wanted, found):
    files = LocalFiles(str(tmp_path))
    for path, positions in {"a": range(10), "b": range(1000, 1500), "c": range(2000, 2500)}.items():
        write_rows(files, path, OUTCOMES, [{"position": position} for position in positions])
    assert read_matching(files, ["a", "b", "c"], OUTCOMES, "position", wanted)["position"].to_pylist() == found
