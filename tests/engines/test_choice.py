"""What is settled, or refused, before a cluster is asked for anything."""

import pytest

from crawlround.config.model import Settings
from crawlround.engines.choice import command_conf, open_engine
from crawlround.errors import UsageError
from crawlround.store.fs.choice import open_files

VARIABLE = "AIRFLOW_CONN_CRAWLROUND_SPARK"


def settings_with(**values):
    return Settings.model_validate({"seeds": ["http://unused.test/"], **values})


@pytest.mark.parametrize(
    ("connection", "master", "queue"),
    [
        ("", "local[*]", None),
        ("spark://master:7077", "spark://master:7077", None),
        ("spark://one:7077,two:7077/", "spark://one:7077,two:7077", None),
        ("spark://spark%3A%2F%2Fmaster:7077", "spark://master:7077", None),
        ("spark://yarn?queue=crawls", "yarn", "crawls"),
        ("spark://local%5B4%5D", "local[4]", None),
        ('{"conn_type": "spark", "host": "yarn", "extra": {"queue": "crawls"}}', "yarn", "crawls"),
        ('{"conn_type": "spark", "host": "yarn", "extra": "{\\"queue\\": \\"crawls\\"}"}', "yarn", "crawls"),
        ('{"conn_type": "spark", "host": "spark://master", "port": 7077}', "spark://master:7077", None),
        ("k8s://https://api.test:6443", "k8s://https://api.test:6443", None),
        ('{"conn_type": "spark", "host": "k8s://https://api.test", "port": 443}', "k8s://https://api.test:443", None),
        ('{"conn_type": "spark", "host": "master", "port": 7077}', "spark://master:7077", None),
    ],
)
def test_commands_read_the_spark_connection(monkeypatch, connection, master, queue):
    monkeypatch.setenv(VARIABLE, connection)
    conf = command_conf(settings_with())
    assert (conf["spark.master"], conf.get("spark.yarn.queue")) == (master, queue)
    assert command_conf(settings_with(spark={"conf": {"spark.master": "local[3]"}}))["spark.master"] == "local[3]"


@pytest.mark.parametrize("connection", ["{", "{}", '{"host": null}', '{"host": "yarn", "extra": "["}', "spark://"])
def test_a_connection_without_a_master_is_named(monkeypatch, connection):
    monkeypatch.setenv(VARIABLE, connection)
    with pytest.raises(UsageError, match=f"{VARIABLE} names no Spark master"):
        command_conf(settings_with())


def on_yarn(conf=(), **more):
    return {"engine": "spark", "spark": {"conf": {"spark.master": "yarn", **dict(conf)}, **more}}


MAPREDUCE = {"fetch": {"engine": "mapreduce"}}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (on_yarn(), "tasks on yarn would not see it.*spark.shared_store"),
        (on_yarn(shared_store=True), "Set HADOOP_CONF_DIR"),
        (on_yarn(shared_store=True, environment="lost.tar.gz"), "no file .*lost.tar.gz"),
        (on_yarn({"spark.submit.deployMode": "cluster"}, shared_store=True), "deployMode is cluster"),
        ({"engine": "spark", "spark": {"connection": "other"}}, "Set AIRFLOW_CONN_OTHER"),
        (MAPREDUCE, "tasks on YARN would not see it"),
        (MAPREDUCE | {"spark": {"shared_store": True}}, "`mapred` was not found"),
        (MAPREDUCE | {"sites": {"a.test": {"login": {"connection": "a"}}}}, r"secrets \(sites.a.test.login\)"),
        (MAPREDUCE | {"network": {"proxy": "http://me:word@proxy.test:8080"}}, r"secrets \(the password in"),
    ],
)
def test_refusals(tmp_path, monkeypatch, values, message):
    for name in ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "HADOOP_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=message):
        open_engine(settings_with(**values), open_files(str(tmp_path)))


@pytest.mark.parametrize(
    "uri", ["hdfs://namenode:8020", "hdfs://namenode:port/a", "hdfs://n/a/../b", "webhdfs://n/a:b"]
)
def test_a_uri_that_names_no_folder(uri):
    with pytest.raises(UsageError, match="Write hdfs://HOST:PORT/FOLDER"):
        open_files(uri)
