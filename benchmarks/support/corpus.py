"""Debian's PostgreSQL and Python manuals, gzipped, in a copy for each host whose text is that host's own."""

import json
import random
import re
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import urljoin

import numpy as np
from isal import igzip

from benchmarks.support.crawls import address
from benchmarks.support.places import cached
from benchmarks.support.report import progress

MANUALS = {
    "postgresql": ("postgresql-doc-15", Path("/usr/share/doc/postgresql-doc-15/html")),
    "python": ("python3.11-doc", Path("/usr/share/doc/python3.11/html")),
}
_MARKUP = re.compile(rb"(?s)<(?:script|style)\b.*?</(?:script|style)>|<[^>]*>|&#?\w+;")
_LONG_WORD = re.compile(rb"[A-Za-z]{3,}[a-z]{2}")
_HREF = re.compile(rb'<a\s[^>]*?href="([^"#]+)')


@dataclass
class Corpus:
    root: Path  # has a folder for each address
    addresses: list[str]
    paths: list[str]  # of each host's pages, the home page first

    def urls(self, port: int, hosts: int | None = None) -> list[str]:
        return [f"http://{host}:{port}{path}" for host in self.addresses[:hosts] for path in self.paths]

    def seeds(self, port: int, hosts: int | None = None) -> list[str]:
        return [f"http://{host}:{port}/" for host in self.addresses[:hosts]]


def corpus(hosts: int) -> Corpus:
    addresses = [address(number) for number in range(hosts)]
    folders = [cached(f"corpus/{host}", partial(_write_host, host)) for host in addresses]
    _originals.cache_clear()
    return Corpus(folders[0].parent, addresses, json.loads((folders[0] / "paths.json").read_text()))


def manual_pages() -> dict[str, bytes]:
    if missing := [package for package, folder in MANUALS.values() if not folder.is_dir()]:
        raise SystemExit(f"This benchmark crawls Debian's manuals. On Debian 12: apt install {' '.join(missing)}")
    return {
        f"/{name}/{file.relative_to(folder)}": file.read_bytes()
        for name, (_, folder) in MANUALS.items()
        for file in sorted(folder.rglob("*.html"))
    }


def write_page(folder: Path, path: str, html: bytes) -> None:
    file = folder / f"{path[1:] or 'home.html'}.gz"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(igzip.compress(html, 2, mtime=0))


def _write_host(host: str, folder: Path) -> None:
    """The last two letters of every longer word go through the host's own alphabet. Markup and links stay."""
    pages = _originals()
    alphabet = "".join(random.Random(host).sample(ascii_lowercase, 26))
    cipher = np.frombuffer(bytes.maketrans(ascii_lowercase.encode(), alphabet.encode()), np.uint8)
    for path, (html, places) in pages.items():
        varied = np.frombuffer(html, np.uint8).copy()
        varied[places] = cipher[varied[places]]
        write_page(folder, path, varied.tobytes())
    (folder / "paths.json").write_text(json.dumps(list(pages)))


@cache
def _originals() -> dict[str, tuple[bytes, np.ndarray]]:
    """Each page, and where its letters are varied."""
    progress("Making the hosts' copies of the manuals. They are kept for the next time.")
    pages = manual_pages()
    originals = {}
    for path, html in ({"/": _home_page(pages)} | pages).items():
        text = _MARKUP.sub(lambda match: b" " * len(match[0]), html)
        ends = np.array([word.end() for word in _LONG_WORD.finditer(text)], np.int64)
        originals[path] = html, np.concatenate([ends - 2, ends - 1])
    return originals


def _home_page(pages: dict[str, bytes]) -> bytes:
    """Links to each manual, and to the pages that no manual leads to."""
    reached: set[str] = set()
    items = []
    for entry in [f"/{name}/index.html" for name in MANUALS] + list(pages):
        if entry not in reached:
            items.append(f'<li><a href="{entry}">Further reading under {entry}</a></li>')
        waiting = [entry]
        while waiting:
            if (path := waiting.pop()) in pages and path not in reached:
                reached.add(path)
                waiting += [urljoin(path, href.decode()) for href in set(_HREF.findall(pages[path]))]
    return f"<!doctype html><title>Manuals</title><body><h1>Manuals</h1><ul>{''.join(items)}</ul></body>".encode()
