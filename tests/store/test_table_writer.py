import pytest

from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import TableWriter, read_rows
from crawlround.store.schemas import INT, TEXT, columns

SCHEMA = columns(url=TEXT, depth=INT)


def test_values_go_to_the_columns_that_name_them_and_the_others_are_null(tmp_path):
    files = LocalFiles(str(tmp_path))
    with TableWriter(files, "rows.parquet", SCHEMA) as writer:
        writer.add_columns(depth=[1])
        writer.add({"depth": 2, "url": "b"})
        writer.add({"url": "c"})
    assert [tuple(row.values()) for row in read_rows(files, writer.written)] == [(None, 1), ("b", 2), ("c", None)]


@pytest.mark.parametrize("add", [lambda out: out.add({"dept": 1}), lambda out: out.add_columns(dept=[1])])
def test_a_misspelt_column_is_an_error(tmp_path, add):
    with pytest.raises(KeyError, match="dept"), TableWriter(LocalFiles(str(tmp_path)), "rows.parquet", SCHEMA) as out:
        add(out)
