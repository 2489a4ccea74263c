"""Undoes content codings. The bytes are believed before the label, and output never grows far past the limit."""

import io
import re
from collections.abc import Callable, Iterator
from typing import Any

import brotli
import zstandard
from isal import isal_zlib

MAX_LAYERS = 5
MAX_GZIP_MEMBERS = 10_000
_STEP = 16 * 1024
_GZIP, _ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"
_LABELS = {"gzip", "x-gzip", "deflate", "x-deflate", "br", "zstd"}
_UNPACKED = re.compile(rb"%PDF-|PK\x03\x04|\xff\xfe|\xfe\xff|[^\x00-\x08\x0e-\x1a\x1c-\x1f]*\Z")
# A gzip header that breaks off gives an IndexError or a ValueError.
_DAMAGE: tuple[Any, ...] = (EOFError, IndexError, ValueError, isal_zlib.error, brotli.error, zstandard.ZstdError)

# Yields pieces of output, given the most that is of use. Raises EOFError if the stream ends early.
Unpacker = Callable[[bytes, int], Iterator[bytes]]


def decode(body: bytes, content_encoding: str | None, limit: int) -> tuple[bytes, bool]:
    """At most `limit` bytes of the content, and whether there was more or the stream broke off. Never raises.

    Gzip and zstd are undone even without a label, which also opens files such as sitemap.xml.gz.
    """
    labels = []
    if content_encoding:
        labels = [label for label in re.findall(r"[\w-]+", content_encoding.lower()) if label in _LABELS]
    cut = False
    for _ in range(MAX_LAYERS):
        label = labels.pop() if labels else None
        if body.startswith((_GZIP, _ZSTD)):
            body, whole = _gather(_gunzip if body.startswith(_GZIP) else _unzstd, body, limit)
        elif label:
            body, whole = _guess(body, label, limit)
        else:
            break
        cut = cut or not whole
    return body[:limit], cut or len(body) > limit


def _gather(unpack: Unpacker, body: bytes, limit: int) -> tuple[bytes, bool]:
    # An inner layer may be a little longer than its content.
    most = limit + 1024
    pieces, size, whole = [], 0, True
    try:
        for piece in unpack(body, most):
            pieces.append(piece)
            size += len(piece)
            if size >= most:
                whole = False
                break
    except _DAMAGE:  # what came before the fault is still good
        whole = False
    return b"".join(pieces), whole


def _guess(body: bytes, label: str, limit: int) -> tuple[bytes, bool]:
    """Deflate and brotli have no signature, so try them; text that was never packed can pass for a broken stream."""
    named = {"br": _unbrotli, "deflate": _inflate, "x-deflate": _inflate}.get(label)
    plain = _UNPACKED.match(body, 0, 256) is not None
    order = (_unbrotli, _unzlib, _inflate) if label == "br" else (_unzlib, _inflate, _unbrotli)
    best = body, True
    for unpack in order:
        content, whole = _gather(unpack, body, limit)
        expected = unpack in (named, _unzlib)
        if whole and (content or (expected and len(body) <= 8)):
            return content, True
        if len(content) > limit:
            return content, False
        if content and expected and not plain and best[1]:
            best = content, False
    return best


def _deflate_stream(body: bytes, start: int, most: int, ends: list[int]) -> Iterator[bytes]:
    """Appends the offset at which the stream ended to `ends`."""
    inflater = isal_zlib.decompressobj(-15)
    for at in range(start, len(body), _STEP):
        yield inflater.decompress(body[at : at + _STEP], most)
        if inflater.eof:
            ends.append(min(at + _STEP, len(body)) - len(inflater.unused_data))
            return
    raise EOFError


def _inflate(body: bytes, most: int) -> Iterator[bytes]:
    ends: list[int] = []
    yield from _deflate_stream(body, 0, most, ends)
    if len(body) - ends[0] > 8:  # a stream that ends with much left over is a coincidence
        raise EOFError


def _unzlib(body: bytes, most: int) -> Iterator[bytes]:
    if len(body) < 2 or body[0] & 0x8F != 8 or (body[0] * 256 + body[1]) % 31:
        raise EOFError
    yield from _deflate_stream(body, 2, most, [])


def _gunzip(body: bytes, most: int) -> Iterator[bytes]:
    """Like browsers, this minds neither a wrong or missing checksum nor junk after the last member."""
    at = 0
    for _ in range(MAX_GZIP_MEMBERS):
        flags, at = body[at + 3], at + 10
        if flags & 4:  # extra field
            at += 2 + int.from_bytes(body[at : at + 2], "little")
        for string in (8, 16):  # file name, comment
            if flags & string:
                at = body.index(b"\0", at) + 1
        ends: list[int] = []
        yield from _deflate_stream(body, at + (flags & 2), most, ends)
        at = ends[0] + 8
        if not body.startswith(_GZIP, at):
            return
    raise EOFError


def _unbrotli(body: bytes, most: int) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    for at in range(0, len(body), _STEP):
        piece = decoder.process(body[at : at + _STEP], output_buffer_limit=2**20)
        while piece:
            yield piece
            if decoder.is_finished():
                return
            piece = decoder.process(b"", output_buffer_limit=2**20)
    if not decoder.is_finished():
        raise EOFError


def _unzstd(body: bytes, most: int) -> Iterator[bytes]:
    # This interface has no cap on its output, but 256 bytes of input cannot yield more than 8 MB.
    context, source = zstandard.ZstdDecompressor(), io.BytesIO(body)
    while True:
        frame = context.decompressobj()
        while not frame.eof:
            if not (packed := source.read(256)):
                raise EOFError
            yield frame.decompress(packed)
        if not body.startswith(_ZSTD, source.seek(-len(frame.unused_data), io.SEEK_CUR)):
            return
