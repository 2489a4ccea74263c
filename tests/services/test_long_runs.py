"""Crawls that take several DAG runs, under Airflow's real scheduler."""

from urllib.parse import quote

import pytest

from crawlround.stages.request import SMALL_ROUND
from tests.support.airflow import World, hold_back, running_airflow, wait, write_crawl
from tests.support.web import html, prose, response

CAPTURED = {"Memento-Datetime": "Tue, 01 Sep 2020 00:00:00 GMT"}
PAST = [f"http://past.test/{number}" for number in range(30)]
ONLY_BACKFILLED = """
from pathlib import Path
from airflow.sdk import DAG
from crawlround.orchestration import crawl_round

with DAG("past", schedule="0 0 29 2 *"):  # without a start date, it waits for the next leap day
    crawl_round(Path(__file__).parent.parent / "past" / "crawls" / "archive.yaml")
"""


@pytest.fixture(scope="module")
def world(web, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    sites = {name: web.site(f"{name}.long.test") for name in ("deep", "wide", "archive", "stopped")}
    patient = {"fetch": {"timeout": "20m"}}
    write_crawl(folder, "deep", web, [sites["deep"].url("/0")], continue_for="1h", **patient)
    write_crawl(folder, "stopped", web, [sites["stopped"].url()], **patient)
    write_crawl(folder, "wide", web, [sites["wide"].url()], continue_for="1h", round={"per_host": 2 * SMALL_ROUND})
    backfill = {"missing": "archive", "archive": sites["archive"].url("/web/")}
    write_crawl(folder / "past", "archive", web, PAST, store="../../stores/archive", backfill=backfill)
    (folder / "dags").mkdir()
    (folder / "dags" / "past.py").write_text(ONLY_BACKFILLED)
    with running_airflow(folder) as airflow:
        yield World(airflow, folder, sites)


def test_small_rounds_give_way_to_a_waiting_run_and_each_commit_is_announced_once(world):
    airflow, site, dag = world.airflow, world.sites["deep"], "crawl_deep"
    for depth in range(12):
        site.page(f"/{depth}", [f"/{depth + 1}"] * (depth < 11))
    go_on = hold_back(site, "/3", response(html(prose(3), ["/4"])))

    first = airflow.trigger(dag)
    wait(lambda: "/3" in site.asked, "the fourth round")
    second = airflow.trigger(dag)
    wait(lambda: airflow.states(dag, second)["generate"] == "up_for_reschedule", "the second run to wait")
    go_on.set()
    assert airflow.finish(dag, first)["next_round"] == "success"
    assert f"The DAG run {dag}/{second} is waiting" in airflow.log(dag, first, "more_rounds")
    assert airflow.finish(dag, second)["next_round"] == "skipped"
    assert airflow.finish(dag, f"{first}__round_2")["generate"] == "skipped"

    commits = world.commits("deep")
    assert [first in commit.figures["run"] for commit in commits] == [True] * 4 + [False] * 8
    assert site.asked == [f"/{depth}" for depth in range(12)]
    assert [event["commit"] for event in airflow.events(dag)] == [commit.number for commit in commits]


def test_a_large_round_gets_a_run_of_its_own(world):
    airflow, site, dag = world.airflow, world.sites["wide"], "crawl_wide"
    site.serve("/robots.txt", "User-agent: *\nDisallow: /leaf", headers={"Content-Type": "text/plain"})
    site.page("/", [f"/list/{part}" for part in range(11)])
    for part in range(11):
        site.page(f"/list/{part}", [f"/leaf/{part}/{number}" for number in range(SMALL_ROUND // 10)])

    first = airflow.trigger(dag)
    airflow.finish(dag, first)
    assert airflow.finish(dag, f"{first}__round_2")["next_round"] == "skipped"
    assert [(c.figures["run"].removeprefix(f"{dag}/{first}"), c.figures["listed"]) for c in world.commits("wide")] == [
        ("", 1),
        ("+2", 11),
        ("__round_2", SMALL_ROUND * 11 // 10),
    ]


def test_an_archive_that_fails_makes_the_run_red_and_a_rerun_fetches_the_rest(world):
    airflow, archive, dag = world.airflow, world.sites["archive"], "past"

    def answer(request):
        if len(archive.log) == 4:
            return response(status=503)
        if len(archive.log) == 11:
            return response(status=503, headers={"Retry-After": "3600"})
        return response(html(prose(request.path)), headers=CAPTURED)

    def backfill(expect):
        span = dict.fromkeys(("from_date", "to_date"), "2020-02-29T00:00:00Z")
        wait(
            lambda: all(b["completed_at"] for b in airflow.api("GET", "backfills", dag_id=dag)["backfills"]), "its end"
        )
        airflow.api("POST", "backfills", {"dag_id": dag, **span, "reprocess_behavior": "completed"})
        (run,) = (run["dag_run_id"] for run in airflow.runs(dag) if run["run_type"] == "backfill")
        airflow.finish(dag, run, expect)
        return run

    archive.fallback = answer
    airflow.unpause(dag)
    run = backfill("failed")
    assert "The archive failed to give 21 of the pages (archive: HTTP 503)" in airflow.log(
        dag, run, "crawl_archive.check_run"
    )
    assert world.store("archive").latest().documents == 9
    backfill("success")
    assert (world.store("archive").latest().documents, len(archive.log)) == (30, 32)


def test_a_run_that_is_marked_as_a_success_stays_one(world):
    airflow, site, dag = world.airflow, world.sites["stopped"], "crawl_stopped"
    go_on = hold_back(site, "/", response(html(prose(1))))
    run = airflow.trigger(dag)
    wait(lambda: site.asked and airflow.states(dag, run)["dns_prefetch"] == "success", "the request")
    airflow.api("PATCH", f"dags/{dag}/dagRuns/{quote(run)}", {"state": "success"})
    assert airflow.finish(dag, run)["merge"] == "skipped"
    go_on.set()
