"""Spark on a bucket, with none of Hadoop's connectors."""

from crawlround.reports.verify import verify
from tests.support.crawls import Crawl
from tests.support.mishaps import call, finish, start
from tests.support.standalone import QUICK_JVM, Standalone


def test_on_one_machine(s3, keys, web, site, in_a_folder, tmp_path):
    crawl = Crawl(tmp_path, web, [site.url()], store=f"{s3.new_store()}/it's [a] store", engine="spark")
    status, said = finish(start("run", crawl.file, "--rounds", 2), timeout=900)
    assert status == 0, said
    assert (crawl.outcome(), list(verify(crawl.store))) == (in_a_folder[2], [])


def test_on_a_cluster_whose_nodes_have_no_keys(s3, web, site, in_a_folder, tmp_path, monkeypatch):
    events, environment = tmp_path / "events", tmp_path / "environment.tar.gz"
    events.mkdir()
    assert call("pack", "--out", environment)[0] == 0
    monkeypatch.setenv("AIRFLOW_CONN_BUCKET", s3.connection)
    crawl = Crawl(tmp_path, web, [site.url()], store=s3.new_store(), store_connection="bucket").run(1)
    with Standalone(workers=1, cores=2, folder=tmp_path / "cluster") as cluster:
        conf = cluster.conf | {"spark.master": cluster.master, "spark.cores.max": 2}
        conf |= {f"spark.{role}.extraJavaOptions": QUICK_JVM for role in ("driver", "executor")}
        conf |= {
            "spark.eventLog.enabled": True,
            "spark.eventLog.dir": events.as_uri(),
            "spark.eventLog.compress": False,
        }
        crawl.configure(spark={"conf": conf, "environment": str(environment)})
        status, said = finish(start("run", crawl.file, "--rounds", 1), timeout=900)
        assert status == 0, said
        assert len(cluster.state()["completedapps"] + cluster.state()["activeapps"]) == 1
    assert (crawl.outcome(), list(verify(crawl.store))) == (in_a_folder[2], [])
    logs = [*events.rglob("events_*"), *cluster.folder.glob("*.log"), *cluster.folder.glob("*/app-*/*/std*")]
    written = "".join(log.read_text() for log in logs)
    assert "spark.eventLog.enabled" in written and s3.secret not in written + said
