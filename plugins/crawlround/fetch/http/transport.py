"""Single HTTP exchanges on libcurl's multi interface. Knows nothing of manners, and resolves no name."""

import asyncio
import errno
import os
import selectors
import ssl
import time
from pathlib import Path

import pycurl

from crawlround.causes import Cause, Reason
from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.fetch.http.lenient import read_leniently
from crawlround.web.messages import (
    BROKE_OFF,
    LONG_HEAD,
    MALFORMED,
    TIMED_OUT,
    Body,
    Failure,
    Request,
    Response,
    common_headers,
)

CONNECT_TIMEOUT = 15.0

_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}
_E_TOO_LARGE = 100
_FAILURES = {
    pycurl.E_COULDNT_CONNECT: Failure(Reason(Cause.CONNECTION_FAILED, "could not connect"), unreached=True),
    pycurl.E_COULDNT_RESOLVE_PROXY: Failure(Reason(Cause.CONNECTION_FAILED, "could not connect"), unreached=True),
    pycurl.E_SSL_CONNECT_ERROR: Failure(Reason(Cause.TLS_FAILED, "TLS handshake failed"), unreached=True),
    pycurl.E_GOT_NOTHING: Failure(Reason(Cause.CONNECTION_FAILED, "connection closed without a response")),
    pycurl.E_PARTIAL_FILE: BROKE_OFF,
    pycurl.E_RECV_ERROR: BROKE_OFF,
    pycurl.E_SEND_ERROR: Failure(Reason(Cause.CONNECTION_FAILED, "connection closed without a response")),
    pycurl.E_URL_MALFORMAT: Failure(Reason(Cause.CONNECTION_FAILED, "URL cannot be requested")),
    pycurl.E_UNSUPPORTED_PROTOCOL: MALFORMED,
    pycurl.E_FTP_WEIRD_SERVER_REPLY: MALFORMED,
    pycurl.E_BAD_CONTENT_ENCODING: MALFORMED,
    _E_TOO_LARGE: LONG_HEAD,
}


class Transport:
    def __init__(self, settings: Settings, folder: Path, kept_connections: int) -> None:
        self._settings, self._folder = settings, folder
        self._common = [f"{name}: {value}".encode("latin-1") for name, value in common_headers(settings.agent)]
        self._trusted = _trusted_certificates(settings.network.ca_file, folder)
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

    async def send(self, request: Request, address: str | None, timeout: float) -> Response:
        """Connects to `address` whatever the URL says; None is for the proxy."""
        response = Response(request, time.time(), Body(request.limit, self._folder), address)
        headers = self._common + [f"{name}: {value}".encode("latin-1") for name, value in request.headers]
        if request.lenient:
            await read_leniently(response, headers, self._trusted, timeout)
        else:
            await self._transfer(response, headers, timeout)
        if response.body.error:
            raise response.body.error
        return response

    async def _transfer(self, response: Response, headers: list[bytes], timeout: float) -> None:
        lines: list[bytes] = []
        curl = self._idle.pop() if self._idle else self._new_handle()
        self._prepare(curl, response, headers, timeout)
        curl.setopt(pycurl.HEADERFUNCTION, lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, response.body.write)
        ended = self._running[curl] = self._loop.create_future()
        self._multi.add_handle(curl)
        try:
            code = await ended
        finally:
            if self._running.pop(curl, None):
                self._multi.remove_handle(curl)
        if code and not response.body.cut:
            response.failure = _failure(curl, code)
        if not response.failure or (response.failure is not MALFORMED and curl.getinfo(pycurl.RESPONSE_CODE)):
            response.read_head(lines)
        if not response.status and not response.failure:
            response.failure = MALFORMED
        if response.request.form is None:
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
        if self._settings.network.ca_file:
            Path(self._trusted).unlink(missing_ok=True)

    def _new_handle(self) -> pycurl.Curl:
        curl = pycurl.Curl()
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.NOSIGNAL, 1)
        curl.setopt(pycurl.PATH_AS_IS, 1)
        curl.setopt(pycurl.HTTP_CONTENT_DECODING, 0)
        curl.setopt(pycurl.BUFFERSIZE, 65536)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, int(CONNECT_TIMEOUT * 1000))
        curl.setopt(pycurl.CAINFO, os.fsencode(self._trusted))
        curl.unsetopt(pycurl.CAPATH)  # with one, libcurl loads the certificates anew for each connection
        # Both are set even when empty, so that the environment's proxy variables have no say.
        curl.setopt(pycurl.PROXY, self._settings.network.proxy or "")
        curl.setopt(pycurl.NOPROXY, "")
        if self._settings.network.proxy:
            curl.setopt(pycurl.PROXY_CAINFO, os.fsencode(self._trusted))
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


def _failure(curl: pycurl.Curl, code: int) -> Failure:
    if (tunnel := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        return Failure(Reason(Cause.PROXY_FAILED, f"the proxy answered HTTP {tunnel}"), unreached=True)
    if code == pycurl.E_OPERATION_TIMEDOUT:
        if curl.getinfo(pycurl.REQUEST_SIZE):
            return TIMED_OUT
        return Failure(Reason(Cause.TIMED_OUT, "timed out connecting"), unreached=True, timed_out=True)
    if code == pycurl.E_COULDNT_CONNECT and curl.getinfo(pycurl.OS_ERRNO) == errno.ECONNREFUSED:
        return Failure(Reason(Cause.CONNECTION_FAILED, "connection refused"), unreached=True)
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        return Failure(Reason(Cause.TLS_FAILED, _certificate_fault(curl.errstr_raw())), unreached=True)
    if code == pycurl.E_SSL_CACERT_BADFILE:
        raise CrawlError("The trusted certificates could not be loaded. network.ca_file must be a PEM file.")
    return _FAILURES.get(code) or Failure(Reason(Cause.CONNECTION_FAILED, f"transfer failed (libcurl error {code})"))


def _certificate_fault(message: bytes) -> str:
    if b"expired" in message:
        return "TLS certificate has expired"
    if b"subject name" in message:
        return "TLS certificate is for another name"
    return "TLS certificate is not trusted: for a private CA, set network.ca_file"


def _trusted_certificates(ca_file: str | None, folder: Path) -> str:
    """A file of the machine's authorities, and the user's own beside them."""
    public = ssl.get_default_verify_paths().cafile
    if not public:
        import certifi

        public = certifi.where()
    if not ca_file:
        return public
    try:
        private = Path(ca_file).read_bytes()
    except OSError as error:
        raise CrawlError(f"network.ca_file cannot be read where the fetch runs: {error}") from None
    if b"CERTIFICATE-----" not in private:
        raise CrawlError(f"network.ca_file holds no certificate in PEM form: {ca_file}")
    both = folder / "trusted.pem"
    both.write_bytes(Path(public).read_bytes() + b"\n" + private)
    return str(both)
