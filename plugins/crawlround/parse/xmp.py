"""TDMRep in a PDF's XMP metadata, which Tika does not report."""

import re
import zlib
from contextlib import suppress

_LARGEST = 4 * 2**20  # bytes of one packet
_STREAM = re.compile(rb"/Type\s*/Metadata\b.{0,600}?stream\r?\n", re.S)
_PREFIX = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["']https?://www\.w3\.org/ns/tdmrep[/#]?["']""")
_STREAMS_READ = 200  # each picture may have its own


def reserves_mining(pdf: bytes) -> bool:
    """By the last packet that says either way, since a PDF's edits are appended to it."""
    for found in reversed(list(_STREAM.finditer(pdf))[-_STREAMS_READ:]):
        packet = pdf[found.end() : found.end() + _LARGEST].partition(b"endstream")[0]
        with suppress(zlib.error):
            packet = zlib.decompressobj().decompress(packet, _LARGEST)
        for prefix in _PREFIX.findall(packet):
            if said := re.search(re.escape(prefix) + rb""":reservation\s*(?:=\s*["']|>)\s*([01])""", packet):
                return said[1] == b"1"
    return False
