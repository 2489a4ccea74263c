"""Real servers of other makers, for what the scripted ones do not speak: nginx for HTTP/2, proxy.py as a proxy."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.web import Web

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  access_log off; default_type text/html; gzip on;
  server {{ listen {address}:{port} ssl http2; ssl_certificate site.pem; ssl_certificate_key site.pem; root {root}; }}
}}
"""


@contextmanager
def nginx(web: Web, name: str, root: Path) -> Iterator[str]:
    """Serves the folder over TLS and HTTP/2, and yields its origin."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    assert program, "This test needs nginx."
    address = web.dns.names[name] = web.new_address()
    port = _free_port(address)
    web.authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(root / "site.pem")
    (root / "nginx.conf").write_text(_NGINX.format(address=address, port=port, root=root))
    with _running([program, "-p", str(root), "-c", "nginx.conf", "-e", "stderr"], address, port):
        yield f"https://{name}:{port}"


@contextmanager
def proxy(web: Web, log: Path, password: str) -> Iterator[tuple[str, int]]:
    """An HTTP proxy for the user "crawler". Yields its address and port."""
    address = web.new_address()
    port = _free_port(address)
    command = [sys.executable, "-m", "proxy", "--hostname", address, "--port", str(port), "--num-acceptors", "1"]
    command += ["--num-workers", "1", "--basic-auth", f"crawler:{password}", "--log-file", str(log)]
    with _running([*command, "--data-dir", str(log.parent / "proxy")], address, port):
        yield address, port


def _free_port(address: str) -> int:
    with socket.create_server((address, 0)) as listener:
        return listener.getsockname()[1]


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
