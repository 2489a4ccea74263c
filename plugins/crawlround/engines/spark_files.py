"""How Spark's SQL reads and writes a store's Parquet files.

For a bucket, the bytes pass through Python. Hadoop's connectors are not in every Spark, take their credentials as
Spark properties, and finish a write by copying every file.
"""

import re
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from crawlround.engines import table_tasks
from crawlround.engines.outputs import TRANSFERS, files_with_rows, move_table
from crawlround.scratch import ScratchFolder
from crawlround.store.fs.base import Files
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import Written

BatchFunction = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]

_IN_A_TASK = 64 * 2**20  # bytes of files
_ROW = 32  # bytes of a file's row, roughly


class TableAccess(ABC):
    scratch: "TableAccess"  # where the results of kept queries go

    def __init__(self, session: SparkSession, files: Files) -> None:
        self.session, self.files, self.scratch = session, files, self

    @abstractmethod
    def read(self, paths: Written, schema: StructType) -> DataFrame:
        """A column that a file lacks is null."""

    @abstractmethod
    def write(self, frame: DataFrame, folder: str, split: bool) -> Written:
        """With `split`, rows go to a folder `part=N` by their column `part`."""

    def close(self) -> None:  # noqa: B027 - only some hold anything
        """Frees what was kept outside the store."""


class Direct(TableAccess):
    """A folder or HDFS, which every Spark can reach by itself."""

    def read(self, paths: Written, schema: StructType) -> DataFrame:
        # Spark takes every path that it reads for a pattern.
        literal = [re.sub(r"([\[\]{}*?\\])", r"\\\1", self._uri(path)) for path in sorted(paths)]
        return self.session.read.schema(schema).parquet(*literal)

    def write(self, frame: DataFrame, folder: str, split: bool) -> Written:
        writer = frame.write.option("compression", "zstd")
        (writer.partitionBy("part") if split else writer).parquet(self._uri(folder))
        return files_with_rows(self.files, folder)

    def _uri(self, path: str) -> str:
        """Where Hadoop is configured, a bare path would mean HDFS."""
        return f"file://{self.files.uri(path)}" if self.files.local else self.files.uri(path)


class ThroughDisk(TableAccess):
    """For Spark on one machine: it works on copies in a temporary folder. No query reads the pages' text."""

    def __init__(self, session: SparkSession, files: Files) -> None:
        super().__init__(session, files)
        self._folder = ScratchFolder("copies")
        self._copies = LocalFiles(self._folder.name)
        self.scratch = Direct(session, self._copies)

    def read(self, paths: Written, schema: StructType) -> DataFrame:
        with ThreadPoolExecutor(TRANSFERS) as pool:
            list(pool.map(self._download, paths))
        return self.scratch.read(paths, schema)

    def write(self, frame: DataFrame, folder: str, split: bool) -> Written:
        made = f"made/{uuid.uuid4().hex}"
        self.scratch.write(frame, made, split)
        return move_table(self._copies, made, self.files, folder)

    def close(self) -> None:
        self._folder.cleanup()

    def _download(self, path: str) -> None:
        if not self._copies.exists(path):  # the files of tables never change
            with self.files.open(path) as source, self._copies.writing(path) as copy:
                shutil.copyfileobj(source, copy, 2**20)


class ThroughTasks(TableAccess):
    """For a cluster: Python on the executors reads and writes. `shipped` makes a function fit to run there."""

    def __init__(self, session: SparkSession, files: Files, shipped: Callable[[BatchFunction], BatchFunction]) -> None:
        super().__init__(session, files)
        self._shipped = shipped

    def read(self, paths: Written, schema: StructType) -> DataFrame:
        size = sum(paths.values())
        count = max(1, min(len(paths), 1 + size // _IN_A_TASK))
        groups = [sorted(paths)[start::count] for start in range(count)]
        # Spark guesses the table's size from this range. With one row for each group, it would broadcast any table.
        step = 1 + size // count // _ROW
        numbers = self.session.range(0, count * step, 1, count).where(f"id % {step} = 0").selectExpr(f"id DIV {step}")
        reader = partial(table_tasks.read_groups, self.files, groups, to_arrow_schema(schema))
        return numbers.mapInArrow(self._shipped(reader), schema)

    def write(self, frame: DataFrame, folder: str, split: bool) -> Written:
        writer = self._shipped(partial(table_tasks.write_partition, self.files, folder, split))
        return dict(sorted(map(tuple, frame.mapInArrow(writer, from_arrow_schema(table_tasks.WRITTEN)).collect())))
