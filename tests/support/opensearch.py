"""A real OpenSearch node on loopback. conda-forge's build has neither the security plugin nor k-NN."""

import itertools
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import opensearchpy
import requests

from tests.support.ports import reserve_port
from tests.support.postgres import UNPRIVILEGED
from tests.support.programs import conda_environment


class OpenSearch:
    def __init__(self, port: int) -> None:
        self.uri = f"http://127.0.0.1:{port}"
        self.client = opensearchpy.OpenSearch(self.uri, timeout=300)
        self._numbers = itertools.count()

    def new_index_name(self) -> str:
        return f"test{next(self._numbers)}"


@contextmanager
def opensearch(heap: str = "384m", java_options: str = "-XX:TieredStopAtLevel=1") -> Iterator[OpenSearch]:
    """A running node, whose files go when it ends. The default options favour a quick start."""
    environment = conda_environment("opensearch=3.5")
    home = (environment / "bin" / "opensearch").resolve().parents[1]
    with tempfile.TemporaryDirectory(prefix="crawlround-opensearch-") as name:
        folder, port = Path(name), reserve_port()
        shutil.copytree(home / "config", folder / "config")
        settings = {
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": reserve_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        variables = {
            "OPENSEARCH_JAVA_HOME": str(environment / "lib" / "jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": name,
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap} -Xlog:disable {java_options}",
        }
        (home / "logs").mkdir(exist_ok=True)  # its JVM options name that folder
        command = [*UNPRIVILEGED, home / "bin" / "opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
        with (
            (folder / "out").open("w") as log,
            subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log) as process,
        ):
            try:
                server = OpenSearch(port)
                while "] started" not in (said := (folder / "out").read_text()):
                    assert process.poll() is None, said
                    time.sleep(0.2)
                server.client.cluster.health(wait_for_status="yellow")
                yield server
            finally:
                process.kill()


@contextmanager
def proxy(uri: str, path: str, max_bytes: int) -> Iterator[str]:
    """The address of a reverse proxy that serves a node under a path, and answers 413 to large requests."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = 413 if self.path.startswith(path) else 502, b"<h1>Refused</h1>"
            if self.path.startswith(path) and len(body) <= max_bytes:
                target, headers = uri + self.path.removeprefix(path), {"Content-Type": "application/json"}
                response = requests.request(self.command, target, data=body, headers=headers)
                status, answer = response.status_code, response.content
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if answer.startswith(b"{") else "text/html")
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *arguments):
            pass

        do_GET = do_POST = do_PUT = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}"
        finally:
            server.shutdown()
