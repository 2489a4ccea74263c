"""Crawls under Airflow's real scheduler and API server. One Airflow serves all of them, each with a DAG of its own."""

import base64
import re
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import psutil
import pytest

from crawlround.store import lock
from tests.support.airflow import (
    TASKS,
    Airflow,
    World,
    hold_back,
    is_alive,
    processes_of,
    running_airflow,
    wait,
    write_crawl,
)
from tests.support.documents import pdf
from tests.support.web import html, prose, response

STAGES = ["generate", "dns_prefetch", "fetch", "parse", "dedup", "pagerank", "merge"]
PATIENT = {"timeout": "20m"}
OWN_DAG = """
from pathlib import Path
from airflow.sdk import DAG, task
from crawlround.orchestration import crawl_round

with DAG("own"):
    before, after = (task(lambda: None, task_id=name)() for name in ("before", "after"))
    before >> crawl_round(Path(__file__).parent.parent / "grouped" / "crawls" / "grouped.yaml") >> after
"""


@pytest.fixture(scope="module")
def world(web, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scheduler")
    sites = {name: web.site(f"{name}.scheduler.test") for name in ("daily", "demo", "killed", "failing", "grouped")}
    seeds = {name: [site.url()] for name, site in sites.items()}
    daily = f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"  # so that no second run comes due during the tests
    write_crawl(folder, "daily", web, seeds["daily"], schedule=daily, fetch=PATIENT)
    login = {sites["demo"].host: {"login": {"connection": "members"}}}
    write_crawl(folder, "demo", web, seeds["demo"], continue_for="1h", sites=login)
    write_crawl(folder, "killed", web, seeds["killed"], fetch=PATIENT)
    write_crawl(folder, "failing", web, seeds["failing"], continue_for="1h", thresholds={"max_failed_share": 0.5})
    write_crawl(folder, "paused", web, seeds["daily"], schedule="@daily")
    write_crawl(folder, "broken", web, seeds["daily"], stratgy="bfs")
    write_crawl(folder / "grouped", "grouped", web, seeds["grouped"], store="../../stores/grouped")
    (folder / "dags").mkdir()
    (folder / "dags" / "own.py").write_text(OWN_DAG)
    with running_airflow(folder, triggerer=True) as airflow:
        yield World(airflow, folder, sites)


def test_a_scheduled_round_then_a_backfill_that_overlaps_a_manual_run(world):
    airflow, site, dag = world.airflow, world.sites["daily"], "crawl_daily"
    site.page("/", ["/1"])
    go_on = hold_back(site, "/1", response(html(prose(1), ["/2"])))
    site.page("/2", ["/3"])

    airflow.unpause(dag)
    (scheduled,) = wait(lambda: airflow.runs(dag), "a scheduled run")
    assert scheduled["run_type"] == "scheduled"
    assert airflow.finish(dag, scheduled["dag_run_id"]) == dict.fromkeys(TASKS, "success")
    assert "no job is started" in airflow.log(dag, scheduled["dag_run_id"], "render")
    for stage in STAGES:
        log = airflow.log(dag, scheduled["dag_run_id"], stage)
        assert f"{stage}: starts from commit 0" in log and f"{stage}: done in" in log
        assert "broken.yaml" not in log

    manual = airflow.trigger(dag)
    wait(lambda: "/1" in site.asked, "the manual run's request")
    today = datetime.fromisoformat(scheduled["logical_date"])
    dates = [today - timedelta(days=1), today]
    span = {"from_date": dates[0].isoformat(), "to_date": today.isoformat()}
    typed = {"dag_run_conf": {"extra_seeds": [site.url("/2")]}}
    airflow.api("POST", "backfills", {"dag_id": dag, **span, **typed, "reprocess_behavior": "completed"})
    backfills = [run["dag_run_id"] for run in airflow.runs(dag) if run["run_type"] == "backfill"]
    assert len(backfills) == 2
    for run in backfills:
        wait(lambda run=run: airflow.states(dag, run)["generate"] == "up_for_reschedule", "a run that waits")
    assert lock.holder(world.store("daily")).owner.id == f"{dag}/{manual}"
    go_on.set()
    for run in (manual, *backfills):
        airflow.finish(dag, run)

    stamps = [date.timestamp() for date in dates]
    assert [(commit.kind, commit.figures["logical_date"]) for commit in world.commits("daily")] == [
        ("round", stamps[1]),
        ("round", None),
        ("round", stamps[0]),
        ("replay", stamps[1]),
    ]
    assert world.commits("daily")[-1].figures["replayed"] == [1, 2]  # the manual round is of that day too
    assert site.asked == ["/", "/1", "/2"]
    unused = ["extra_seeds was not used" in airflow.log(dag, run, "generate") for run in backfills]
    assert unused == [run == scheduled["dag_run_id"] for run in backfills]
    assert world.store("daily").latest().urls == {"fetched": 3, "queued": 1}
    assert min(map(int, re.findall(r"Looking again in (\d+)", airflow.log(dag, backfills[0], "generate")))) >= 30
    assert airflow.api("GET", "eventLogs", event="state mismatch")["event_logs"] == []
    assert lock.holder(world.store("daily")) is None
    assert world.store("daily").files.names("waiting") == []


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


def test_marking_a_run_failed_ends_spark_and_tika_and_the_next_run_finishes_the_round(world):
    airflow, site, dag = world.airflow, world.sites["killed"], "crawl_killed"
    go_on = hold_back(site, "/", response(pdf(prose("report")), headers={"Content-Type": "application/pdf"}))
    file = world.folder / "crawls" / "killed.yaml"
    embedded = file.read_text()
    run = airflow.trigger(dag)
    wait(lambda: site.asked and airflow.states(dag, run)["dns_prefetch"] == "success", "the request")
    file.write_text(embedded.replace("engine: embedded", "engine: spark"))  # each task reads the file anew
    go_on.set()

    job = wait(lambda: spark_job_with_frozen_tika(airflow), "Tika")
    airflow.api("PATCH", f"dags/{dag}/dagRuns/{quote(run)}", {"state": "failed"})
    wait(lambda: not any(map(is_alive, job)), "the end of the job's processes")
    assert airflow.finish(dag, run, "failed")["release"] == "success"
    store = world.store("killed")
    assert (store.numbers(), lock.holder(store)) == ([], None)
    assert "marked as failed" in airflow.log(dag, run, "check_run")
    assert "parse: starts from commit 0" in airflow.log(dag, run, "parse")

    file.write_text(embedded)
    airflow.clear(dag, run, "fetch", include_downstream=False)
    assert airflow.finish(dag, run, "failed")["fetch"] == "success"
    assert lock.holder(store) is None

    dead = lock.acquire(store, lock.Owner(f"{dag}/{run}", "dag", {"dag_id": dag, "run_id": run}))
    airflow.finish(dag, airflow.trigger(dag))
    assert not lock.is_current(store, dead.epoch)
    assert (store.latest().rounds, store.latest().documents, site.asked) == (1, 1, ["/"])

    airflow.clear(dag, run, "parse", include_downstream=True)
    assert airflow.finish(dag, run)["merge"] == "skipped"
    assert [event["commit"] for event in airflow.events(dag)] == [1]


def spark_job_with_frozen_tika(airflow: Airflow) -> list[psutil.Process] | None:
    """Stops the job's Tika in its tracks, so that `parse` cannot end by itself."""
    for process in processes_of(airflow.home):
        with suppress(psutil.Error):
            if "org.apache.spark.deploy.SparkSubmit" in process.cmdline() and process.name() == "java":
                # Spark's launcher may leave a zombie, and to ask for its command line is an error.
                family = [process, *filter(is_alive, process.children(recursive=True))]
                for member in family:
                    if any("TikaServer" in word for word in member.cmdline()):
                        member.send_signal(signal.SIGSTOP)
                        return family
    return None


def test_a_bad_round_fails_its_run_and_a_group_works_in_another_dag(world):
    airflow = world.airflow
    world.sites["failing"].serve("/", "Out of order", 503, {"Retry-After": "3600"})
    world.sites["grouped"].page("/")
    failing, own = airflow.trigger("crawl_failing"), airflow.trigger("own")

    states = airflow.finish("crawl_failing", failing, "failed")
    assert [states[task] for task in ("merge", "check_thresholds", "next_round")] == [
        "success",
        "failed",
        "skipped",
    ]
    assert airflow.reason("crawl_failing", failing, "check_thresholds").startswith("1 of 1 fetches failed")
    in_back_off = airflow.trigger("crawl_failing")
    assert airflow.finish("crawl_failing", in_back_off, "failed")["generate"] == "skipped"
    assert "failing.scheduler.test: HTTP 503" in airflow.log("crawl_failing", in_back_off, "check_thresholds")

    tasks = ["before", *(f"crawl_grouped.{task}" for task in TASKS), "after"]
    assert airflow.finish("own", own) == dict.fromkeys(tasks, "success")
    assert world.store("grouped").latest().documents == 1


def test_wrong_input_fails_at_once_and_says_why(world):
    airflow = world.airflow
    broken, wrong = airflow.trigger("crawl_broken"), airflow.trigger("crawl_failing", extra_seeds=["ftp://x.test/"])
    airflow.finish("crawl_broken", broken, "failed")
    assert "strategy" in airflow.log("crawl_broken", broken, "read_crawl_file")
    airflow.finish("crawl_failing", wrong, "failed")
    assert airflow.reason("crawl_failing", wrong, "generate") == "extra_seeds: not an http(s) URL: 'ftp://x.test/'"
    assert airflow.log("crawl_failing", wrong, "generate").count("Task failed") == 1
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
