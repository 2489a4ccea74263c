"""Reads one PDF after another. It runs in a child process, because PDFium is native code on strangers' files."""

import gc
import resource
from contextlib import suppress
from typing import Self

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawlround.parse.pdf.layout import lay_out
from crawlround.parse.pdf.model import MAX_MEMORY, MAX_PAGES, MAX_WORDS, Page, Reading, Scans
from crawlround.parse.pdf.source import Source


class Worker:
    def __init__(self) -> None:
        self._waiting: tuple[bytes, Source, list[Page]] | None = None  # for OCR

    def __enter__(self) -> Self:
        for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, MAX_MEMORY)):
            with suppress(ValueError, OSError):  # it is lower already, or the system has no such limit
                resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))
        gc.freeze()
        gc.set_threshold(200_000)  # a document is a great many small objects, none of them garbage
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def read(self, body: bytes, scans: Scans | None) -> Reading | None:
        """Without `scans`, None if the document has any. So reading its text has a time limit of its own."""
        waiting, self._waiting = self._waiting, None
        try:
            source, pages = waiting[1:] if waiting and waiting[0] == body else _open(body)
            if scans is None and any(page.needs_ocr for page in pages):
                self._waiting = body, source, pages
                return None
            return _read(source, pages, scans)
        except pdfium.PdfiumError as error:
            is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            return Reading(failure="encrypted with a password" if is_locked else f"broken document: {error}")
        except MemoryError:
            return Reading(failure=f"it needs more than {MAX_MEMORY >> 30} GB of memory")


def _open(body: bytes) -> tuple[Source, list[Page]]:
    source = Source(body)
    if source.document.get_formtype() == raw.FORMTYPE_XFA_FULL:  # its pages only ask for another viewer
        raise pdfium.PdfiumError("it is an XFA form")
    pages: list[Page] = []
    words = 0
    while len(pages) < min(len(source.document), MAX_PAGES) and words < MAX_WORDS:
        pages.append(source.page(len(pages) + 1))
        words += len(pages[-1].words)
    return source, pages


def _read(source: Source, pages: list[Page], scans: Scans | None) -> Reading:
    reading = Reading(metadata=source.metadata(), links=[link for page in pages for link in page.links])
    reading.has_attachments = source.document.count_attachments() > 0 or any(page.has_attachment for page in pages)
    if len(pages) < len(source.document):
        reading.cut = f"cut after {len(pages):,} of {len(source.document):,} pages"
    unread = [page for page in pages if page.needs_ocr]
    reading.pages_with_text = sum(bool(page.words) and not page.needs_ocr for page in pages)
    if scans and scans.installed:
        from crawlround.parse.pdf.ocr import Ocr, language_of_words

        longest = max(pages, key=lambda page: len(page.words))
        language = language_of_words(longest.words) or reading.metadata.get("dc:language") or scans.language
        ocr, count = Ocr(source.document, scans.installed, language, scans.seconds), len(unread)
        while unread and ocr.read(unread[0]):
            del unread[0]
        if unread:
            reading.cut = (
                f"OCR was cut after {count - len(unread):,} of {count:,} scanned pages, "
                f"at {scans.seconds:g} s (five times parse.tika_timeout)"
            )
    reading.unread_scans = len(unread)
    reading.blocks, reading.title, reading.running_text = lay_out(pages, source.bookmarks())
    return reading
