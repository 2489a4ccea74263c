"""What needs no Hadoop: a NameNode's usual port, and a gateway's answers."""

import json
import socket
from contextlib import suppress
from threading import Thread

import pytest

from crawlround.store.fs.choice import open_files
from tests.support.web import response


def test_a_namenode_without_a_port_is_asked_on_8020(web, monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    address = web.site().address

    def ask():
        with suppress(OSError):
            open_files(f"hdfs://{address}/crawls/docs").exists("commits")

    with socket.create_server((address, 8020)) as server:
        server.settimeout(60)
        Thread(target=ask, daemon=True).start()
        with server.accept()[0] as connection:
            assert connection.recv(4) == b"hrpc"


def test_a_rename_that_httpfs_answers_with_false_has_failed(web):
    def answer(request):
        if "op=GETFILESTATUS" in request.path:
            return response(json.dumps({"FileStatus": {"length": 1}}))
        return response(json.dumps({"boolean": "op=RENAME" not in request.path}))

    gateway = web.site()
    gateway.fallback = answer
    files = open_files(f"webhdfs://{gateway.address}:{gateway.port}/crawls/docs")
    with pytest.raises(FileExistsError):
        files.create("commits/00000001.json", b"{}")
    with pytest.raises(OSError, match="HttpFS gateway cannot replace"):
        files.write("views.sql", b"")
