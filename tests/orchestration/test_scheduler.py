"""A crawl under Airflow's real scheduler and API server. More cases are in test_red_and_green.py."""

import base64
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime
from urllib.parse import quote

import psutil
import pytest

from tests.support.airflow import (
    World,
    processes_of,
    running_airflow,
    wait,
    write_crawl,
)
from tests.support.web import html, prose, response

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def world(web, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scheduler")
    site = web.site("demo.scheduler.test")
    login = {site.host: {"login": {"connection": "members"}}}
    write_crawl(folder, "demo", web, [site.url()], continue_for="1h", sites=login)
    write_crawl(folder, "misused", web, [site.url()])
    write_crawl(folder, "paused", web, [site.url()], schedule="@daily")
    write_crawl(folder, "broken", web, [site.url()], stratgy="bfs")
    with running_airflow(folder, triggerer=True) as airflow:
        yield World(airflow, folder, {"demo": site})


def test_requests_that_write_wait_for_each_other_and_for_other_writers(world):
    airflow, done = world.airflow, threading.Event()
    wait(lambda: "crawl_paused" in str(airflow.api("GET", "dags")), "the DAG")

    def write_as_the_scheduler_does():
        with closing(sqlite3.connect(airflow.home / "airflow.db", timeout=600, isolation_level=None)) as database:
            while not done.wait(0.01):
                database.execute("UPDATE slot_pool SET description = random()")

    with ThreadPoolExecutor(5) as threads:
        writer = threads.submit(write_as_the_scheduler_does)
        try:
            added = [threads.submit(airflow.api, "POST", "variables", {"key": f"v{n}", "value": ""}) for n in range(40)]
            span = {"from_date": "2026-01-01T00:00:00Z", "to_date": "2026-01-20T00:00:00Z"}
            backfill = airflow.api("POST", "backfills", {"dag_id": "crawl_paused", **span})
            assert len({request.result()["key"] for request in added}) == 40
        finally:
            done.set()
        writer.result()
    assert len(airflow.runs("crawl_paused")) == 20
    airflow.api("PUT", f"backfills/{backfill['id']}/cancel")
    wait(lambda: airflow.api("GET", "eventLogs", event="post_variable")["total_entries"] == 40, "the audit log")


def test_waiting_writers_leave_connections_for_other_requests(world):
    airflow = world.airflow
    with closing(sqlite3.connect(airflow.home / "airflow.db", timeout=600, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        # A refused request writes only its audit log, which waits in the background. Airflow's usual pool holds 15.
        statuses = [airflow.session.post(f"{airflow.url}/api/v2/pools", json={}).status_code for _ in range(20)]
    assert statuses == [422] * 20
    wait(lambda: airflow.api("GET", "eventLogs", event="post_pool")["total_entries"] == 20, "the audit log")


def test_a_run_continues_to_the_bottom_of_a_site_and_tells_the_consumer(world):
    airflow, site, dag = world.airflow, world.sites["demo"], "crawl_demo"
    password = "sesame-7f3a"
    airflow.api(
        "POST", "connections", {"connection_id": "members", "conn_type": "http", "login": "me", "password": password}
    )
    expected = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
    site.page("/", ["/members"])
    site.page("/extra")
    site.page("/deep")
    site.routes["/members"] = lambda request: (
        response(html(prose("members"), ["/deep"]))
        if request.headers.get("authorization") == expected
        else response("Who are you?", 401, {"WWW-Authenticate": 'Basic realm="club"'})
    )
    airflow.unpause("example_read_changes")

    first = airflow.trigger(dag, "2026-01-05T00:00:00Z", extra_seeds=[site.url("/extra")], round_size=2)
    assert airflow.finish(dag, first)["next_round"] == "skipped"
    assert "Round 2: 1 page." in airflow.log(dag, first, "more_rounds")
    date = datetime.fromisoformat("2026-01-05T00:00:00Z").timestamp()
    assert [(c.figures["logical_date"], c.documents) for c in world.commits("demo")] == [
        (date, 2),
        (date, 3),
        (date, 4),
    ]

    def consumed():
        runs = [run["dag_run_id"] for run in airflow.runs("example_read_changes") if run["state"] == "success"]
        paths = [f"dags/example_read_changes/dagRuns/{quote(run)}/taskInstances/list_changes" for run in runs]
        lines = [line for path in paths for line in airflow.api("GET", f"{path}/xcomEntries/return_value")["value"]]
        return len(lines) >= 4 and sorted(lines)

    assert wait(consumed, "the consumer") == [f"added {site.url(p)}" for p in ("/", "/deep", "/extra", "/members")]
    files = [file for top in (airflow.home / "logs", world.folder / "stores") for file in top.rglob("*")]
    assert [file for file in files if file.is_file() and password.encode() in file.read_bytes()] == []

    requests = len(site.log)
    airflow.clear(dag, first, "fetch", include_downstream=True)
    assert airflow.finish(dag, first)["merge"] == "skipped"
    idle = airflow.finish(dag, airflow.trigger(dag))
    assert {task for task, state in idle.items() if state != "skipped"} == {"release", "check_run"}
    assert len(site.log) == requests
    assert [(event["commit"], event["changes"]) for event in airflow.events(dag)] == [
        (1, {"added": 2}),
        (2, {"added": 1}),
        (3, {"added": 1}),
    ]


def test_wrong_input_fails_at_once_and_says_why(world):
    airflow = world.airflow
    broken, wrong = airflow.trigger("crawl_broken"), airflow.trigger("crawl_misused", extra_seeds=["ftp://x.test/"])
    airflow.finish("crawl_broken", broken, "failed")
    assert "strategy" in airflow.log("crawl_broken", broken, "read_crawl_file")
    airflow.finish("crawl_misused", wrong, "failed")
    assert airflow.reason("crawl_misused", wrong, "generate") == "extra_seeds: not an http(s) URL: 'ftp://x.test/'"
    assert airflow.log("crawl_misused", wrong, "generate").count("Task failed") == 1
    assert "broken.yaml" not in airflow.log("crawl_misused", wrong, "generate")
    assert airflow.api("GET", "importErrors")["import_errors"] == []


def test_the_settings_file_is_applied_and_only_loopback_is_served(world):
    airflow = world.airflow
    assert airflow.api("GET", "connections/crawlround_spark")["host"] == "local[*]"
    assert airflow.api("GET", "pools/default_pool")["slots"] == 4
    assert airflow.api("GET", "variables/changes_to_list")["value"] == "20"
    addresses = set()
    for process in processes_of(airflow.home):
        with suppress(psutil.NoSuchProcess):
            addresses |= {found.laddr.ip for found in process.net_connections() if found.status == "LISTEN"}
    assert addresses == {"127.0.0.1"}
