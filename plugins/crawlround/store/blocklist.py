"""Hosts that the operator has blocked. They lie outside the commits, so that blocking needs no lock."""

import json
import time
from urllib.parse import quote, unquote

from crawlround.store.fs.base import Files


def block(files: Files, host: str) -> None:
    files.write(_path(host), json.dumps({"host": host, "blocked_at": time.time()}).encode())


def unblock(files: Files, host: str) -> None:
    files.remove(_path(host))


def blocked_hosts(files: Files) -> frozenset[str]:
    return frozenset(unquote(name.removesuffix(".json")) for name in files.names("blocks"))


def _path(host: str) -> str:
    return f"blocks/{quote(host, safe='')}.json"


PURGING = "purging"  # a file for each host whose purge has begun and not ended
