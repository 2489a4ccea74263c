"""Real servers of other makers, for what the scripted ones do not speak: Hypercorn for HTTP/2, and proxy.py."""

import asyncio
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hypercorn.asyncio import serve
from hypercorn.config import Config

from tests.support.ports import reserve_port
from tests.support.web import Web


@contextmanager
def http2(web: Web, name: str, pages: dict[str, bytes], folder: Path) -> Iterator[str]:
    """Serves the pages over TLS and HTTP/2, and yields their origin."""

    async def application(scope, receive, send):
        if scope["type"] == "http":
            status = 200 if scope["path"] in pages else 404
            await send({"type": "http.response.start", "status": status, "headers": [(b"x-served-by", b"hypercorn")]})
            await send({"type": "http.response.body", "body": pages.get(scope["path"], b"")})

    address = web.dns.names[name] = web.new_address()
    port = reserve_port()
    web.authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    pem = str(folder / "site.pem")
    config = Config.from_mapping(bind=[f"{address}:{port}"], certfile=pem, keyfile=pem, graceful_timeout=0.1)
    stop = threading.Event()
    serving = serve(application, config, shutdown_trigger=lambda: asyncio.to_thread(stop.wait))
    thread = threading.Thread(target=asyncio.run, args=[serving])
    thread.start()
    try:
        while not _listens(address, port):
            assert thread.is_alive(), "Hypercorn did not start"
            time.sleep(0.05)
        yield f"https://{name}:{port}"
    finally:
        stop.set()
        thread.join()


@contextmanager
def proxy(web: Web, log: Path, password: str) -> Iterator[tuple[str, int]]:
    """An HTTP proxy for the user "crawler". Yields its address and port."""
    address = web.new_address()
    port = reserve_port()
    command = [sys.executable, "-m", "proxy", "--hostname", address, "--port", str(port), "--num-acceptors", "1"]
    command += ["--num-workers", "1", "--basic-auth", f"crawler:{password}", "--log-file", str(log)]
    with _running([*command, "--data-dir", str(log.parent / "proxy")], address, port):
        yield address, port


@contextmanager
def _running(command: list[str], address: str, port: int) -> Iterator[None]:
    with subprocess.Popen(command) as process:
        try:
            while not _listens(address, port):
                assert process.poll() is None, f"{command[0]} did not start"
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def _listens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0
