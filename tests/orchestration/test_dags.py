"""What Airflow makes of the DAG files, and how tasks fail before any job starts. Airflow stays out of this process."""

import json
import shutil
import sys

import pytest

from crawlround.store import lock
from crawlround.store.commits import Store
from scripts.local_airflow import ROOT, LocalAirflow
from tests.support.airflow import write_crawl

DESCRIBE = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

bag = DagBag(sys.argv[1])
dags = {
    dag.dag_id: {
        "schedule": str(dag.schedule), "paused": dag.is_paused_upon_creation, "catchup": dag.catchup,
        "tags": sorted(dag.tags), "description": dag.description, "params": sorted(dag.params),
        "tasks": {task.task_id: sorted(task.downstream_task_ids) for task in dag.tasks},
    }
    for dag in bag.dags.values()
}
print(json.dumps({"dags": dags, "errors": bag.import_errors, "modules": sorted(sys.modules)}))
"""
RUN_EACH = """
import sys
from airflow.dag_processing.dagbag import DagBag

for dag_id, dag in DagBag(sys.argv[1]).dags.items():
    if dag_id.startswith("crawl_"):
        print("outcome:", dag_id, dag.test().state)
"""


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name in ("dags", "include"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.yaml"))
    crawls = folder / "include" / "crawls"
    for name in ("demo.yaml", "demo_news.yaml"):
        shutil.copy(ROOT / "include" / "crawls" / name, crawls)
    (crawls / "plain.yaml").write_text("seeds: [https://a.test/]\nstore: hdfs://namenode.test/crawl")
    (crawls / "ceaseless.yaml").write_text("seeds: [https://a.test/]\nschedule: '@continuous'")
    (crawls / "typo.yaml").write_text("seeds: [https://a.test/]\nstratgy: bfs")
    output = LocalAirflow(folder / "airflow").run([sys.executable, "-c", DESCRIBE, str(folder / "dags")])
    return json.loads(output.splitlines()[-1]) | {"folder": folder}


def test_the_shape_of_a_round(parsed):
    dag = parsed["dags"]["crawl_plain"]
    assert dag["tasks"] == {
        "generate": ["dns_prefetch", "fetch"],
        "dns_prefetch": ["merge", "release"],
        "fetch": ["parse"],
        "parse": ["dedup"],
        "dedup": ["pagerank"],
        "pagerank": ["merge", "release"],
        "merge": ["release"],
        "release": [],
    }
    assert (dag["paused"], dag["catchup"], dag["params"]) == (True, False, ["extra_seeds", "round_size"])


def test_every_file_has_a_dag_and_a_broken_one_shows_its_error(parsed):
    assert parsed["errors"] == {}
    assert {dag_id: dag["schedule"] for dag_id, dag in parsed["dags"].items() if "crawlround" in dag["tags"]} == {
        "crawl_ceaseless": "@continuous",
        "crawl_demo": "@daily",
        "crawl_demo_news": "@hourly",
        "crawl_plain": "@daily",
        "crawl_typo": "@daily",
    }
    assert [dag_id for dag_id, dag in parsed["dags"].items() if "broken" in dag["tags"]] == ["crawl_typo"]
    assert "strategy" in parsed["dags"]["crawl_typo"]["description"]


def test_parsing_is_light_and_opens_no_store(parsed):
    assert not {"pyspark", "py4j", "duckdb", "pyarrow", "scipy", "pycurl"} & set(parsed["modules"])
    assert not (parsed["folder"] / ".local").exists()


def test_missing_java_or_connection_fails_the_run_at_once_and_frees_the_store(web, tmp_path):
    seeds = [web.site().url()]
    write_crawl(tmp_path, "java", web, seeds, engine="spark")
    write_crawl(tmp_path, "connection", web, seeds, engine="spark", spark={"connection": "cluster"})
    airflow = LocalAirflow(tmp_path / "airflow", tmp_path / "crawls")
    airflow.env["JAVA_HOME"] = str(tmp_path)
    airflow.call("db", "migrate")

    output = airflow.run([sys.executable, "-c", RUN_EACH, str(ROOT / "dags")])

    assert "Install Java 17" in output
    assert "spark.connection: Airflow has no connection 'cluster'" in output
    assert output.count("starting task_id=generate") == 2
    for name in ("java", "connection"):
        assert f"outcome: crawl_{name} failed" in output
        assert lock.holder(Store(str(tmp_path / "stores" / name))) is None
