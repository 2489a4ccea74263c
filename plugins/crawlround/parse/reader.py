"""Turns a capture into a draft, by whichever route its content needs."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from xxhash import xxh3_64_intdigest

from crawlround.config.model import Content, Settings
from crawlround.errors import CrawlError
from crawlround.frontier.urls import host_of
from crawlround.parse import sitemaps
from crawlround.parse.charset import to_text
from crawlround.parse.codings import decode
from crawlround.parse.html import read_html
from crawlround.parse.model import Capture, Draft
from crawlround.parse.own_parsers import OwnParser
from crawlround.parse.signals import apply_signals
from crawlround.parse.sniff import Family, media_type, sniff
from crawlround.parse.tika_draft import MEDIA, to_draft

if TYPE_CHECKING:
    from crawlround.parse.tika_client import TikaClient

_NO_RULES = Content()
_MAIL = re.compile(rb"From \S+@|(?:From|Received|Return-Path|MIME-Version|Message-ID|Delivered-To): ", re.I)
_media_type = lru_cache(maxsize=256)(media_type)


@dataclass(slots=True)
class _Payload:
    body: bytes  # without content codings
    header: str  # Content-Type, as sent
    declared: str
    family: Family
    type: str
    cut: str | None  # why the body is incomplete


class Reader:
    """For one thread. As a context manager, it stops the Tika server that it started."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._robots_name = settings.robots_name
        self._rules = {host: site.content for host, site in settings.sites.items() if site.content != _NO_RULES}
        self._parsers = {kind.lower(): OwnParser(path, settings) for kind, path in settings.parse.parsers.items()}
        self._tika: TikaClient | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tika:
            self._tika.close()

    def read(self, capture: Capture) -> Draft | None:
        """None if the capture needs Tika. Bad content gives an unreadable draft, not an exception."""
        return self._read(capture, lambda capture, payload: None)

    def read_with_tika(self, capture: Capture) -> Draft:
        """Reads any capture. Raises CrawlError only if it needs Tika and Tika cannot be had."""
        draft = self._read(capture, self._through_tika)
        assert draft is not None
        return draft

    def _read(self, capture: Capture, slow: Callable[[Capture, _Payload], Draft | None]) -> Draft | None:
        try:
            payload = self._unpack(capture)
            draft = self._quickly(capture, payload) or slow(capture, payload)
            if draft is None:
                return None
            draft.content_type = draft.content_type or payload.type or None
            draft.reason = draft.reason or payload.cut
            draft.body_id = xxh3_64_intdigest(payload.body) - 2**63
            if draft.verdict != "sitemap":  # sitemaps are routinely marked noindex, nofollow, and still meant for us
                apply_signals(draft, capture, self._robots_name)
            if capture.kind != "page" and payload.family == "html" and draft.verdict not in ("sitemap", "feed"):
                return _as_sitemap(draft)
            return draft
        except (CrawlError, ImportError, OSError):  # the machine's fault: no page is to be marked bad for it
            raise
        except Exception as error:
            return _unreadable(f"could not be parsed: {type(error).__name__}")

    def _unpack(self, capture: Capture) -> _Payload:
        header = coding = ""
        for name, value in capture.headers:
            if name == "content-type":
                header = value if "charset" in value or _media_type(value) != _media_type(header) else header
            elif name == "content-encoding":
                coding = f"{coding},{value}"
        declared, limit = _media_type(header), self._settings.fetch.max_size
        body, cut = decode(capture.body, coding, limit)
        family, found = sniff(body, declared, header)
        # A sitemap may be far larger than a page, and a PDF is of no use unless whole.
        if cut and limit < sitemaps.MAX_SIZE and (family in ("listing", "other") or capture.kind != "page"):
            more, more_cut = decode(capture.body, coding, sitemaps.MAX_SIZE)
            if family != "html" or b"<loc" in body:
                body, cut, limit = more, more_cut, sitemaps.MAX_SIZE
        reason = None
        if cut and len(body) == limit:
            reason = f"cut at {limit:,} bytes" + (" (fetch.max_size)" if limit == self._settings.fetch.max_size else "")
        elif capture.truncated:
            reason = "cut short when it was fetched (see fetch.max_size and fetch.timeout)"
        elif cut:
            reason = "its compressed stream is damaged or cut short"
        return _Payload(body, header, declared, family, found, reason)

    def _quickly(self, capture: Capture, payload: _Payload) -> Draft | None:
        if capture.kind != "page":
            return self._source(capture, payload)
        if not payload.body:
            return _unreadable(payload.cut or "the response is empty")
        if self._parsers and (parser := self._parser_for(payload)):
            return parser(capture.url, payload.body)
        if payload.family == "html":
            # Tika would ignore a site's rules for its content.
            by_tika = self._settings.parse.html == "tika" and host_of(capture.url) not in self._rules
            return None if by_tika else self._html(capture, payload)
        if payload.family == "listing":
            return self._source(capture, payload)
        if payload.family == "other" and (missing := _missing_end(payload)):
            return _unreadable(f"incomplete document: {missing}")
        return None

    def _parser_for(self, payload: _Payload) -> OwnParser | None:
        # A claim of HTML or PDF that the bytes contradict is false; other claims are finer than what sniffing tells.
        claimed = payload.declared if payload.declared not in ("text/html", "application/pdf") else payload.type
        return self._parsers.get(claimed) or self._parsers.get(payload.type)

    def _html(self, capture: Capture, payload: _Payload) -> Draft:
        text, charset = to_text(payload.body, payload.header)
        rules = self._rules.get(host_of(capture.url), _NO_RULES) if self._rules else _NO_RULES
        draft = read_html(text, capture.url, rules, self._robots_name, charset)
        draft.charset, draft.content_type = charset, payload.type
        return draft

    def _source(self, capture: Capture, payload: _Payload) -> Draft:
        # Servers add their default charset to XML that declares another; UTF-8 rarely validates by chance.
        header = "" if payload.body.lstrip()[:5] == b"<?xml" and b"encoding" in payload.body[:200] else payload.header
        text, charset = to_text(payload.body, header)
        if draft := sitemaps.read_listing(text, capture.url, cut=payload.cut is not None):
            draft.charset = charset
            return draft
        if payload.family == "html" and payload.body:
            return self._html(capture, payload)
        return _unreadable(f"not a sitemap or feed ({payload.type or 'unknown type'})")

    def _through_tika(self, capture: Capture, payload: _Payload) -> Draft:
        from crawlround.parse.tika_client import DocumentError, TikaClient

        self._tika = self._tika or TikaClient(self._settings)
        page = self._html(capture, payload) if payload.family == "html" else None
        if page and page.verdict != "document":
            return page
        body, hint, charset = payload.body, None, None
        if page or (payload.family == "text" and (payload.declared == "text/plain" or not _MAIL.match(body))):
            # Tika's guess at a charset is not a browser's, so it is left nothing to guess.
            text, charset = to_text(body, payload.header, markup=page is not None)
            body = codecs.BOM_UTF8 + text.encode()
            hint = "text/html" if page else payload.type if payload.type == "text/csv" else "text/plain"
        try:
            draft = to_draft(self._tika.parse(body, hint and f"{hint}; charset=UTF-8"), capture.url)
        except DocumentError as error:
            return _unreadable(str(error))
        if page:
            return _with_text_of(page, draft)
        if parser := self._parsers.get(draft.content_type or "") if hint is None else None:
            found, draft = draft.content_type, parser(capture.url, payload.body)
            draft.content_type = found
        elif hint:
            draft.charset = charset
            draft.content_type = payload.type if re.search(r"^text/|json|script|yaml", payload.type) else "text/plain"
        elif payload.cut and payload.family == "other" and not (draft.content_type or "").startswith(MEDIA):
            return _unreadable(f"incomplete document: {payload.cut}")
        return draft


def _unreadable(reason: str) -> Draft:
    return Draft(verdict="unreadable", reason=reason)


def _missing_end(payload: _Payload) -> str | None:
    """Tika would silently salvage a part of these, which would then replace a whole earlier version."""
    end = {"application/pdf": b"%%EOF", "application/zip": b"PK\x05\x06"}.get(payload.type)
    if end is None:
        return None
    return payload.cut or (None if payload.body.rfind(end) >= 0 else "the file lacks its end")


def _with_text_of(page: Draft, tikas: Draft) -> Draft:
    """Tika drops much of the markup that links, directives and dates lie in, so those stay the page's own."""
    page.blocks, page.block_kinds, page.emphasis = tikas.blocks, tikas.block_kinds, tikas.emphasis
    page.metadata, page.reason = tikas.metadata | page.metadata, page.reason or tikas.reason
    if not tikas.blocks and not (tikas.reason or "").startswith("no text"):
        page.verdict = tikas.verdict
    return page


def _as_sitemap(page: Draft) -> Draft:
    barred = set(page.nofollow)
    links = [link for index, link in enumerate(page.links) if index not in barred]
    if page.redirect and page.redirect not in links:
        links.append(page.redirect)
    draft = Draft(verdict="sitemap", content_type=page.content_type, charset=page.charset, body_id=page.body_id)
    draft.links, draft.anchors, draft.link_dates = links, [""] * len(links), [None] * len(links)
    return draft
