"""The Spark properties that jobs start with. Light to import: Airflow tasks use it without loading Spark."""

import os
import re
import sys

from crawlround.config.model import Settings

EVERYWHERE = {
    "spark.log.level": "WARN",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.compression.codec": "zstd",
}
# A second copy of a fetch task would ask its hosts for everything twice, so no crawl file can turn this on.
FIXED = {"spark.speculation": "false"}
# A standalone master gives the first application every core, and `fetch` would wait for this one to end.
PREFETCH_ON_A_CLUSTER = {
    "spark.cores.max": "1",
    "spark.executor.cores": "1",
    "spark.executor.instances": "1",
    "spark.dynamicAllocation.enabled": "false",
}
# The JVM only hands rows to Python in these, so its optimising compiler would cost more than it gains.
LIGHT_STAGES = ("dns_prefetch", "fetch")
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def spark_conf(settings: Settings, stage: str | None, master: str) -> dict[str, str]:
    """For one stage's job, or with `stage` None for a session that runs them all."""
    conf = dict(EVERYWHERE)
    if is_local(master):
        conf |= _one_machine(stage, master)
    conf |= settings.spark.conf
    if stage == "dns_prefetch" and not is_local(master):
        conf |= PREFETCH_ON_A_CLUSTER
    for name, own in settings.spark.stages.items():
        if name == stage:
            conf |= own
    return conf | FIXED


def is_local(master: str) -> bool:
    return master == "local" or master.startswith("local[")


def _one_machine(stage: str | None, master: str) -> dict[str, str]:
    threads = re.match(r"local\[(\d+)", master)
    cores = int(threads[1]) if threads else os.cpu_count() or 1
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": f"{_heap_megabytes()}m",
        "spark.driver.maxResultSize": "0",
        "spark.driver.defaultJavaOptions": QUICK_START if stage in LIGHT_STAGES else "-XX:+UseParallelGC",
        "spark.pyspark.python": sys.executable,
        "spark.sql.shuffle.partitions": str(cores),
    }


def _heap_megabytes() -> int:
    """A third of the machine's memory: the driver is also the executor, and Python workers and Tika need the rest."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20
    return min(max(memory // 3, 1024), 16 * 1024)
