"""Spark, on one machine or a cluster."""

import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from crawlround.engines.base import Engine, Result, Task
from crawlround.errors import CrawlError
from crawlround.java import find_java
from crawlround.store.files import Files


class SparkEngine(Engine):
    list_type = "ARRAY<{}>"

    def __init__(self, files: Files, name: str, conf: Mapping[str, str]) -> None:
        """Joins the process's session if it has one; else starts one, which `close` stops."""
        super().__init__(files)
        active = SparkSession.getActiveSession()
        self._owns_session = active is None
        self.session = active or _start(name, conf)
        self.clustered = not self.session.sparkContext.master.startswith("local")
        self.slots = self.session.sparkContext.defaultParallelism
        self._kept: list[DataFrame] = []

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        if not tasks:
            return []
        with _readable_errors():
            spread = self.session.sparkContext.parallelize(tasks, len(tasks))
            results = spread.map(partial(_keeping_message, function)).collect()
        for result in results:
            if isinstance(result, CrawlError):
                raise result
        return results

    def forget(self) -> None:
        while self._kept:
            self._kept.pop().unpersist()

    def close(self) -> None:
        if self._owns_session:
            self.session.stop()

    def _open(self, name: str, uris: list[str], schema: pa.Schema) -> None:
        declared = ", ".join(f"{field.name} {self.sql_type(field.type)}" for field in schema)
        literal = [re.sub(r"([\[\]{}*?\\])", r"\\\1", self._qualified(uri)) for uri in uris]
        self.session.read.schema(declared).parquet(*literal).createOrReplaceTempView(name)

    def _define(self, name: str, sql: str, keep: bool) -> None:
        frame = self.session.sql(sql)
        if keep:
            self._kept.append(frame.persist())
        frame.createOrReplaceTempView(name)

    def _rows(self, sql: str) -> list[dict[str, Any]]:
        with _readable_errors():
            return [row.asDict() for row in self.session.sql(sql).collect()]

    def _write(self, sql: str, folder: str, split: bool) -> None:
        writer = self.session.sql(sql).write.option("compression", "zstd")
        with _readable_errors():
            (writer.partitionBy("part") if split else writer).parquet(self._qualified(self.files.uri(folder)))

    def _qualified(self, uri: str) -> str:
        """Where Hadoop is configured, a bare path would mean HDFS."""
        return f"file://{uri}" if self.files.local else uri


def _start(name: str, conf: Mapping[str, str]) -> SparkSession:
    find_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    on_interrupt = signal.getsignal(signal.SIGINT)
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
def _readable_errors() -> Iterator[None]:
    from py4j.protocol import Py4JError

    try:
        yield
    except Py4JError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        raise CrawlError("A Spark job failed:\n" + "\n".join(dict.fromkeys(lines))[:4000]) from error
