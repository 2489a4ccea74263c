"""A real Airflow for tests, started as `make airflow` starts it and driven through its REST API."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
import requests
import yaml

from crawlround.pipeline import STAGES
from crawlround.store.commits import Commit, Store
from scripts.local_airflow import ROOT, LocalAirflow
from tests.support.ports import reserve_port
from tests.support.web import Site, Stream, Web

PATIENCE = 600
FINISHED = ("success", "failed")
TASKS = [*STAGES, "release", "check_run"]
CONFIG = """
[scheduler]
scheduler_idle_sleep_time = 0.3
[dag_processor]
min_file_process_interval = 600
parsing_processes = 1
dag_file_processor_timeout = 300
[core]
dagbag_import_timeout = 300
[workers]
min_heartbeat_interval = 2
[api_auth]
jwt_secret = {secret}
"""


def wait(condition: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.5)
    return value


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def write_crawl(folder: Path, name: str, web: Web, seeds: list[str], **settings: Any) -> Path:
    """Writes FOLDER/crawls/NAME.yaml, with its store in FOLDER/stores/NAME. Unscheduled and embedded unless told."""
    usual = {"engine": "embedded", "schedule": None, "politeness": {"delay": 0}, "network": web.network}
    file = folder / "crawls" / f"{name}.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump({"seeds": seeds, "store": f"../stores/{name}", **usual, **settings}))
    return file


def hold_back(site: Site, path: str, whole: bytes) -> threading.Event:
    """The response does not come until the event is set."""
    go_on = threading.Event()

    def pieces():
        while not go_on.is_set():
            yield b""
        yield whole

    site.routes[path] = lambda request: Stream(pieces(), pause=0.1)
    return go_on


def processes_of(home: Path) -> list[psutil.Process]:
    """Whatever descends from the Airflow in this folder, orphans included: they all work in it or below it."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(home):
                found.append(process)
    return found


class Airflow:
    def __init__(self, home: Path, url: str, user: str, password: str) -> None:
        self.home, self.url, self.user, self.password = home, url, user, password
        self.session = requests.Session()
        self.session.trust_env = False
        login = self.session.post(f"{self.url}/auth/token", json={"username": self.user, "password": self.password})
        self.session.headers["Authorization"] = f"Bearer {login.json()['access_token']}"

    def api(self, method: str, path: str, body: object = None, **query: object) -> Any:
        answer = self.session.request(method, f"{self.url}/api/v2/{path}", json=body, params=query, timeout=PATIENCE)
        assert answer.ok, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def unpause(self, dag_id: str) -> None:
        wait(lambda: dag_id in {dag["dag_id"] for dag in self.api("GET", "dags")["dags"]}, f"the DAG {dag_id}")
        self.api("PATCH", f"dags/{dag_id}", {"is_paused": False})

    def trigger(self, dag_id: str, logical_date: str | None = None, **conf: object) -> str:
        self.unpause(dag_id)
        return self.api("POST", f"dags/{dag_id}/dagRuns", {"logical_date": logical_date, "conf": conf})["dag_run_id"]

    def clear(self, dag_id: str, run_id: str, task_id: str, **options: object) -> None:
        which = {"dag_run_id": run_id, "task_ids": [task_id], "only_failed": False, "dry_run": False}
        self.api("POST", f"dags/{dag_id}/clearTaskInstances", which | options)

    def runs(self, dag_id: str) -> list[dict[str, Any]]:
        return self.api("GET", f"dags/{dag_id}/dagRuns", order_by="id")["dag_runs"]

    def events(self, dag_id: str) -> list[dict[str, Any]]:
        """The `extra` of each asset event that the DAG has sent."""
        found = self.api("GET", "assets/events", source_dag_id=dag_id, order_by="timestamp")["asset_events"]
        return [event["extra"] for event in found]

    def finish(self, dag_id: str, run_id: str, expect: str = "success") -> dict[str, str | None]:
        """Waits for the end of a run, and returns the states of its tasks."""
        path = f"dags/{dag_id}/dagRuns/{quote(run_id)}"
        wait(lambda: self.api("GET", path)["state"] in FINISHED, f"the end of {dag_id} {run_id}")
        states = self.states(dag_id, run_id)
        failed = [self.log(dag_id, run_id, task)[-3000:] for task, state in states.items() if state == "failed"]
        assert self.api("GET", path)["state"] == expect, f"{states}\n{''.join(failed)}"
        return states

    def states(self, dag_id: str, run_id: str) -> dict[str, str | None]:
        tasks = self.api("GET", f"dags/{dag_id}/dagRuns/{quote(run_id)}/taskInstances")["task_instances"]
        return {task["task_id"]: task["state"] for task in tasks}

    def _records(self, dag_id: str, run_id: str, task_id: str) -> list[dict[str, Any]]:
        files = sorted(self.home.glob(f"**/logs/dag_id={dag_id}/run_id={run_id}/task_id={task_id}/*.log"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def reason(self, dag_id: str, run_id: str, task_id: str) -> str:
        """The task's first error, which is what the DAG's page shows of it."""
        return next(record["event"] for record in self._records(dag_id, run_id, task_id) if record["level"] == "error")

    def log(self, dag_id: str, run_id: str, task_id: str) -> str:
        """The messages and errors of all the task's attempts."""
        records = self._records(dag_id, run_id, task_id)
        errors = [[error["exc_value"] for error in record.get("error_detail", ())] for record in records]
        return "".join(f"{' '.join([record['event'], *more])}\n" for record, more in zip(records, errors, strict=True))


@dataclass
class World:
    """An Airflow, the folder that `write_crawl` was given, and a site for each crawl."""

    airflow: Airflow
    folder: Path
    sites: dict[str, Site]

    def store(self, name: str) -> Store:
        return Store(str(self.folder / "stores" / name))

    def commits(self, name: str) -> list[Commit]:
        """But for compactions."""
        store = self.store(name)
        commits = [store.record(number) for number in range(1, store.latest().number + 1)]
        return [commit for commit in commits if commit.kind != "compaction"]


@contextmanager
def running_airflow(folder: Path, triggerer: bool = False) -> Iterator[Airflow]:
    """Serves the DAG files in FOLDER/dags, the project's others, and the crawls that `write_crawl` has put there."""
    dags, crawls, home = folder / "dags", folder / "crawls", folder / "airflow"
    shutil.copytree(ROOT / "dags", dags, dirs_exist_ok=True, ignore=lambda *_: [own.name for own in dags.glob("*")])
    local = LocalAirflow(home, crawls, dags, reserve_port())
    (home / "airflow.cfg").write_text(CONFIG.format(secret=secrets.token_hex(32)))
    options = ["--home", home, "--dags", dags, "--port", str(local.port), "--demo-ports", "0", "0"]
    if not triggerer:  # no task of a crawl needs it
        options += ["--services", "api-server", "scheduler", "dag-processor"]
    with subprocess.Popen(
        [sys.executable, "-m", "scripts.serve", *options],
        cwd=ROOT,
        env=os.environ | {"CRAWLROUND_CRAWLS": str(crawls)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            welcome = ""
            while "Ctrl-C" not in welcome:
                line = server.stdout.readline()
                assert line, f"Airflow did not start:\n{welcome}"
                welcome += line
            yield Airflow(
                home, *(re.search(rf"{label} +(\S+)", welcome)[1] for label in ("ready at", "user", "password"))
            )
        finally:
            server.terminate()
            server.communicate()
    assert [process.cmdline() for process in processes_of(home)] == []
