"""The Spark provider's hook, fitted to a stage's job."""

import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.hooks.spark_submit import SparkSubmitHook
from airflow.sdk import Connection

from crawlround.config.model import Settings
from crawlround.engines.spark_settings import is_local, spark_conf, with_temporary_folder
from crawlround.errors import CrawlError, UsageError
from crawlround.java import find_java
from crawlround.orchestration.clusters import spark_connection
from crawlround.orchestration.jobs import Job, environment
from crawlround.pipeline import STAGES
from crawlround.store.commits import Store

log = logging.getLogger(__name__)


class StageHook(SparkSubmitHook):
    def __init__(self, settings: Settings, stage: str, job: Job, store: Store, conf: dict[str, str]) -> None:
        self._job = job
        self._spark_connection = spark_connection(settings.spark, store) or _local(settings.spark.connection)
        try:
            find_java()
        except CrawlError as error:
            raise UsageError(str(error)) from None  # trying again will not help
        super().__init__(
            conn_id=settings.spark.connection,
            name=f"crawl_{settings.name} {stage}",
            application_args=[str(job.request_file)],
            deploy_mode="client",  # the driver reads its request from this machine, and writes its result here
        )
        one_stage = stage if stage in STAGES else None
        self._conf = spark_conf(settings, one_stage, self._connection["master"], store.latest().next_seq) | conf

    def get_connection(self, conn_id: str) -> Connection:  # type: ignore[override]
        return self._spark_connection

    def submit(self, application: str = "", **kwargs: Any) -> str | None:
        defaults = {"PYSPARK_PYTHON": sys.executable}
        if is_local(self._connection["master"]):
            defaults["SPARK_LOCAL_IP"] = "127.0.0.1"
            self._conf = with_temporary_folder(self._conf, str(self._job.request_file.parent))
        env = defaults | environment() | {"PYSPARK_DRIVER_PYTHON": sys.executable}
        if home := self._spark_home():
            env["SPARK_HOME"] = str(home)
        return super().submit(application, env=env, errors="replace", **self._job.processes.options, **kwargs)

    def _get_spark_binary_path(self) -> list[str]:
        home = self._spark_home()
        return [str(home / "bin" / "spark-submit")] if home else super()._get_spark_binary_path()

    def _spark_home(self) -> Path | None:
        """None if the connection names a program on PATH. A worker's PATH often lacks that of the pyspark package."""
        if self._spark_connection.extra_dejson.get("spark-binary"):
            return None
        if home := os.environ.get("SPARK_HOME"):
            return Path(home)
        package = find_spec("pyspark")
        return Path(package.origin).parent if package and package.origin else None


def _local(conn_id: str) -> Connection:
    """Left to itself, the provider takes a missing connection to mean YARN."""
    log.warning("Airflow has no connection %r, so this job runs on local[*].", conn_id)
    return Connection(conn_id=conn_id, conn_type="spark", host="local[*]")
