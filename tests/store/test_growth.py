"""A column that is added to a table reads as null from older files, in every reader."""

from contextlib import closing

import duckdb
import pyarrow as pa
import pytest

from crawlround.engines.embedded import EmbeddedEngine
from crawlround.engines.spark import SparkEngine
from crawlround.store.commits import Commit
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import read_matching, read_rows, read_table, write_table
from crawlround.store.schemas import EDGES
from crawlround.store.views import views_sql
from tests.support.crawls import spark_session

OLD = {"source": 1, "version": 1, "targets": None}
NEW = {"source": 2, "version": 2, "targets": [1]}


@pytest.fixture(params=[[OLD], [OLD, NEW]], ids=["old files", "old and new files"])
def edges(tmp_path, request):
    files, written = LocalFiles(str(tmp_path)), {}
    for row in request.param:
        table = pa.Table.from_pylist([row], EDGES).drop_columns([] if row["targets"] else ["targets"])
        written |= write_table(files, f"tables/edges/{row['source']}.parquet", table)
    return files, written, request.param


def test_pyarrow(edges):
    files, written, rows = edges
    assert list(read_rows(files, written)) == read_table(files, written, EDGES).to_pylist() == rows
    assert list(read_rows(files, written, ["targets"])) == [{"targets": row["targets"]} for row in rows]
    assert read_matching(files, written, EDGES, "source", [1, 2]).to_pylist() == rows


def test_views(edges):
    files, written, rows = edges
    with duckdb.connect() as database:
        database.execute(views_sql(files, Commit(1, tables={"edges": written})))
        assert database.sql("FROM raw.edges ORDER BY source").to_arrow_table().to_pylist() == rows


@pytest.mark.parametrize("name", ["embedded", "spark"])
def test_engines(edges, name):
    files, written, rows = edges
    if name == "spark":
        spark_session()
    with closing(SparkEngine(files, "tests", {}) if name == "spark" else EmbeddedEngine(files)) as engine:
        engine.table("edges", written, EDGES)
        assert engine.rows("SELECT * FROM edges ORDER BY source") == rows
