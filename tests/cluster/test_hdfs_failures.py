"""Small clusters on which luck cannot lead a write around a dead DataNode."""

import os

import pytest
from hdfs_native import Client

from crawlround.store.fs.choice import open_files
from crawlround.store.fs.hdfs import TransferError
from tests.support.hadoop import Hadoop


@pytest.fixture(autouse=True)
def superuser(monkeypatch):
    monkeypatch.delenv("HADOOP_USER_NAME", raising=False)


def test_writes_go_on_when_every_node_would_hold_a_copy():
    with Hadoop(datanodes=3, yarn=False, hdfs={"dfs.replication": 3}) as hadoop:
        native, web = open_files(f"{hadoop.uri}/store"), open_files(f"webhdfs://127.0.0.1:{hadoop.web_port}/store")
        hadoop.kill("datanode0")
        for files in (native, web):
            for size in (0, 10, 5 * 2**20):
                name, data = f"{files.root[:3]}-{size}", os.urandom(size)
                files.create(name, data)
                assert files.read(name) == data
        stored = list(Client(hadoop.uri).list_status("/store"))
        assert [status.replication for status in stored] == [3] * 6  # and no draft is left

        hadoop.kill("datanode1")
        hadoop.kill("datanode2")
        with pytest.raises(TransferError, match=f"{native.root}: no DataNode did as asked"):
            native.write("lost", b"data")
        assert len(native.sizes("")) == 6


def test_a_write_keeps_to_the_fewest_copies_allowed():
    with Hadoop(datanodes=2, yarn=False, hdfs={"dfs.namenode.replication.min": 2}) as hadoop:
        hadoop.kill("datanode0")
        with pytest.raises(TransferError, match="no DataNode did as asked"):
            open_files(f"{hadoop.uri}/store").write("file", b"data")
