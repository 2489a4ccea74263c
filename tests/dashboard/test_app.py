"""The routes and what they render, over real stores, without Airflow."""

import json
import shutil

import pytest
from fastapi import HTTPException
from selectolax.lexbor import LexborHTMLParser

from crawlround.dashboard import reading
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from crawlround.store import lock
from crawlround.store.blocklist import block
from crawlround.store.commits import Store, commit_path
from tests.dashboard.reading import client, texts, view
from tests.dashboard.sample import MARKUP, QUOTED_PATH
from tests.support.crawls import Crawl


def host_row(page, site):
    return next(texts(row, "td")[1:] for row in page.css("#hosts tbody tr") if texts(row, "td")[0] == site.host)


@pytest.fixture
def copy(sample, tmp_path):
    """The sample's settings, with a store that may be changed."""
    shutil.copytree(sample.settings.store, tmp_path / "store")
    return sample.settings.model_copy(update={"store": str(tmp_path / "store")})


def test_the_guard_covers_all_that_is_served(sample):
    def refuse():
        raise HTTPException(401)

    guarded = client(sample.settings, guard=refuse)
    assert {guarded.get(route.path.format(dag_id="any")).status_code for route in guarded.app.routes} == {401}
    assert len(guarded.app.routes) == 10
    assert {guarded.get(path).status_code for path in ("/docs", "/redoc", "/openapi.json")} == {404}


def test_totals_and_tables(sample):
    page, site = view(sample.settings), sample.site
    assert texts(page, ".tiles li") == [
        "13 URLs known",
        "5 in the corpus",
        "1 waiting",
        "2 duplicates",
        "1 redirects",
        "0 not documents",
        "2 blocked or skipped",
        "2 failed or gone",
    ]
    assert host_row(page, site) == ["11", "6", "0", "1", "1", "1", "0 s", "has rules", "HTTP 403"]
    assert host_row(page, sample.slow)[6:] == ["0.2 s", "has rules", "answering"]
    *_, robots, state = host_row(page, sample.down)
    assert (robots, state[:10], state[-8:]) == ("unreachable", "paused for", "HTTP 503")
    assert texts(page, "#pages .wide")[0] == f"Home {site.url()}"
    assert texts(page, "#duplicates td") == [site.url("/marked"), "2", f"{site.url('/copy1')} {site.url('/copy2')}"]
    assert f"blocked disallowed by robots.txt {site.url('/private')} 1" in texts(page, "#reasons tr")


def test_charts_show_each_round(sample):
    charts = {texts(chart, "h3")[0]: texts(chart, "g title") for chart in view(sample.settings).css(".chart")}
    assert {len(tips) for tips in charts.values()} == {3}
    assert [tip.split("UTC ")[1] for tip in charts["Duplicates"]] == [f"found in the round: {n}" for n in (0, 0, 2)]
    assert charts["Errors"][1].endswith("failed: 1 to retry: 0 host unreachable or paused: 0 gone: 1")
    assert charts["Errors"][0].endswith("host unreachable or paused: 1 gone: 0")
    assert {"Pages fetched", "Fetch rate", "Frontier", "DNS hit rate", "Time in stages"} < charts.keys()


def test_a_long_history_is_cut_to_the_last_rounds(sample, monkeypatch):
    monkeypatch.setattr(reading, "ROUNDS_SHOWN", 2)
    assert [figures["round"] for figures in reading.recent_rounds(sample.store, sample.latest)] == [2, 3]


@pytest.mark.parametrize("route", ["", "why"])
@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("{site}/marked", MARKUP),
        ("{site}/copy1", "it is a duplicate of"),
        ("{site}/moved", "Redirects to"),
        ("{site}/lost", "HTTP 404"),
        ("http://elsewhere.test/", "Linked from"),
        ("http://unheard-of.test/", "Never seen"),
        ("javascript:alert(1)", "is not an http(s) URL"),
        (f'">{MARKUP}', "is not an http(s) URL"),
    ],
)
def test_looking_a_url_up(sample, route, url, said):
    page = view(sample.settings, route, url=url.replace("{site}", sample.site.url("")))
    assert said in texts(page, "body" if route else "#answer")[0]
    assert page.css("body img, body script, [onerror]") == []


def test_a_crawled_url_leads_to_its_explanation_and_nowhere_else(sample):
    page = view(sample.settings)
    assert {node.attributes["href"][:2] for node in page.css("[href]")} == {"./"}
    assert page.css("[src]") == []
    (link,) = (node for node in page.css("#pages a") if node.text() == sample.site.url(QUOTED_PATH))
    followed = LexborHTMLParser(client(sample.settings).get(f"/dags/any/{link.attributes['href']}").text)
    assert texts(followed, ".path li")[-1] == sample.site.url(QUOTED_PATH)


def test_a_block_shows_without_a_commit(sample, copy):
    block(Store(copy.store).files, sample.slow.host)
    assert host_row(view(copy), sample.slow)[-1] == "blocked by the operator"


def test_a_dag_with_two_crawls(sample):
    both = client(sample.settings, sample.settings.model_copy(update={"name": "other"}))
    assert texts(LexborHTMLParser(both.get("/dags/any/").text), "h1, #heading a") == ["sample", "other"]
    assert texts(LexborHTMLParser(both.get("/dags/any/?crawl=other").text), "h1, #heading a") == ["other", "sample"]


def test_progress_of_a_round(web, tmp_path):
    site = web.site()
    site.pages("/1", "/2")
    crawl = Crawl(tmp_path, web, [site.url("/1"), site.url("/2")])
    assert "No round has been committed yet" in texts(view(crawl.settings, url=site.url("/1")), "#totals")[0]
    assert not (tmp_path / "store").exists()
    with locked_stages(crawl.settings) as stages:
        commit = stages.generate(RoundRequest()).commit
        page = view(crawl.settings, "activity")
        assert texts(page, "h2, .current, .progress") == ["Round 1 is running", "fetch", "0 of 2 URLs"]
        assert "is running" in texts(view(crawl.settings, "activity", dag={"is_paused": True}), "h2")[0]
        stages.run("fetch", commit)
        assert texts(view(crawl.settings, "activity"), ".current, .progress") == ["parse"]
    assert texts(view(crawl.settings, "activity"), "h2") == ["Round 1 was interrupted"]


@pytest.mark.parametrize("content", [b"", b"[]", b'{"layout": 99}'])
def test_without_a_usable_summary_the_rest_is_shown(copy, content):
    Store(copy.store).files.write("overview.json", content)
    page = view(copy)
    assert page.css(".chart")
    assert "has no summary" in texts(page, "#figures")[0]


def test_a_store_of_a_newer_format(copy):
    Store(copy.store).files.write(commit_path(99), json.dumps({"format": 1000}).encode())
    assert "Upgrade crawlround" in texts(view(copy, status=503), ".notice")[0]


def test_a_damaged_history_is_named(copy):
    store = Store(copy.store)
    path = store.latest().paths("history")[-1]
    store.files.write(path, b"not Parquet")
    assert path in texts(view(copy, status=503), ".notice")[0]


def test_a_round_of_a_paused_dag_is_not_running(copy):
    lock.acquire(Store(copy.store), lock.Owner("crawl_sample/manual", "dag"))
    assert texts(view(copy, "activity"), "h2") == ["A run is at work"]
    assert texts(view(copy, "activity", dag={"is_paused": True}), "h2") == ["A run waits, because the DAG is paused"]


@pytest.mark.parametrize(
    ("refusal", "path", "status", "said"),
    [
        (403, "/dags/any/", 403, "You may not see this crawl"),
        (None, "/dags/any/changes?commit=<b>", 422, "commit must be a whole number, not '<b>'"),
        (None, "/dags/any/nothing", 404, "No such page"),
    ],
)
def test_a_browser_gets_a_page_and_a_program_json(sample, refusal, path, status, said):
    def guard():
        if refusal:
            raise HTTPException(refusal)

    asking = client(sample.settings, guard=guard)
    answer = asking.get(path, headers={"Accept": "text/html"})
    assert answer.status_code == status
    assert said in texts(LexborHTMLParser(answer.text), ".notice")[0]
    assert asking.get(path).json()["detail"]
