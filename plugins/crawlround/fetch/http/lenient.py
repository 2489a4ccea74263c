"""A second try at a response that libcurl refuses and browsers show.

Such a response has a header line without a colon, a NUL, a Content-Length that is no number, or the like.
"""

import asyncio
import ssl
from urllib.parse import urlsplit

from crawlround.web.messages import BROKE_OFF, MALFORMED, TIMED_OUT, Response, target_of

_HEAD_LIMIT = 256 * 1024
_PIECE = 64 * 1024


async def read_leniently(response: Response, headers: list[bytes], trusted: str, timeout: float) -> None:
    """Sends the response's request to its address, on a connection of its own, and fills the response in."""
    url = urlsplit(response.request.url)
    tls = ssl.create_default_context(cafile=trusted) if url.scheme == "https" else None
    start = f"GET {target_of(response.request.url)} HTTP/1.1\r\nHost: {url.netloc}\r\nConnection: close".encode()
    writer = None
    try:
        async with asyncio.timeout(timeout):
            reader, writer = await asyncio.open_connection(
                response.address,
                url.port or (443 if tls else 80),
                ssl=tls,
                server_hostname=url.hostname if tls else None,
                limit=_HEAD_LIMIT,
            )
            writer.write(b"\r\n".join([start, *headers, b"", b""]))
            await _read_head(reader, response)
            await _read_body(reader, response)
    except TimeoutError:
        response.failure = TIMED_OUT
    except (OSError, EOFError, ValueError):
        response.failure = BROKE_OFF if response.status else MALFORMED
    finally:
        if writer:
            writer.transport.abort()


async def _read_head(reader: asyncio.StreamReader, response: Response) -> None:
    lines: list[bytes] = []
    size = 0
    while not response.status:
        line = await reader.readline()
        size += len(line)
        if not line or size > _HEAD_LIMIT:
            raise EOFError
        lines.append(line.replace(b"\0", b" "))
        if line in (b"\r\n", b"\n"):
            response.read_head(lines)
            lines.clear()


async def _read_body(reader: asyncio.StreamReader, response: Response) -> None:
    if response.status in (204, 304) or response.location:
        return
    if response.request.unwanted and response.request.unwanted(response):
        return
    if "chunked" in ",".join(response.values("transfer-encoding")).lower():
        while not response.body.cut and (size := int((await reader.readline()).partition(b";")[0], 16)) > 0:
            await _copy(reader, response, size)
            await reader.readline()
        return
    lengths = set(response.values("content-length"))
    await _copy(reader, response, int(length) if len(lengths) == 1 and (length := lengths.pop()).isdecimal() else None)


async def _copy(reader: asyncio.StreamReader, response: Response, size: int | None) -> None:
    """`size` bytes, or all until the connection closes."""
    while size != 0:
        piece = await reader.read(min(size or _PIECE, _PIECE))
        if not piece and size:
            raise EOFError
        if not piece or response.body.write(piece) == 0:
            return
        size = size and size - len(piece)
