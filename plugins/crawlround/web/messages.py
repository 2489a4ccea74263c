"""Requests and responses, as the parts of the fetcher hand them to each other."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from crawlround.causes import Cause, Reason

Header = tuple[str, str]  # text is Latin-1, so that every byte survives

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_IN_MEMORY = 256 * 1024


@dataclass(slots=True, repr=False)
class Request:
    url: str
    limit: int  # bytes of body to keep
    position: int  # in the fetch list, of the item that it serves
    headers: list[Header] = field(default_factory=list)  # besides those that every request has
    form: bytes | None = None  # makes it a POST
    secret_headers: frozenset[str] = frozenset()  # names to redact, in lower case, besides the well-known ones
    anonymous: bool = False  # sent without `fetch.headers` that are a site's own or secret
    unwanted: "Callable[[Response], object] | None" = None  # asked once the head is in; if so, the body is left unread
    handshake_only: bool = False  # nothing is sent or verified; the response has only the server's certificates
    method: str | None = None  # with `form`, another than POST
    lenient: bool = False  # to be read without libcurl
    is_owed: bool = False  # sent even if the fetch is ending early, for what came before it means little alone
    is_expected: bool = False  # a seed or a stored page, so that a refusal speaks against the login and not the URL


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a transfer did not end properly."""

    reason: Reason
    unreached: bool = False  # no request was sent, so another address may be tried
    timed_out: bool = False


MALFORMED = Failure(Reason(Cause.BAD_RESPONSE, "malformed HTTP response"))
LONG_HEAD = Failure(Reason(Cause.BAD_RESPONSE, "response headers too large"))
BROKE_OFF = Failure(Reason(Cause.BAD_RESPONSE, "response broke off"))
TIMED_OUT = Failure(Reason(Cause.TIMED_OUT, "timed out"), timed_out=True)
BROKEN_HTTP2 = Failure(Reason(Cause.BAD_RESPONSE, "the HTTP/2 exchange failed"))
NO_ISSUER = Failure(
    Reason(
        Cause.TLS_FAILED,
        "TLS certificate is not trusted: its chain lacks an intermediate, or it is from a private CA, "
        "for which set network.ca_file",
    ),
    unreached=True,
)


class Body:
    """Up to `limit` bytes. Large ones lie on disk, so that hundreds of transfers need little memory."""

    __slots__ = ("_file", "_folder", "_limit", "_pieces", "cut", "error", "size")

    def __init__(self, limit: int, folder: Path) -> None:
        self._limit, self._folder = limit, folder
        self._pieces: list[bytes] = []
        self._file: IO[bytes] | None = None
        self.size = 0
        self.cut = False
        self.error: OSError | None = None

    def write(self, piece: bytes) -> int | None:
        """libcurl's write callback: 0 ends the transfer."""
        if self.size + len(piece) > self._limit:
            piece, self.cut = piece[: self._limit - self.size], True
        self.size += len(piece)
        self._pieces.append(piece)
        if self.size > _IN_MEMORY:
            try:
                self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                self._file.writelines(self._pieces)
            except OSError as error:
                self.error = error
                return 0
            self._pieces.clear()
        return 0 if self.cut else None

    def read(self) -> bytes:
        if self._file is None:
            return b"".join(self._pieces)
        self._file.seek(0)
        return self._file.read()

    def __del__(self) -> None:
        if self._file:
            self._file.close()


@dataclass(slots=True, repr=False)
class Response:
    request: Request
    at: float  # when the request began
    body: Body
    address: str | None = None
    status: int = 0  # 0 unless a whole head arrived
    version: str = "HTTP/1.1"
    phrase: str = ""
    headers: list[Header] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # the first value for each name, in lower case
    failure: Failure | None = None
    certificates: list[str] | None = None  # in PEM form, after a handshake alone
    source: str | None = None  # the URL in a web archive that this was copied from

    def read_head(self, lines: list[bytes]) -> None:
        """Takes the last head in `lines`, which may also hold interim responses, a proxy's, and trailers."""
        start = len(lines) - 1
        while start >= 0 and lines[start][:5].upper() != b"HTTP/":
            start -= 1
        if start < 0:
            return
        first, *rest = b"".join(lines[start:]).decode("latin-1").split("\n")
        headers: list[Header] = []
        for line in rest[:-1]:
            if line in ("", "\r"):
                break
            if line[0] in " \t" and headers:
                headers[-1] = (headers[-1][0], headers[-1][1] + " " + line.strip(" \t\r"))
                continue
            name, colon, value = line.partition(":")
            if colon:
                headers.append((name.rstrip(), value.strip(" \t\r").replace("\r", " ")))
        else:
            return
        version, status, phrase, *_ = [*first.split(None, 2), "", ""]
        if len(status) == 3 and status.isdecimal() and int(status) >= 200:
            self.version, self.status, self.phrase = version, int(status), phrase.strip()
            self.set_headers(headers)

    def set_headers(self, headers: list[Header]) -> None:
        self.headers = headers
        self.fields = {name.lower(): value for name, value in reversed(headers)}

    def values(self, name: str) -> list[str]:
        return [value for other, value in self.headers if other.lower() == name]

    def decoded(self, limit: int) -> tuple[bytes, bool]:
        """The body without its content codings, and whether some of it is missing."""
        from crawlround.web.codings import decode

        content, cut = decode(self.body.read(), ", ".join(self.values("content-encoding")) or None, limit)
        return content, cut or self.body.cut

    @property
    def location(self) -> str | None:
        """Where a redirect points, with raw bytes escaped as a browser escapes them."""
        value = self.fields.get("location") if self.status in REDIRECTS else None
        if not value or value.isascii():
            return value or None
        return "".join(char if char < "\x80" else f"%{ord(char):02X}" for char in value)


def common_headers(agent: str) -> list[Header]:
    return [
        ("User-Agent", as_header(agent)),
        ("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
        ("Accept-Language", "*"),  # some servers fail without one; this one leaves the choice to them
        ("Accept-Encoding", "gzip, deflate, br, zstd"),
    ]


def overlaid(usual: list[Header], own: list[Header]) -> list[Header]:
    """Both lists, with `own` in place of the usual ones of the same name. Cookies add up, in one header."""
    if not own:
        return usual
    names = {name.lower() for name, _ in own} | {"cookie"}
    cookies = "; ".join(value for name, value in (*usual, *own) if name.lower() == "cookie")
    kept = [header for header in usual if header[0].lower() not in names]
    kept += [header for header in own if header[0].lower() != "cookie"]
    return [*kept, ("Cookie", cookies)] if cookies else kept


def as_header(text: str) -> str:
    """Any text as one header value, in UTF-8."""
    return " ".join(text.replace("\0", "").splitlines()).encode().decode("latin-1")


def target_of(url: str) -> str:
    """The path and query."""
    return url[url.index("/", 8) :]
