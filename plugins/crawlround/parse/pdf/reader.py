"""Turns a PDF into a ParsedPage: its text from the layout reader, its metadata and attachments from Tika."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from crawlround.config.model import Settings
from crawlround.parse.child import Child, DiedError, HungError
from crawlround.parse.html.links import set_links
from crawlround.parse.model import ParsedPage
from crawlround.parse.pdf import tesseract
from crawlround.parse.pdf.model import MAX_MEMORY, Reading, Scans
from crawlround.parse.text.marks import set_blocks
from crawlround.parse.tika.page import MAX_VALUE, Wanted, describe
from crawlround.web.urls import Resolver

PDF = "application/pdf"
_OCR_TIME = 5  # times parse.tika_timeout
_NO_TITLE = re.compile(
    r"untitled.*|unbenannt.*|sans titre.*|title|(?:microsoft \w+ - |[a-z]:\\|/).*|(?:document|dokument|slide) ?\d*"
    r"|powerpoint presentation|.*\.(?:docx?|pdf|dvi|ps|indd|qx[dp]|rtf|odt|pptx?|xlsx?|tex|html?|tiff?|jpe?g)",
    re.I,
)


class PdfReader:
    def __init__(self, settings: Settings) -> None:
        self._timeout, self._may_scan = settings.parse.tika_timeout, settings.parse.ocr == "auto"
        self._child = Child(_worker, OPENBLAS_NUM_THREADS="1")  # each thread would reserve memory

    def close(self) -> None:
        self._child.close()

    def read(self, body: bytes, url: str, language: str | None, ask_tika: Callable[[Wanted], ParsedPage]) -> ParsedPage:
        reading = self._call(body, None, self._timeout)
        if reading is None:
            scans = Scans(self._installed, language, _OCR_TIME * self._timeout)
            reading = self._call(body, scans, scans.seconds + self._timeout)
        if reading.failure:
            tikas = ask_tika("all")
            return tikas if tikas.verdict == "document" else ParsedPage("unreadable", reading.failure, PDF)
        is_waiting = self._may_scan and not self._installed if reading.unread_scans else False
        if is_waiting and reading.unread_scans >= reading.pages_with_text:
            return ParsedPage("deferred", f"it is a scan, and needs OCR. {tesseract.HOW_TO_INSTALL}", lacks_ocr=True)
        parsed = _to_page(reading, ask_tika("attachments" if reading.has_attachments else "metadata"), url)
        if is_waiting:
            parsed.reason = parsed.reason or f"its scanned pages were left out. {tesseract.HOW_TO_INSTALL}"
        if not parsed.blocks:
            hint = " (it is a scan, and parse.ocr is never)" if reading.unread_scans else ""
            parsed.verdict, parsed.reason = "unreadable", parsed.reason or f"no text in {PDF}{hint}"
        return parsed

    @cached_property
    def _installed(self) -> list[str]:
        return tesseract.installed_languages() if self._may_scan else []

    def _call(self, body: bytes, scans: Scans | None, timeout: float) -> Any:
        try:
            return self._child.call("read", body, scans, timeout=timeout)
        except HungError:
            return Reading(failure=f"reading it took more than {timeout:g} s (parse.tika_timeout)")
        except DiedError as how:
            return Reading(failure=f"it crashed the PDF reader ({how}), or needs over {MAX_MEMORY >> 30} GB of memory")


def _worker() -> Any:
    from crawlround.parse.pdf.worker import Worker  # only the child loads PDFium

    return Worker()


def _to_page(reading: Reading, tikas: ParsedPage, url: str) -> ParsedPage:
    parsed = ParsedPage(reason=reading.cut, content_type=PDF)
    set_blocks(parsed, reading.blocks)
    links = reading.links
    if reading.has_attachments:
        parsed.blocks += tikas.blocks
        parsed.block_kinds += tikas.block_kinds
        parsed.marks += tikas.marks
        links += zip(tikas.links, tikas.anchors, strict=True)
        if tikas.reason:
            parsed.reason = parsed.reason or f"its attachments were not read in full: {tikas.reason}"
    set_links(parsed, [part for link in links for part in (*link, "")], Resolver(url))
    parsed.metadata = tikas.metadata or {name: value[:MAX_VALUE] for name, value in reading.metadata.items()}
    if reading.running_text:  # it may be all that names the publisher or the revision
        parsed.metadata["pdf:running_text"] = "; ".join(reading.running_text)[:MAX_VALUE]
    describe(parsed)
    if not parsed.title or _NO_TITLE.fullmatch(parsed.title):
        parsed.title = reading.title or parsed.title
    return parsed
