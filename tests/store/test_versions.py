from crawlround.store.commits import Commit
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import write_rows
from crawlround.store.schemas import DOCUMENTS
from crawlround.store.selection import Wanted
from crawlround.store.stored_table import StoredTable
from tests.support.web import prose


def test_only_the_wanted_versions_are_read_and_a_damaged_one_is_left_out(tmp_path, caplog):
    files, paths = LocalFiles(str(tmp_path)), ["1.parquet", "2.parquet"]
    written = {}
    for version, path in enumerate(paths, 1):
        rows = [{"hash": page, "version": version, "text": prose((page, version), 5000)} for page in (7, 8)]
        written |= write_rows(files, path, DOCUMENTS, rows)

    def texts():
        table = StoredTable.of(files, Commit(), "documents", written)
        return [row["text"] for row in table.sound_rows(Wanted.versions([7, 8, 9], [1, 2, 2]), ["text"])]

    assert texts() == [prose((7, 1), 5000), prose((8, 2), 5000)]
    data = bytearray((tmp_path / paths[0]).read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / paths[0]).write_bytes(data)
    assert texts() == [prose((8, 2), 5000)] and "1.parquet is damaged" in caplog.text
