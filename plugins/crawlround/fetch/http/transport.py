"""Single HTTP exchanges on libcurl's multi interface. Knows nothing of manners, and resolves no name."""

import asyncio
import os
import selectors
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pycurl

from crawlround.config.model import Settings
from crawlround.fetch.http.failures import failure_of
from crawlround.fetch.http.lenient import read_leniently
from crawlround.web.messages import (
    MALFORMED,
    Body,
    Request,
    Response,
    common_headers,
    overlaid,
)
from crawlround.web.trust import trusted_bundle

CONNECT_TIMEOUT = 15.0

_NO_PARTIAL_CHAIN = 1 << 2
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


@dataclass(slots=True)
class Quirks:
    """What one host needs and others do not."""

    http1: bool = False  # its HTTP/2 is broken
    bundle: str | None = None  # the trusted certificates, with the intermediates that it leaves out
    has_sought_chain: bool = False


class Transport:
    def __init__(self, settings: Settings, folder: Path, kept_connections: int) -> None:
        self._settings, self._folder = settings, folder
        self._common = common_headers(settings.agent)
        self.trusted = trusted_bundle(settings.network.ca_file, folder)
        self._loop = asyncio.get_running_loop()
        # A selector of our own inside the event loop's: libcurl changes its sockets with every request, and
        # telling the loop each time would cost more than the request.
        self._selector = selectors.DefaultSelector()
        self._loop.add_reader(self._selector.fileno(), self._pump)
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)
        self._multi.setopt(pycurl.M_MAXCONNECTS, kept_connections)
        self._timer: asyncio.TimerHandle | None = None
        self._idle: list[pycurl.Curl] = []
        self._running: dict[pycurl.Curl, asyncio.Future[int]] = {}
        self.proxy_pin: str | None = None  # "name:port:address", if the proxy has a name

    async def send(self, request: Request, address: str | None, timeout: float, quirks: Quirks) -> Response:
        """Connects to `address` whatever the URL says; None is for the proxy."""
        response = Response(request, time.time(), Body(request.limit, self._folder), address)
        headers = [f"{name}: {value}".encode("latin-1") for name, value in overlaid(self._common, request.headers)]
        if request.lenient:
            await read_leniently(response, headers, quirks.bundle or self.trusted, timeout)
        else:
            await self._transfer(response, headers, timeout, quirks)
        if response.body.error:
            raise response.body.error
        return response

    async def _transfer(self, response: Response, headers: list[bytes], timeout: float, quirks: Quirks) -> None:
        request = response.request
        lines: list[bytes] = []
        # Only handles with the usual options are used again. Connections are kept apart from them.
        is_usual = request.form is None and not (request.handshake_only or quirks.http1 or quirks.bundle)
        curl = self._idle.pop() if self._idle and is_usual else self._new_handle()
        if not is_usual:
            _adapt(curl, request, quirks)
        self._prepare(curl, response, headers, timeout)
        curl.setopt(pycurl.HEADERFUNCTION, lines.append)
        curl.setopt(
            pycurl.WRITEFUNCTION, _unless_unwanted(response, lines) if request.unwanted else response.body.write
        )
        ended = self._running[curl] = self._loop.create_future()
        self._multi.add_handle(curl)
        try:
            code = await ended
        finally:
            if self._running.pop(curl, None):
                self._multi.remove_handle(curl)
        if code and not response.body.cut:
            response.failure = failure_of(curl, code)
        if request.handshake_only:
            sent = [] if code else curl.getinfo_raw(pycurl.INFO_CERTINFO)
            response.certificates = [text.decode() for fields in sent for name, text in fields if name == b"Cert"]
        if not response.status and (
            not response.failure or (response.failure is not MALFORMED and curl.getinfo(pycurl.RESPONSE_CODE))
        ):
            response.read_head(lines)
        if not response.status and not response.failure:
            response.failure = MALFORMED
        if is_usual:
            curl.setopt(pycurl.WRITEFUNCTION, len)  # lets go of the body
            self._idle.append(curl)
        else:
            curl.close()

    def close(self) -> None:
        self._loop.remove_reader(self._selector.fileno())
        for curl in self._idle:
            curl.close()
        self._multi.close()
        self._selector.close()
        if self._timer:
            self._timer.cancel()

    def _new_handle(self) -> pycurl.Curl:
        curl = pycurl.Curl()
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.NOSIGNAL, 1)
        curl.setopt(pycurl.PATH_AS_IS, 1)
        curl.setopt(pycurl.HTTP_CONTENT_DECODING, 0)
        curl.setopt(pycurl.BUFFERSIZE, 65536)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, int(CONNECT_TIMEOUT * 1000))
        curl.setopt(pycurl.CAINFO, os.fsencode(self.trusted))
        curl.unsetopt(pycurl.CAPATH)  # with one, libcurl loads the certificates anew for each connection
        # Both are set even when empty, so that the environment's proxy variables have no say.
        curl.setopt(pycurl.PROXY, self._settings.network.proxy or "")
        curl.setopt(pycurl.NOPROXY, "")
        if self._settings.network.proxy:
            curl.setopt(pycurl.PROXY_CAINFO, os.fsencode(self.trusted))
        if self.proxy_pin:
            curl.setopt(pycurl.RESOLVE, [self.proxy_pin])
        return curl

    def _prepare(self, curl: pycurl.Curl, response: Response, headers: list[bytes], timeout: float) -> None:
        request, address = response.request, response.address
        curl.setopt(pycurl.URL, request.url.encode())
        curl.setopt(pycurl.TIMEOUT_MS, int(timeout * 1000) or 1)
        if address:
            curl.setopt(pycurl.CONNECT_TO, [f"::[{address}]:" if ":" in address else f"::{address}:"])
        if request.form is not None:
            curl.setopt(pycurl.POSTFIELDS, request.form)
            headers.append(b"Expect:")
            if request.method:
                curl.setopt(pycurl.CUSTOMREQUEST, request.method)
        curl.setopt(pycurl.HTTPHEADER, headers)

    def _watch(self, what: int, socket: int, *_: object) -> None:
        try:
            if what == pycurl.POLL_REMOVE:
                self._selector.unregister(socket)
            elif what in _EVENTS:
                self._selector.register(socket, _EVENTS[what])
        except KeyError:
            if what in _EVENTS:
                self._selector.modify(socket, _EVENTS[what])

    def _set_timer(self, milliseconds: int) -> None:
        """Only ever brings the timer forward: ringing early is harmless, and cheaper than moving it."""
        if milliseconds < 0:
            return
        when = self._loop.time() + milliseconds / 1000
        if self._timer:
            if self._timer.when() <= when:
                return
            self._timer.cancel()
        self._timer = self._loop.call_at(when, self._ring)

    def _ring(self) -> None:
        self._timer = None
        self._pump()  # what has arrived must not count as timed out
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()
        self._set_timer(self._multi.timeout())

    def _pump(self) -> None:
        for key, events in self._selector.select(0):
            self._multi.socket_action(key.fd, events)  # libcurl's bits for reading and writing are the same
        self._collect()

    def _collect(self) -> None:
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._end(curl, 0)
        for curl, code, _message in failed:
            self._end(curl, code)

    def _end(self, curl: pycurl.Curl, code: int) -> None:
        ended = self._running.pop(curl)
        self._multi.remove_handle(curl)
        if not ended.done():
            ended.set_result(code)


def _adapt(curl: pycurl.Curl, request: Request, quirks: Quirks) -> None:
    if quirks.http1:
        curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
    if quirks.bundle:
        curl.setopt(pycurl.CAINFO, os.fsencode(quirks.bundle))
        curl.setopt(pycurl.SSL_OPTIONS, _NO_PARTIAL_CHAIN)  # or the intermediates would count as roots
    if request.handshake_only:
        curl.setopt(pycurl.CONNECT_ONLY, 1)
        curl.setopt(pycurl.SSL_VERIFYPEER, 0)
        curl.setopt(pycurl.OPT_CERTINFO, 1)


def _unless_unwanted(response: Response, lines: list[bytes]) -> Callable[[bytes], int | None]:
    """A write callback that shows the head to `Request.unwanted` before it takes the first piece."""

    def write(piece: bytes) -> int | None:
        if not response.status and response.request.unwanted:
            response.read_head(lines)
            if response.request.unwanted(response):
                response.body.cut = True
                return 0
        return response.body.write(piece)

    return write
