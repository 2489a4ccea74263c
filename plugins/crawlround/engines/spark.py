"""Spark, on one machine or a cluster."""

import os
import signal
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from typing import Any, cast

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from crawlround.engines.base import Engine, Result, Task
from crawlround.engines.crashes import last_words
from crawlround.engines.spark_files import Direct, TableAccess, ThroughDisk
from crawlround.engines.spark_settings import with_temporary_folder
from crawlround.errors import CrawlError
from crawlround.java import find_java
from crawlround.scratch import ScratchFolder
from crawlround.store.fs.base import Files
from crawlround.store.parquet import Written

# Over small files, Spark spends its time on compiling code and on a job for each shuffle or broadcast. Read as one
# partition, and with these settings, a whole query is one interpreted task.
_SMALL = 256 * 2**10  # bytes
_FOR_SMALL_FILES = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.maxSinglePartitionBytes": str(2**63 - 1),
}


class SparkEngine(Engine):
    list_type = "ARRAY<{}>"

    def __init__(self, files: Files, name: str, conf: Mapping[str, str]) -> None:
        """Joins the process's session if it has one; else starts one, which `close` stops."""
        super().__init__(files)
        active = SparkSession.getActiveSession()
        self._owns_session = active is None
        self.session = active or _start(name, conf)
        self.clustered = not str(self.session.sparkContext.master).startswith("local")
        self.slots = self.session.sparkContext.defaultParallelism
        self._kept: list[str] = []

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        if not tasks:
            return []
        with readable_errors():
            spread = self.session.sparkContext.parallelize(tasks, len(tasks))
            results = spread.map(partial(_keeping_message, function)).collect()
        for result in results:
            if isinstance(result, CrawlError):
                raise result
        return cast(list[Result], results)

    def forget(self) -> None:
        while self._kept:
            self._access.scratch.files.remove(self._kept.pop())

    def close(self) -> None:
        self._access.close()
        if self._owns_session:
            self.session.stop()

    @cached_property
    def _access(self) -> TableAccess:
        return (ThroughDisk if self.files.in_bucket else Direct)(self.session, self.files)

    def _open(self, name: str, paths: Written, schema: pa.Schema) -> None:
        nullable = pa.schema([field.with_nullable(True) for field in schema])
        self._name(name, self._access.read(paths, from_arrow_schema(nullable)))

    def _name(self, name: str, files: DataFrame) -> None:
        (files.coalesce(1) if self._sizes[name] < _SMALL else files).createOrReplaceTempView(name)

    def _define(self, name: str, sql: str, keep: bool) -> None:
        frame = self.session.sql(sql)
        if not keep:
            frame.createOrReplaceTempView(name)
            return
        # In files, not Spark's cache: a query over cached queries carries all their plans, and takes seconds to plan.
        folder = f"scratch/{uuid.uuid4().hex}"
        self._kept.append(folder)
        with self._running(sql):
            written = self._access.scratch.write(frame, folder, False)
        self._sizes[name] = sum(written.values())
        self._name(name, self._access.scratch.read(written, frame.schema))

    def _rows(self, sql: str) -> list[dict[str, Any]]:
        with self._running(sql):
            return [row.asDict() for row in self.session.sql(sql).collect()]

    def _write(self, sql: str, folder: str, split: bool) -> Written:
        with self._running(sql):
            return self._access.write(self.session.sql(sql), folder, split)

    @contextmanager
    def _running(self, sql: str) -> Iterator[None]:
        conf = self.session.conf
        usual = {key: str(conf.get(key)) for key in _FOR_SMALL_FILES} if self._largest_input(sql) < _SMALL else {}
        try:
            for key in usual:
                conf.set(key, _FOR_SMALL_FILES[key])
            with readable_errors():
                yield
        finally:
            with suppress(Py4JError, OSError):  # the JVM has gone, and the first error says why
                for key, value in usual.items():
                    conf.set(key, value)


@cache
def _folder_of_the_jvm() -> ScratchFolder:
    """Like the JVM, it lasts as long as this process."""
    return ScratchFolder("spark")


def _start(name: str, conf: Mapping[str, str]) -> SparkSession:
    find_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    on_interrupt = signal.getsignal(signal.SIGINT)
    conf = with_temporary_folder(conf, _folder_of_the_jvm().name)
    session = SparkSession.builder.appName(name).config(map=dict(conf)).getOrCreate()
    # Spark's own handler would kill fetch tasks before they had put away what they fetched.
    signal.signal(signal.SIGINT, on_interrupt)
    session.sparkContext.setLogLevel("ERROR")
    return session


def _keeping_message(function: Callable[[Task], Result], task: Task) -> Result | CrawlError:
    """Spark would bury a message meant for the user in two stack traces."""
    try:
        return function(task)
    except CrawlError as error:
        return error


@contextmanager
def readable_errors() -> Iterator[None]:
    try:
        yield
    except Py4JError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        details = "\n".join(dict.fromkeys(lines))[:4000]
        raise CrawlError(f"A Spark job failed: {last_words(error)}\n{details}") from error
