"""What Spark on YARN needs from Hadoop itself. Both go through the classes in Spark's own JVM."""

import os
import tempfile
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.find_spark_home import _find_spark_home
from xxhash import xxh3_64_hexdigest


def with_shared_jars(conf: Mapping[str, str]) -> dict[str, str]:
    """Left alone, every job uploads all of Spark's jars. This puts them in the user's home on the cluster, once."""
    SparkContext._ensure_initialized(conf=SparkConf().setAll(list(conf.items())))
    jvm: Any = SparkContext._jvm
    given = jvm.org.apache.spark.SparkConf()  # with spark-defaults.conf
    for key, value in conf.items():
        given.set(key, value)
    if given.contains("spark.yarn.archive") or given.contains("spark.yarn.jars"):
        return dict(conf)
    jars = sorted(Path(os.environ.get("SPARK_HOME") or _find_spark_home(), "jars").glob("*.jar"))
    identity = xxh3_64_hexdigest(" ".join(f"{jar.name} {jar.stat().st_size}" for jar in jars).encode())
    hadoop = jvm.org.apache.hadoop.fs
    files = hadoop.FileSystem.get(jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(given))
    archive = hadoop.Path(files.getHomeDirectory(), f".crawlround/spark-jars-{identity}.zip")
    if not files.exists(archive):
        draft = archive.suffix(f".{uuid.uuid4().hex}")
        with tempfile.NamedTemporaryFile() as local:
            with zipfile.ZipFile(local, "w") as packed:
                for jar in jars:
                    packed.write(jar, jar.name)
            local.flush()
            files.copyFromLocalFile(hadoop.Path(local.name), draft)
        if not files.rename(draft, archive):  # another job was quicker
            files.delete(draft, False)
    return {**conf, "spark.yarn.archive": archive.toString()}


def room_for_executors(context: SparkContext) -> int:
    """How many of this application's executors the cluster's running nodes have the memory for."""
    jvm: Any = context._jvm
    conf, yarn = context.getConf(), jvm.org.apache.hadoop.yarn
    sizes = (conf.get("spark.executor.memory", "1g"), conf.get("spark.executor.memoryOverhead", "384m"))
    each = sum(jvm.org.apache.spark.network.util.JavaUtils.byteStringAsMb(size) for size in sizes)
    client = yarn.client.api.YarnClient.createYarnClient()
    client.init(yarn.conf.YarnConfiguration(context._jsc.hadoopConfiguration()))
    client.start()
    try:
        states = context._gateway.new_array(yarn.api.records.NodeState, 1)  # type: ignore[union-attr]
        states[0] = yarn.api.records.NodeState.RUNNING
        return max(1, sum(node.getCapability().getMemorySize() // each for node in client.getNodeReports(states)))
    finally:
        client.stop()
