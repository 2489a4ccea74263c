"""What the rest of the program relies on from `Files`, over both protocols."""

import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawlround.store.fs.choice import open_files
from tests.support.ports import reserve_port


@pytest.fixture(params=["hdfs", "webhdfs"])
def files(request, hadoop, new_folder):
    port = hadoop.port if request.param == "hdfs" else hadoop.web_port
    return pickle.loads(pickle.dumps(open_files(f"{request.param}://127.0.0.1:{port}{new_folder}")))


def test_files_are_written_listed_and_removed(files, tmp_path):
    odd = "blocks/%5B%3A%3A1%5D é+&=#?[x].json"
    (tmp_path / "local").write_bytes(b"moved")
    files.move_in(tmp_path / "local", "warc/1/a.warc.gz")
    files.write(odd, b"odd")
    files.write("warc/.hidden", b"")
    assert not (tmp_path / "local").exists()
    assert (files.read(odd), files.read("warc/1/a.warc.gz"), files.read("warc/.hidden")) == (b"odd", b"moved", b"")
    assert files.sizes("") == {odd: 3, "warc/.hidden": 0, "warc/1/a.warc.gz": 5}
    assert (files.names("warc"), files.names("missing"), files.sizes("missing")) == (["1"], [], {})
    files.remove("warc")
    files.remove("warc")
    assert (files.exists("warc/1"), files.exists(odd), files.exists("blocks")) == (False, True, True)
    for reading in (files.open, files.read):
        with pytest.raises(FileNotFoundError):
            reading("warc/1/a.warc.gz")


def test_a_large_file_can_be_read_anywhere(files):
    data = os.urandom(17 * 2**20)
    files.write("large", data)
    with files.open("large") as stream:
        assert (stream.seek(-10, os.SEEK_END), stream.read(100), stream.read(1)) == (len(data) - 10, data[-10:], b"")
        stream.seek(1_000_003)
        assert stream.read(700_000) + stream.read() == data[1_000_003:]


def test_a_failed_write_leaves_the_earlier_file(files):
    files.write("file", b"earlier")
    with pytest.raises(ZeroDivisionError), files.writing("file") as stream:
        stream.write(b"later")
        raise ZeroDivisionError
    assert (files.read("file"), list(files.sizes(""))) == (b"earlier", ["file"])


def test_of_several_creators_one_wins(files):
    def create(number):
        try:
            files.create("commits/1.json", b"%d" % number)
        except FileExistsError:
            return None
        return b"%d" % number

    with ThreadPoolExecutor(6) as pool:
        winners = [data for data in pool.map(create, range(6)) if data]
    assert winners == [files.read("commits/1.json")]
    assert list(files.sizes("commits")) == ["commits/1.json"]


def test_a_reader_sees_one_whole_version_while_a_file_is_replaced(files):
    versions, seen, done = [b"x" * length for length in (1, 30, 5, 400, 2, 70)], set(), threading.Event()
    files.write("beat", versions[0])

    def keep_reading():
        while not done.is_set():
            seen.add(files.read("beat"))

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(keep_reading)
        try:
            for version in versions * 2:
                files.write("beat", version)
        finally:
            done.set()
    reading.result()
    assert len(seen) > 1 and seen <= set(versions)


def test_a_forbidden_folder_is_named(files):
    forbidden = open_files(files.root.replace("/user/", "/not-mine/"))
    with pytest.raises(PermissionError, match=r"not-mine.*Permission denied: user=crawler.*drwx\S+$"):
        forbidden.write("file", b"data")


def test_a_namenode_that_is_down_is_named(files):
    down = open_files(files.root.replace(files.authority, f"127.0.0.1:{reserve_port()}"))
    with pytest.raises(ConnectionError, match=f"{down.root}.* cannot be reached"):
        down.names("commits")


def test_all_protocols_see_one_store_and_outlast_a_datanode(hadoop, new_folder, lose_datanode):
    servers = hadoop.uri, "hdfs://", f"webhdfs://127.0.0.1:{hadoop.web_port}"
    ways, names = [open_files(server + new_folder) for server in servers], []
    for event in (lambda: None, lose_datanode):
        event()
        for files in ways * 3:
            names.append(str(len(names)))
            files.write(names[-1], names[-1].encode())
    for files in ways:
        assert [files.read(name).decode() for name in names] == names
        assert set(files.sizes("")) == set(names)
