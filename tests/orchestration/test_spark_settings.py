import shlex
import subprocess

import pytest

from crawlround.config.model import Settings
from crawlround.engines import spark_settings
from crawlround.engines.spark_settings import spark_conf
from crawlround.java import find_java

JAVA_OPTIONS = "spark.driver.defaultJavaOptions"


def conf(stage, master, urls=None, **spark):
    return spark_conf(Settings(seeds=["https://a.test/"], spark=spark), stage, master, urls)


@pytest.mark.parametrize(
    ("master", "address"),
    [("local", "127.0.0.1"), ("local[*]", "127.0.0.1"), ("yarn", None), ("local-cluster[2,1,1024]", None)],
)
def test_only_a_local_driver_keeps_to_loopback(master, address):
    assert conf("parse", master).get("spark.driver.bindAddress") == address


def test_a_stage_overrides_the_crawl_which_overrides_the_defaults():
    spark = {"conf": {"spark.ui.enabled": True, "a": 1}, "stages": {"parse": {"a": 2}}}
    assert [conf(stage, "yarn", **spark)["a"] for stage in ("parse", "merge", None)] == ["2", "1", "1"]
    assert conf(None, "yarn", **spark)["spark.ui.enabled"] == "true"


def test_speculation_cannot_be_turned_on():
    assert conf("fetch", "yarn", stages={"fetch": {"spark.speculation": True}})["spark.speculation"] == "false"


def test_dns_prefetch_leaves_the_cluster_to_fetch():
    caps = [conf(stage, "spark://m:7077", conf={"spark.cores.max": 64}) for stage in ("dns_prefetch", "fetch")]
    assert [each["spark.cores.max"] for each in caps] == ["1", "64"]


@pytest.mark.parametrize(
    ("stage", "urls", "is_quick"),
    [("merge", 0, True), ("merge", 10**6, False), ("fetch", 10**6, True), (None, None, False)],
)
def test_only_light_jobs_do_without_the_optimising_compiler(stage, urls, is_quick):
    assert ("TieredStopAtLevel" in conf(stage, "local[2]", urls)[JAVA_OPTIONS]) == is_quick


def test_java_quietly_ignores_a_class_archive_that_does_not_fit(tmp_path, monkeypatch):
    archive = tmp_path / "with space.jsa"
    archive.write_bytes(b"from another Java" * 1000)
    monkeypatch.setattr(spark_settings, "CLASS_ARCHIVE", archive)
    options = shlex.split(conf("merge", "local[2]")[JAVA_OPTIONS])
    assert f"-XX:SharedArchiveFile={archive}" in options
    assert subprocess.run([find_java(), *options, "-version"], capture_output=True, check=True).stdout == b""
