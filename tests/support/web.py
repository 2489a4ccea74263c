"""Scripted web sites on loopback, each with an address of its own and a log of what it was asked."""

import asyncio
import contextlib
import random
import re
import ssl
import tempfile
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from http.client import responses
from pathlib import Path
from typing import Any

from tests.support.names import NameServer

RANGE = "127.61.0.0/16"
Headers = Mapping[str, str] | list[tuple[str, str]]

_UNLINKED = re.compile(r"/robots\.txt|/\.well-known/.*|/sitemap(\.htm|\.txt|\.xml\.gz|[_-]index\.xml)|.*/sitemap\.xml")
_COMMON = ("a", "the", "and", "of", "it", "was", "from", "at", "but", "not")


def prose(seed: object, words: int = 150) -> str:
    """Made-up sentences. The same seed gives the same text; two seeds have only short common words in common."""
    chance = random.Random(f"prose {seed}")

    def word() -> str:
        if chance.random() < 0.2:
            return chance.choice(_COMMON)
        return "".join(chance.choice("bdfhklmnprstwz") + chance.choice("aeiou") for _ in range(chance.randint(3, 4)))

    sentences = []
    while words > 0:
        length = min(words, chance.randint(8, 15))
        sentences.append(" ".join(word() for _ in range(length)).capitalize() + ".")
        words -= length
    return " ".join(sentences)


def html(text: str, links: Iterable[str] = (), title: str = "A page", head: str = "") -> str:
    menu = " ".join(f'<a href="{target}">link {number}</a>' for number, target in enumerate(links))
    return (
        f"<!DOCTYPE html>\n<html><head><title>{title}</title>{head}</head>\n"
        f"<body><main><p>{text}</p></main>\n<nav>{menu}</nav></body></html>\n"
    )


def response(body: str | bytes = b"", status: int = 200, headers: Headers | None = None) -> bytes:
    """A whole response. Headers may be pairs, to repeat a name; their text is sent as Latin-1."""
    payload = body.encode() if isinstance(body, str) else body
    fields = list(headers.items() if isinstance(headers, Mapping) else headers or ())
    given = {name.lower() for name, _ in fields}
    usual = [("Content-Type", "text/html; charset=utf-8"), ("Content-Length", str(len(payload)))]
    lines = "".join(f"{name}: {value}\r\n" for name, value in [p for p in usual if p[0].lower() not in given] + fields)
    return f"HTTP/1.1 {status} {responses.get(status, 'Odd')}\r\n{lines}\r\n".encode("latin-1") + payload


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    at: float
    connection: int  # counts the site's connections
    answered_at: float | None = None  # just before the last bytes were sent


@dataclass
class Stream:
    """Raw pieces of a response, `pause` seconds apart, after which the server hangs up. `Stream([])` drops it."""

    pieces: Iterable[bytes]
    pause: float = 0.0


Handler = Callable[[Request], bytes | Stream]


class Site:
    def __init__(self, web: "Web", address: str, name: str | None, tls: ssl.SSLContext | None, port: int) -> None:
        self.address = address
        self.host = name or address
        self.port = port
        self.latency = 0.0
        self.routes: dict[str, Handler] = {}
        self.fallback: Handler = lambda request: response("No such page.", 404)
        self.log: list[Request] = []
        self.connections = 0
        self._web, self._tls = web, tls
        self._server: asyncio.Server | None = None
        self._writers: set[asyncio.StreamWriter] = set()

    def url(self, path: str = "/") -> str:
        return f"{'https' if self._tls else 'http'}://{self.host}:{self.port}{path}"

    def serve(self, path: str, body: str | bytes = b"", status: int = 200, headers: Headers | None = None) -> None:
        whole = response(body, status, headers)
        self.routes[path] = lambda request: whole

    def text(self, path: str) -> str:
        """What `page` says at this path by default."""
        return prose(f"{self.host} {self.address} {path}")

    def page(
        self, path: str, links: Iterable[str] = (), title: str = "A page", text: str | None = None, head: str = ""
    ) -> None:
        self.serve(path, html(self.text(path) if text is None else text, links, title, head))

    def pages(self, *paths: str) -> None:
        for path in paths:
            self.page(path)

    def redirect(self, path: str, to: str, status: int = 301) -> None:
        self.serve(path, b"", status, {"Location": to})

    def robots(self, text: str | bytes) -> None:
        self.serve("/robots.txt", text, headers={"Content-Type": "text/plain"})

    @property
    def visits(self) -> list[Request]:
        """The log without what a crawler asks for on its own."""
        return [entry for entry in self.log if not _UNLINKED.fullmatch(entry.path)]

    @property
    def asked(self) -> list[str]:
        return [entry.path for entry in self.visits]

    def start(self) -> None:
        """Listens, after `stop` on the same port."""
        listening = asyncio.start_server(self._converse, self.address, self.port, ssl=self._tls, limit=2**20)
        self._server = self._web.call(listening)
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self) -> None:
        """Refuses connections from now on. Give such a site a reserved port, or another server may take it."""
        self._web.call(self._hang_up())

    async def _hang_up(self) -> None:
        if self._server:
            self._server.close()
        for writer in list(self._writers):
            writer.transport.abort()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        number = self.connections
        self._writers.add(writer)
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError), contextlib.closing(writer):
            while await self._answer(await _read_request(reader, number), writer):
                pass
        self._writers.discard(writer)

    async def _answer(self, request: Request, writer: asyncio.StreamWriter) -> bool:
        self.log.append(request)
        answer = self.routes.get(request.path, self.fallback)(request)
        if self.latency:
            await asyncio.sleep(self.latency)
        for piece in answer.pieces if isinstance(answer, Stream) else [answer]:
            request.answered_at = time.time()
            writer.write(piece)
            await writer.drain()
            if isinstance(answer, Stream):
                await asyncio.sleep(answer.pause)
        return not isinstance(answer, Stream)


async def _read_request(reader: asyncio.StreamReader, connection: int) -> Request:
    start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    headers = {line.partition(":")[0].lower(): line.partition(":")[2].strip() for line in lines}
    body = await reader.readexactly(int(headers.get("content-length", "0")))
    method, path = start.split(" ")[:2]
    return Request(method, path, headers, body, time.time(), connection)


class Web:
    """Sites and their name server, on one background thread."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._folder = tempfile.TemporaryDirectory(prefix="test-web-")
        self._sites: list[Site] = []
        self._addresses = (f"127.61.{high}.{low}" for high in range(1, 256) for low in range(1, 255))
        self._names_transport, self.dns = self.call(self._loop.create_datagram_endpoint(NameServer, ("127.61.0.1", 0)))

    def __enter__(self) -> "Web":
        return self

    def __exit__(self, *_: object) -> None:
        self.call(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._folder.cleanup()

    @property
    def network(self) -> dict[str, Any]:
        """The `network` setting that reaches these sites, and resolves no other name."""
        return {"allow_private": [RANGE], "dns": [self.dns.address], "ca_file": str(self.ca_file)}

    @cached_property
    def authority(self) -> Any:
        import trustme

        return trustme.CA()

    @cached_property
    def ca_file(self) -> Path:
        path = Path(self._folder.name, "ca.pem")
        self.authority.cert_pem.write_to_path(path)
        return path

    def new_address(self) -> str:
        return next(self._addresses)

    def site(self, name: str | None = None, tls: bool = False, address: str | None = None, port: int = 0) -> Site:
        """A new site. With the `address` of another, it shares that one's machine, on a port of its own."""
        address = address or self.new_address()
        context = None
        if tls:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self.authority.issue_cert(name or address).configure_cert(context)
        site = Site(self, address, name, context, port)
        site.start()
        self._sites.append(site)
        if name:
            self.dns.names[name] = address
        return site

    def call(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _shut_down(self) -> None:
        self._names_transport.close()
        for site in self._sites:
            await site._hang_up()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
