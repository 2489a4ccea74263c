"""Turns a capture into a ParsedPage, by whichever route its content needs."""

import codecs
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Self

from xxhash import xxh3_64_intdigest

from crawlround.config.model import Content, Settings
from crawlround.errors import MissingProgramError
from crawlround.parse import sitemaps
from crawlround.parse.html.limits import parse, within_limits
from crawlround.parse.html.page import read_html_in_steps
from crawlround.parse.metadata.language import language_of
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.own_parsers import OwnParser
from crawlround.parse.payload import Payload, missing_end, unpack
from crawlround.parse.pdf.reader import PDF, PdfReader
from crawlround.parse.plain import read_text_file
from crawlround.parse.routes import add_routes
from crawlround.parse.signals import apply_pdf_signals, apply_signals
from crawlround.parse.stand_ins import judge_stand_in
from crawlround.parse.steps import Steps, completed
from crawlround.parse.tika.page import MEDIA, Wanted, to_page
from crawlround.parse.values.typed import apply_types
from crawlround.web.charset import to_text
from crawlround.web.languages import language_tag
from crawlround.web.urls import host_of

if TYPE_CHECKING:
    from crawlround.parse.tika.client import TikaClient

_NO_RULES = Content()
_MAIL = re.compile(rb"From \S+@|(?:From|Received|Return-Path|MIME-Version|Message-ID|Delivered-To): ", re.I)
_SPACES = bytes(byte if byte >= 32 or byte in b"\t\n\r" else 32 for byte in range(256))  # Tika garbles form feeds
# In XML these are empty. An HTML parser would take the rest of the page for their content.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript|select|video|audio|canvas|a)(\s[^<>]*)?/>")
_BOILERPLATE = "nav, footer, aside, [role=navigation], [role=contentinfo], [role=banner]"


class Reader:
    """For one thread. As a context manager, it stops the processes that it started."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._robots_name, self._may_render = settings.robots_name, settings.may_render
        self._rules = {host: site.content for host, site in settings.sites.items() if site.content != _NO_RULES}
        self._parsers = {kind.lower(): OwnParser(path, settings) for kind, path in settings.parse.parsers.items()}
        self._pdf = PdfReader(settings)
        self._tika: TikaClient | None = None
        self._lacking: str | None = None  # why this machine cannot run Tika

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pdf.close()
        if self._tika:
            self._tika.close()

    def read(self, capture: Capture) -> ParsedPage | None:
        """None if the capture needs Tika or the PDF reader. Bad content gives an unreadable page, not an exception."""
        return completed(self.read_in_steps(capture))

    def read_in_steps(self, capture: Capture) -> Steps[ParsedPage | None]:
        """The same, for `in_batches`."""
        return self._read(capture, lambda capture, payload: None)

    def read_with_tika(self, capture: Capture) -> ParsedPage:
        """Reads any capture. Raises CrawlError only if it needs Tika and Tika does not work."""
        parsed = completed(self._read(capture, self._through_tika))
        assert parsed is not None
        return parsed

    def _read(
        self, capture: Capture, slow: Callable[[Capture, Payload], ParsedPage | None]
    ) -> Steps[ParsedPage | None]:
        try:
            payload = unpack(capture, self._settings.fetch.max_size)
            parsed = (yield from self._quickly(capture, payload)) or slow(capture, payload)
            if parsed is None:
                return None
            parsed.content_type = parsed.content_type or payload.type or None
            parsed.reason = parsed.reason or payload.cut
            parsed.body_id = xxh3_64_intdigest(payload.body) - 2**63
            if parsed.verdict != "sitemap":  # sitemaps are routinely marked noindex, nofollow, and still meant for us
                apply_signals(parsed, capture, self._robots_name)
                apply_pdf_signals(parsed, payload.body)
                judge_stand_in(parsed, capture, payload.body)
            if parsed.verdict == "document":
                parsed.language, parsed.headline = language_of(parsed), parsed.headline or parsed.title
                apply_types(parsed, capture.url, self._settings.selectors_for(host_of(capture.url)))
            if capture.kind != "page" and payload.family == "html" and parsed.verdict not in ("sitemap", "feed"):
                return _as_sitemap(parsed)
            return parsed
        except MemoryError:
            return _unreadable("parsing it needs more memory than there is")
        except Exception as error:  # a fault of the program or the machine: no page is to be marked bad for it
            error.add_note(f"This happened while reading {capture.url}")
            raise

    def _quickly(self, capture: Capture, payload: Payload) -> Steps[ParsedPage | None]:
        if capture.kind != "page":
            return self._source(capture, payload)
        if not payload.body:
            return _unreadable(payload.cut or "the response is empty")
        if self._parsers and (parser := self._parser_for(payload)):
            return parser(capture.url, payload.body)
        if payload.family == "html":
            # Tika would ignore a site's rules for its content.
            by_tika = self._settings.parse.html == "tika" and host_of(capture.url) not in self._rules
            return None if by_tika else (yield from self._html(capture, payload))
        if payload.family == "listing":
            return self._source(capture, payload)
        if payload.family == "text" and (payload.declared == "text/plain" or not _MAIL.match(payload.body)):
            return _text_file(capture, payload)
        if payload.family == "other" and (missing := missing_end(payload)):
            return _unreadable(f"incomplete document: {missing}")
        return None

    def _parser_for(self, payload: Payload) -> OwnParser | None:
        # A claim of HTML or PDF that the bytes contradict is false; other claims are finer than what sniffing tells.
        claimed = payload.declared if payload.declared not in ("text/html", "application/pdf") else payload.type
        return self._parsers.get(claimed) or self._parsers.get(payload.type)

    def _html(self, capture: Capture, payload: Payload) -> Steps[ParsedPage]:
        text, charset = to_text(payload.body, payload.header)
        is_as_sent = charset == "utf-8" and "\ufffd" not in text and not payload.body.startswith(codecs.BOM_UTF8)
        if payload.type == "application/xhtml+xml":
            text, is_as_sent = _SELF_CLOSED.sub(r"<\1\2></\1>", text), False
        rules = self._rules.get(host_of(capture.url), _NO_RULES) if self._rules else _NO_RULES
        boilerplate, utf8 = self._settings.parse.boilerplate, payload.body if is_as_sent else None
        parsed = yield from read_html_in_steps(
            text,
            capture.url,
            rules,
            self._robots_name,
            charset,
            boilerplate=boilerplate,
            favour=self._settings.parse.favour,
            utf8=utf8,
            fields=self._settings.selectors_for(host_of(capture.url)),
        )
        yield None
        parsed.charset, parsed.content_type = charset, payload.type
        if capture.rendered or (self._may_render and self._settings.render_for(host_of(capture.url)).when != "never"):
            add_routes(parsed, text, capture.url, capture.rendered)
        return parsed

    def _source(self, capture: Capture, payload: Payload) -> ParsedPage:
        # Servers add their default charset to XML that declares another.
        header = "" if payload.body.lstrip()[:5] == b"<?xml" and b"encoding" in payload.body[:200] else payload.header
        text, charset = to_text(payload.body, header)
        if parsed := sitemaps.read_listing(text, capture.url, cut=payload.cut is not None):
            parsed.charset = charset
            return parsed
        if payload.family == "html" and payload.body:
            return completed(self._html(capture, payload))
        return _unreadable(f"not a sitemap or feed ({payload.type or 'unknown type'})")

    def _through_tika(self, capture: Capture, payload: Payload) -> ParsedPage:
        if payload.type == PDF and self._settings.parse.pdf == "layout":
            language = language_tag(dict(capture.headers).get("content-language", ""))
            return self._pdf.read(
                payload.body, capture.url, language, partial(self._ask_tika, payload.body, capture.url)
            )
        if payload.family == "html":
            return self._html_through_tika(capture, payload)
        parsed = self._ask_tika(payload.body, capture.url)
        if not parsed.content_type:
            return parsed
        if parser := self._parsers.get(parsed.content_type or ""):
            found, parsed = parsed.content_type, parser(capture.url, payload.body)
            parsed.content_type = found
        elif payload.cut and payload.family == "other" and not (parsed.content_type or "").startswith(MEDIA):
            return _unreadable(f"incomplete document: {payload.cut}")
        return parsed

    def _html_through_tika(self, capture: Capture, payload: Payload) -> ParsedPage:
        page = completed(self._html(capture, payload))
        if page.verdict != "document":
            return page
        # Tika's guess at a charset is not a browser's, so it is left nothing to guess.
        text, _ = to_text(payload.body, payload.header)
        text = _without_boilerplate(text) if self._settings.parse.boilerplate else text
        body = codecs.BOM_UTF8 + text.encode().translate(_SPACES)
        tikas = self._ask_tika(body, capture.url, hint="text/html; charset=UTF-8")
        return _with_text_of(page, tikas) if tikas.content_type else tikas

    def _ask_tika(self, body: bytes, url: str, wanted: Wanted = "all", hint: str | None = None) -> ParsedPage:
        """Without a content type, if Tika gave no answer."""
        from crawlround.parse.tika.client import MAX_TEXT, DocumentError, TikaClient

        self._tika = self._tika or TikaClient(self._settings)
        if self._lacking:
            return ParsedPage("deferred", self._lacking)
        try:
            # At its limit on text Tika stops, and by then it has a PDF's metadata.
            parts = self._tika.parse(body, hint, 1 if wanted == "metadata" else MAX_TEXT)
        except DocumentError as error:
            return _unreadable(str(error))
        except MissingProgramError as error:
            self._lacking = f"it needs Apache Tika. {error}"
            return ParsedPage("deferred", self._lacking)
        return to_page(parts, url, wanted, body)


def _text_file(capture: Capture, payload: Payload) -> ParsedPage:
    text, charset = to_text(payload.body, payload.header, markup=False)
    media_type = payload.type if re.search(r"^text/|json|script|yaml", payload.type) else "text/plain"
    parsed = read_text_file(text, capture.url, media_type)
    parsed.charset = charset
    return parsed


def _unreadable(reason: str) -> ParsedPage:
    return ParsedPage(verdict="unreadable", reason=reason)


def _without_boilerplate(html: str) -> str:
    """Tika keeps the text of these elements and drops their tags, after which nothing could tell them."""
    tree = parse(within_limits(html.encode())[0])
    for node in tree.css(_BOILERPLATE):
        node.decompose(recursive=False)
    return tree.html or ""


def _with_text_of(page: ParsedPage, tikas: ParsedPage) -> ParsedPage:
    """Tika drops much of the markup that links, directives and dates lie in, so those stay the page's own."""
    if tikas.blocks:
        page.blocks, page.block_kinds, page.marks = tikas.blocks, tikas.block_kinds, tikas.marks
    page.metadata = tikas.metadata | page.metadata
    return page


def _as_sitemap(page: ParsedPage) -> ParsedPage:
    barred = set(page.nofollow)
    links = [link for index, link in enumerate(page.links) if index not in barred]
    if page.redirect and page.redirect not in links:
        links.append(page.redirect)
    parsed = ParsedPage(verdict="sitemap", content_type=page.content_type, charset=page.charset, body_id=page.body_id)
    parsed.notice, parsed.canonical = page.notice, page.canonical
    parsed.links, parsed.anchors, parsed.link_dates = links, [""] * len(links), [None] * len(links)
    return parsed
