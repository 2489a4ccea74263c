"""Reads the store's WARC files record by record, and makes the fillers that stand in for purged records."""

import json
import math
import struct
import time
import uuid
import zlib
from base64 import b32encode
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha1
from typing import Any, BinaryIO

from isal import isal_zlib

_CHUNK = 1 << 14
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_STORED_HEADER, _STORED_MOST = 5, 0xFFFF  # of a deflate block without compression


class DamagedWarcError(Exception):
    pass


@dataclass
class Record:
    offset: int
    packed: bytes  # its gzip member
    fields: dict[str, str]  # names in lower case
    block: bytes

    @property
    def url(self) -> str | None:
        return self.fields.get("warc-target-uri")

    def fault(self) -> str | None:
        if not self.fields.get("content-length", "").isdigit() or int(self.fields["content-length"]) != len(self.block):
            return "is not of its stated length"
        if self.fields.get("warc-block-digest") != _digest(self.block):
            return "does not match its block digest"
        stated = self.fields.get("warc-payload-digest")
        if stated and stated != _digest(self.block.partition(b"\r\n\r\n")[2]):
            return "does not match its payload digest"
        return None


def read_records(stream: BinaryIO) -> Iterator[Record]:
    """Holds one record at a time. Raises DamagedWarcError where no further record can be found."""
    offset, data = 0, b""
    while data := data or stream.read(_CHUNK):
        inflater, packed, plain = isal_zlib.decompressobj(31), [], []
        while not inflater.eof:
            if not (data := data or stream.read(_CHUNK)):
                raise DamagedWarcError(f"the record at offset {offset} is cut short")
            try:
                plain.append(inflater.decompress(data))
            except isal_zlib.error:  # type: ignore[misc]
                raise DamagedWarcError(f"the record at offset {offset} cannot be decompressed") from None
            packed.append(data[: len(data) - len(inflater.unused_data)])
            data = inflater.unused_data
        head, _, rest = b"".join(plain).partition(b"\r\n\r\n")
        lines = (line.partition(":") for line in head.decode(errors="replace").split("\r\n")[1:])
        record = Record(offset, b"".join(packed), {name.lower(): text.strip() for name, _, text in lines}, rest[:-4])
        yield record
        offset += len(record.packed)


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
        f"WARC-Block-Digest: {_digest(body)}\r\nContent-Length: {len(body):010d}\r\n\r\n"
    )
    return head.encode() + body + b"\r\n\r\n"


def index_path(warc: str) -> str:
    return warc.removesuffix(".warc.gz") + ".cdxj"


def index_entry(line: bytes) -> dict[str, Any]:
    """Raises ValueError if the line is damaged."""
    entry = json.loads(line.split(b" ", 2)[-1])
    if not isinstance(entry, dict) or not {"url", "offset", "length"} <= entry.keys():
        raise ValueError("not an index line")
    return entry


def _digest(data: bytes) -> str:
    return "sha1:" + b32encode(sha1(data).digest()).decode()
