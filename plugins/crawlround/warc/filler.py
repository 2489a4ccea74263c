"""The record that stands in for a purged one."""

import math
import struct
import time
import uuid
import zlib

from crawlround.warc.reader import DamagedWarcError, sha1_digest

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_STORED_HEADER, _STORED_MOST = 5, 0xFFFF  # of a deflate block without compression


def filler(length: int) -> bytes:
    """A gzip member of exactly this length, holding a valid record that says nothing."""
    blocks = math.ceil((length - len(_GZIP_HEADER) - 8) / (_STORED_HEADER + _STORED_MOST))
    room = length - len(_GZIP_HEADER) - 8 - blocks * _STORED_HEADER
    body = b"note: purged".ljust(room - len(_filler_record(b"")) - 2) + b"\r\n"
    record = _filler_record(body)
    if len(record) != room:
        raise DamagedWarcError(f"a record of {length} bytes is too short to be one of ours")
    pieces = [_GZIP_HEADER]
    for index in range(blocks):
        piece = record[index * _STORED_MOST : (index + 1) * _STORED_MOST]
        pieces += [struct.pack("<BHH", index == blocks - 1, len(piece), len(piece) ^ 0xFFFF), piece]
    return b"".join([*pieces, struct.pack("<II", zlib.crc32(record), len(record) & 0xFFFFFFFF)])


def _filler_record(body: bytes) -> bytes:
    head = (
        f"WARC/1.1\r\nWARC-Type: metadata\r\nWARC-Record-ID: <{uuid.uuid4().urn}>\r\n"
        f"WARC-Date: {time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())}\r\nContent-Type: application/warc-fields\r\n"
        f"WARC-Block-Digest: {sha1_digest(body)}\r\nContent-Length: {len(body):010d}\r\n\r\n"
    )
    return head.encode() + body + b"\r\n\r\n"
