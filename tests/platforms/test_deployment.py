"""A crawl on two Celery workers that share no folder, with its DAG in git and its store in a bucket."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

from crawlround.store.commits import Store
from scripts.local_airflow import ROOT
from tests.support.airflow import Airflow, wait, write_crawl
from tests.support.celery_airflow import WORKERS, CeleryAirflow
from tests.support.postgres import postgres
from tests.support.releases import PROVIDERS, airflow_python
from tests.support.seaweed import Seaweed
from tests.support.web import Site


@dataclass
class Deployment:
    cluster: CeleryAirflow
    airflow: Airflow
    repository: Path
    site: Site
    store: Store
    secret: str


def git_commit(repository: Path) -> str:
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
        return subprocess.check_output(["git", "-C", repository, *identity, *arguments], text=True).strip()

    git("init", "--quiet", "--initial-branch", "main")
    git("add", "--all")
    git("commit", "--quiet", "--message", "Change the crawls")
    return git("rev-parse", "HEAD")


@pytest.fixture(scope="module")
def deployment(web, tmp_path_factory):
    folder, site = tmp_path_factory.mktemp("deployment"), web.site("deployed.test")
    repository = folder / "repository"
    python = airflow_python("3.3.2", *PROVIDERS)
    site.page("/", ["/a"])
    site.page("/a", ["/b"])
    site.page("/b")
    with postgres() as database, Seaweed() as s3:
        store, seeds = s3.new_store(), [site.url()]
        write_crawl(repository / "include", "docs", web, seeds, store=store, store_connection="bucket")
        write_crawl(repository / "include", "relative", web, seeds)
        write_crawl(repository / "include", "unshared", web, seeds, store="~/store")
        (repository / "dags").mkdir()
        shutil.copy(ROOT / "dags" / "crawls.py", repository / "dags")
        git_commit(repository)
        with CeleryAirflow(folder / "machines", python, database.new_database(), repository) as cluster:
            airflow, connection = cluster.client(), json.loads(s3.connection)
            connection |= {"connection_id": "bucket", "extra": json.dumps(connection["extra"])}
            airflow.api("POST", "connections", connection)
            yield Deployment(cluster, airflow, repository, site, Store(s3.files(store)), s3.secret)


@pytest.fixture(scope="module")
def runs(deployment):
    """One before a git commit that adds `continue_for`, and one after it."""
    airflow, file = deployment.airflow, deployment.repository / "include" / "crawls" / "docs.yaml"
    first = airflow.trigger("crawl_docs")
    airflow.finish("crawl_docs", first)
    file.write_text(file.read_text() + "continue_for: 1h\n")
    git_commit(deployment.repository)
    wait(lambda: "more_rounds" in str(airflow.api("GET", "dags/crawl_docs/tasks")), "the new commit's DAG")
    airflow.finish("crawl_docs", airflow.trigger("crawl_docs"))
    return airflow.runs("crawl_docs")


def test_rounds_go_on_in_one_store_across_a_git_commit(deployment, runs):
    assert len({run["bundle_version"] for run in runs}) == 2
    assert deployment.site.asked == ["/", "/a", "/b"]
    assert [event["documents"] for event in deployment.airflow.events("crawl_docs")] == [1, 2, 3]
    assert deployment.store.latest().rounds == 3
    logs = [list((deployment.cluster.folder / worker).glob("logs/dag_id=crawl_docs/**/*.log")) for worker in WORKERS]
    assert all(logs)
    assert not [file for files in logs for file in files if deployment.secret in file.read_text()]


def test_the_dashboard_needs_no_checkout_and_follows_the_rights_to_each_dag(deployment, runs):
    def ask(session, dag_id, route=""):
        return session.get(f"{deployment.cluster.url}/crawlround/dags/{dag_id}/{route}")

    reader, stranger = deployment.cluster.add_reader("reader", "crawl_docs").session, requests.Session()
    stranger.trust_env = False
    assert deployment.site.url("/b") in ask(reader, "crawl_docs").text
    assert "In the corpus" in ask(reader, "crawl_docs", f"why?url={deployment.site.url('/a')}").text
    assert (ask(reader, "crawl_unshared").status_code, ask(stranger, "crawl_docs").status_code) == (403, 401)
    listed = reader.get(f"{deployment.cluster.url}/crawlround/").text
    assert "crawl_docs" in listed and "unshared" not in listed
    refused = reader.get(f"{deployment.cluster.url}/crawlround/dags/crawl_unshared/", headers={"Accept": "text/html"})
    assert "You may not see this crawl" in refused.text
    assert list((deployment.cluster.folder / "api-server").rglob("docs.yaml")) == []


@pytest.mark.parametrize(
    ("dag_id", "task", "reason"),
    [
        ("crawl_relative", "read_crawl_file", "would start over with each git commit"),
        ("crawl_unshared", "fetch", "the workers do not share it"),
    ],
)
def test_a_store_that_would_not_last_or_is_not_shared_is_refused(deployment, dag_id, task, reason):
    airflow, requests_before = deployment.airflow, len(deployment.site.log)
    run = airflow.trigger(dag_id)
    airflow.finish(dag_id, run, "failed")
    log = airflow.log(dag_id, run, task)
    assert reason in log and log.count("Task failed") == 1
    assert len(deployment.site.log) == requests_before
