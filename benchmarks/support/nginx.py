"""One nginx process that serves a folder of gzipped pages on each of some loopback addresses."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.ports import reserve_port

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    log_format pages '$status http://$http_host$request_uri';
    access_log access.log pages;
    log_not_found off;
    types {{ }}
    default_type "text/html; charset=utf-8";  # told nothing, Scrapy spends much of its time guessing
    sendfile on;
    tcp_nopush on;
    keepalive_requests 1000000;
    server {{
        {listen}
        root "{root}";
        gzip_static always;
        location / {{ rewrite ^/$ /home.html; rewrite ^ /$server_addr$uri break; }}
    }}
}}
"""


@dataclass
class Nginx:
    port: int
    log: Path

    def take_served(self) -> list[str]:
        """The URLs answered with a page since the last call."""
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return [line[4:] for line in lines if line.startswith("200 ")]


@contextmanager
def nginx(folder: Path, root: Path, addresses: list[str], port: int = 0) -> Iterator[Nginx]:
    """Serves ROOT/ADDRESS on each address. Its own files go into `folder`."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        raise SystemExit("This benchmark needs nginx. On Debian and Ubuntu: apt install nginx-light")
    port = port or reserve_port()
    try:
        socket.create_server((addresses[0], port)).close()
    except OSError as error:
        raise SystemExit(f"Cannot listen on {addresses[0]}:{port}: {error.strerror}") from None
    listen = " ".join(f"listen {address}:{port};" for address in addresses)
    (folder / "nginx.conf").write_text(_CONFIG.format(listen=listen, root=root))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                if process.poll() is not None:
                    raise SystemExit("nginx did not start.")
                time.sleep(0.05)
            yield Nginx(port, folder / "access.log")
        finally:
            process.terminate()
