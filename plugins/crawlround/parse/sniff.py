"""Tells what a body is. Its leading bytes count for more than the type that the server claims."""

import re
from typing import Literal

from crawlround.web.charset import utf16_of

Family = Literal["html", "listing", "text", "other"]  # a listing is an XML sitemap or feed

HTML_TYPES = ("text/html", "application/xhtml+xml")
VAGUE_TYPES = ("", "*/*", "unknown/unknown", "application/unknown", "application/octet-stream", "binary/octet-stream")
_WINDOW = 4096

_USUAL_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+)?<(?:!doctype\s+html|html)[\s>]", re.I)
_SIGNATURES = {
    "application/pdf": rb"%PDF-\d",
    "application/rtf": rb"\{\\rtf",
    "application/postscript": rb"%!PS",
    "application/zip": rb"PK\x03\x04",
    "application/x-ole-storage": rb"\xd0\xcf\x11\xe0",
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "audio/mpeg": rb"ID3[\x02-\x04]",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.S)
_PADDING = re.compile(rb"(?:\xef\xbb\xbf|\s)+")
_LATE_PDF = re.compile(rb"%PDF-\d\.\d\s*[\r\n](?:%[\x80-\xff]|\d+ \d+ obj)")
_FIRST_TAG = re.compile(rb"(?:\xef\xbb\xbf|\s|<!--.*?-->|<\?[^>]*>|<!(?!--)[^>\[]*(?:\[.*?\]\s*)?>)*+<([\w:.-]+)", re.S)
_LISTING_ROOT = re.compile(rb"<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed|RDF(?=.*purl\.org/rss/1))[\s>/]", re.S)
_HTML_TAG = re.compile(
    rb"head|body|title|meta|link|base|script|style|iframe|frameset|h[1-6]|div|p|a|b|br|font|table"
    rb"|main|nav|header|section|article|center|form|ul|ol|span|pre|img"
)
_LATE_HTML = re.compile(rb"<!doctype\s+html|<html[\s>]", re.I)
_CONTROLS = bytes([*range(9), 11, *range(14, 26), *range(28, 32)])


def without_padding(body: bytes) -> bytes:
    """Download scripts often print a blank line or a byte-order mark before the file."""
    padding = _PADDING.match(body, 0, 256)
    return body[padding.end() :] if padding and _SIGNATURE.match(body, padding.end()) else body


def sniff(body: bytes, declared: str, content_type: str = "") -> tuple[Family, str]:
    """The family and the likeliest media type. `declared` is `media_type(content_type)`."""
    if _USUAL_HTML.match(body, 0, _WINDOW):
        return "html", declared if declared in HTML_TYPES else "text/html"
    head = body[:_WINDOW]
    if signature := _SIGNATURE.match(head):
        return "other", list(_SIGNATURES)[(signature.lastindex or 1) - 1]
    if _LATE_PDF.search(head, 0, 1100):
        return "other", "application/pdf"
    if wide := utf16_of(head, content_type):
        head = head.decode(wide, "replace").encode()
    tag = _FIRST_TAG.match(head)
    name = tag[1].lower() if tag else b""
    if _is_listing(head, tag, declared):
        return "listing", declared
    if name == b"svg":
        return "other", "image/svg+xml"
    textual = declared.startswith("text/") and declared not in HTML_TYPES
    # Markdown and the like may well begin with a tag.
    if name == b"html" or (_HTML_TAG.fullmatch(name) and not textual and not declared.endswith("xml")):
        return "html", declared if declared in HTML_TYPES else "text/html"
    if name and b"<!doctype html" in head[: tag.end() if tag else 0].lower():
        return "html", "text/html"
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if declared in HTML_TYPES and name and not _is_office_xml(head):
        return "html", declared
    if controls > 2 + len(head) // 100:
        return "other", "" if declared.startswith("text/") else declared
    if declared in HTML_TYPES and not _is_office_xml(head):
        return "html", declared
    if not name and declared in VAGUE_TYPES and _LATE_HTML.search(head, 0, 1024):  # behind a script's warnings
        return "html", "text/html"
    if name and not textual:
        return "other", declared
    if declared == "text/xml":
        return "other", declared
    return "text", "text/plain" if declared in VAGUE_TYPES else declared


def _is_listing(head: bytes, tag: re.Match[bytes] | None, declared: str) -> bool:
    if tag and _LISTING_ROOT.match(head, tag.start(1) - 1):
        return True
    # Behind a script's warnings.
    root = _LISTING_ROOT.search(head)
    if not root or b"<html" in head[: root.start()].lower():
        return False
    return declared.endswith("xml") or (declared == "text/html" and b"<?xml" in head[: root.start()])


def _is_office_xml(head: bytes) -> bool:
    return b"<?mso-application" in head or b"<office:document" in head
