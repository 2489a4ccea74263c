"""A capture's body, unpacked within the limits, and what it appears to be."""

from dataclasses import dataclass
from functools import lru_cache

from crawlround.parse.model import Capture
from crawlround.parse.sniff import Family, sniff, without_padding
from crawlround.web.codings import decode
from crawlround.web.media_types import media_type

MAX_UNPACKED = 64 * 2**20  # for sitemaps, whose protocol allows 50 MB, and binary documents
_SHORTFALL = b"<!DOCTYPE html><!--cut short: "
_media_type = lru_cache(maxsize=256)(media_type)


@dataclass(slots=True)
class Payload:
    body: bytes  # without content codings
    header: str  # Content-Type, as sent
    declared: str
    family: Family
    type: str
    cut: str | None  # why the body is incomplete


def unpack(capture: Capture, max_size: int) -> Payload:
    header = coding = ""
    for name, value in capture.headers:
        if name == "content-type":
            header = value if "charset" in value or _media_type(value) != _media_type(header) else header
        elif name == "content-encoding":
            coding = f"{coding},{value}"
    declared, limit = _media_type(header), max_size
    body, cut = decode(capture.body, coding, limit)
    family, found = sniff(without_padding(body), declared, header)
    # A sitemap may be far larger than a page, and a PDF is of no use unless whole.
    if cut and limit < MAX_UNPACKED and (family in ("listing", "other") or capture.kind != "page"):
        more, more_cut = decode(capture.body, coding, MAX_UNPACKED)
        if family != "html" or b"<loc" in body:
            body, cut, limit = more, more_cut, MAX_UNPACKED
    reason = None
    if cut and len(body) == limit:
        reason = f"cut at {limit:,} bytes" + (" (fetch.max_size)" if limit == max_size else "")
    elif capture.truncated:
        reason = "cut short when it was fetched (see fetch.max_size and fetch.timeout)"
    elif cut:
        reason = "its compressed stream is damaged or cut short"
    elif capture.rendered and body.startswith(_SHORTFALL):
        reason = body[len(_SHORTFALL) : body.find(b"-->")].decode(errors="replace")
    return Payload(without_padding(body), header, declared, family, found, reason)


def with_shortfall(html: bytes, reason: str) -> bytes:
    """Rendered HTML that says why it is not the whole page. It says so in the archive, so a replay knows too."""
    return _SHORTFALL + reason.encode() + b"-->" + html.removeprefix(b"<!DOCTYPE html>")


def missing_end(payload: Payload) -> str | None:
    """Tika would silently salvage a part of these, which would then replace a whole earlier version."""
    end = {"application/pdf": b"%%EOF", "application/zip": b"PK\x05\x06"}.get(payload.type)
    if end is None:
        return None
    return payload.cut or (None if payload.body.rfind(end) >= 0 else "the file lacks its end")
