"""Parsed pages on their way from one pass of `parse` to the next. The files never outlast an attempt."""

import marshal
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.parse.model import ParsedPage

OutcomeRow = dict[str, Any]  # a row of `outcomes`

_LINK_FIELDS = ("links", "anchors", "nofollow", "link_dates", "sources")  # the first pass has dealt with them
_FIELDS = [field.name for field in fields(ParsedPage) if field.name not in _LINK_FIELDS]
_VALUES = attrgetter(*_FIELDS)
_CODEC = pa.Codec("lz4_raw")


class PageFile(NamedTuple):
    path: str
    hosts: np.ndarray
    hashes: np.ndarray


def write_page(stream: BinaryIO, outcome: OutcomeRow, parsed: ParsedPage) -> None:
    data = marshal.dumps((outcome, _VALUES(parsed)))
    packed = _CODEC.compress(data)
    stream.write(len(data).to_bytes(4) + len(packed).to_bytes(4))
    stream.write(packed)


def read_pages(stream: BinaryIO) -> Iterator[tuple[OutcomeRow, ParsedPage]]:
    while sizes := stream.read(8):
        packed = stream.read(int.from_bytes(sizes[4:]))
        outcome, values = marshal.loads(_CODEC.decompress(packed, int.from_bytes(sizes[:4])))
        yield outcome, ParsedPage(**dict(zip(_FIELDS, values, strict=True)))
