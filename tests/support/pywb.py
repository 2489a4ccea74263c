"""A real pywb on loopback. Its pins conflict with ours, so it lives in an environment of its own, in the cache."""

import fcntl
import hashlib
import io
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawlround.cache import cache_folder
from tests.support.ports import reserve_port

PINS = Path(__file__).with_name("pywb-requirements.txt")
ADDRESS = "127.61.0.2"


def install():
    """Returns the folder of its programs."""
    name = hashlib.sha256(PINS.read_bytes() + sys.version.encode()).hexdigest()[:12]
    home = cache_folder() / f"pywb-{name}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "installing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "installed").exists():
            uv, python = [sys.executable, "-m", "uv", "--quiet"], home / "venv/bin/python"
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, home / "venv"], check=True)
            subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", python, "-r", PINS], check=True)
            (home / "installed").touch()
    return home / "venv/bin"


class Pywb:
    """It serves only the collections in its folder, and has no route to the live web."""

    def __init__(self, folder):
        self.folder, self._programs = folder, install()
        (folder / "collections").mkdir()
        (folder / "config.yaml").write_text("enable_memento: true\n")
        port = reserve_port()
        self.url = f"http://{ADDRESS}:{port}"
        self._session = requests.Session()
        self._session.trust_env = False
        with (folder / "log").open("wb") as log:
            command = [self._programs / "wayback", "--bind", ADDRESS, "--port", str(port)]
            self.process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def wait_until_ready(self):
        for _ in range(1200):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(requests.ConnectionError):
                return self.get("/")
            time.sleep(0.1)
        raise TimeoutError("pywb did not start")

    def get(self, path):
        return self._session.get(self.url + path, timeout=60, allow_redirects=False)

    def serve_store(self, name, store):
        """As docs/upkeep.md says to."""
        for folder, pattern in (("archive", "*.warc.gz"), ("indexes", "*.cdxj")):
            (self.folder / "collections" / name / folder).mkdir(parents=True)
            for path in store.files.local.glob(f"warc/*/{pattern}"):
                (self.folder / "collections" / name / folder / path.name).symlink_to(path)

    def serve_captures(self, name, captures):
        """Takes (URL, ISO date, HTML), archived by warcio and indexed by pywb. Returns the TimeGate."""
        collection = self.folder / "collections" / name
        for folder in ("archive", "indexes"):
            (collection / folder).mkdir(parents=True)
        with (collection / "archive/past.warc.gz").open("wb") as stream:
            writer = WARCWriter(stream)
            for url, date, page in captures:
                head = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
                fields = {"warc_headers_dict": {"WARC-Date": date}, "http_headers": head, "length": len(page.encode())}
                writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(page.encode()), **fields))
        self.index(collection / "indexes/past.cdxj", collection / "archive/past.warc.gz")
        return f"{self.url}/{name}/"

    def index(self, target, *warcs):
        subprocess.run([self._programs / "cdx-indexer", "--cdxj", "--sort", "-o", target, *warcs], check=True)


@pytest.fixture(scope="session")
def pywb(tmp_path_factory):
    server = Pywb(tmp_path_factory.mktemp("pywb"))
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.process.kill()
        server.process.wait()
