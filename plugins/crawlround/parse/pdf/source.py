"""A PDF as PDFium shows it: pages, bookmarks and metadata."""

import ctypes
import re
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawlround.parse.pdf.drawings import add_drawings
from crawlround.parse.pdf.model import Bookmark, Box, Page, Word
from crawlround.parse.pdf.tags import Tags, wide_string
from crawlround.parse.pdf.words import Frame, TextLayer

_MOST_BOOKMARKS, _MOST_ANNOTATIONS = 50_000, 5_000
_STAMP = 150  # characters; a scan may have as many, from a stamp or a printed header
_COMMENTS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_STAMP)
_TYPED_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
# By the names that Tika gives them.
_FACTS = {
    "Title": "dc:title",
    "Author": "dc:creator",
    "Subject": "pdf:docinfo:subject",
    "Keywords": "pdf:docinfo:keywords",
    "Producer": "pdf:producer",
    "CreationDate": "dcterms:created",
    "ModDate": "dcterms:modified",
}
_DATE = re.compile(r"(?:D:)?(\d{8})(\d{0,6})(?:([+-])(\d\d)'?(\d\d)?)?")


class Source:
    """Raises PdfiumError for what PDFium cannot open."""

    def __init__(self, body: bytes) -> None:
        self.document = pdfium.PdfDocument(body)
        self._is_tagged = bool(raw.FPDFCatalog_IsTagged(self.document))
        if self.document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
            self.document.init_forms()

    def metadata(self) -> dict[str, str]:
        found = {name: wide_string(raw.FPDF_GetMetaText, self.document, key.encode()) for key, name in _FACTS.items()}
        found |= {name: _iso_date(value) for name, value in found.items() if name.startswith("dcterms:")}
        found["dc:language"] = wide_string(raw.FPDFCatalog_GetLanguage, self.document)
        found["xmpTPg:NPages"] = str(len(self.document))
        return {name: value for name, value in found.items() if value.strip()}

    def bookmarks(self) -> list[Bookmark]:
        found = []
        for mark in islice(self.document.get_toc(), _MOST_BOOKMARKS):
            target = mark.get_dest()
            if target and (index := target.get_index()) is not None:
                found.append(Bookmark(wide_string(raw.FPDFBookmark_GetTitle, mark), mark.level + 1, index + 1))
        return found

    def page(self, number: int) -> Page:
        source = self.document[number - 1]
        layer = TextLayer(source, Tags(source).of if self._is_tagged else None)
        sheet = layer.frame.box(*layer.frame.crop)
        page = Page(number, sheet.x1, sheet.bottom, *layer.words(), is_scan=layer.is_invisible)
        covered = add_drawings(page, source, layer.frame)
        letters = sum([len(word.text) for word in page.words + page.asides])
        is_drawn = len(page.curves) > 100  # its letters have been turned into outlines
        page.needs_ocr = layer.is_garbled or (covered > 0.8 and letters < _STAMP)
        page.needs_ocr |= not letters and (covered > 0.05 or is_drawn)
        if layer.is_garbled:
            page.words, page.asides = [], []
        self._add_annotations(page, source, layer.frame)
        source.close()
        return page

    def _add_annotations(self, page: Page, source: pdfium.PdfPage, frame: Frame) -> None:
        links, sides = [], raw.FS_RECTF()
        for index in range(min(raw.FPDFPage_GetAnnotCount(source), _MOST_ANNOTATIONS)):
            if not (note := raw.FPDFPage_GetAnnot(source, index)):
                continue
            kind = raw.FPDFAnnot_GetSubtype(note)
            raw.FPDFAnnot_GetRect(note, sides)
            box = frame.box(sides.left, sides.bottom, sides.right, sides.top)
            box = box if sum(map(abs, box)) < 1e6 else Box(0, 0, 0, 0)
            if kind == raw.FPDF_ANNOT_LINK and (address := self._address(note)):
                links.append((box, address))
            elif kind == raw.FPDF_ANNOT_WIDGET and (value := self._value(note)):
                base = min(box.top + 13, (box.top + box.bottom) / 2 + 3)
                page.words.append(Word(value, box.x0, min(box.x1, box.x0 + 5 * len(value)), base, 10, order=10**6))
            elif kind in _COMMENTS and (text := _plain(wide_string(raw.FPDFAnnot_GetStringValue, note, b"Contents"))):
                page.asides.append(Word(text, 0, 0, 0, 1))
            page.has_attachment |= kind == raw.FPDF_ANNOT_FILEATTACHMENT
            raw.FPDFPage_CloseAnnot(note)
        if links:
            _add_links(page, links)

    def _address(self, note: Any) -> str:
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(note))
        buffer = ctypes.create_string_buffer(8_192)
        if raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            raw.FPDFAction_GetURIPath(self.document, action, buffer, len(buffer))
        return _plain(buffer.value.decode(errors="replace"))

    def _value(self, note: Any) -> str:
        """What has been filled in."""
        if not (form := self.document.formenv):
            return ""
        kind = raw.FPDFAnnot_GetFormFieldType(form, note)
        if kind in _TICKED_FIELDS:
            return "[x]" if raw.FPDFAnnot_IsChecked(form, note) else "[ ]"
        return _plain(wide_string(raw.FPDFAnnot_GetFormFieldValue, form, note)) if kind in _TYPED_FIELDS else ""


def _add_links(page: Page, links: list[tuple[Box, str]]) -> None:
    words = sorted(page.words, key=lambda word: word.base)
    bases = [word.base for word in words]
    for box, address in links:
        near = words[bisect_left(bases, box.top) : bisect_right(bases, box.bottom + 10)]
        linked = [word for word in near if box.holds(*word.centre)]
        for word in linked:
            word.link = address
        page.links.append((address, " ".join([word.text for word in linked])))


def _plain(text: str) -> str:
    return " ".join(re.sub("[\0-\x1f]", " ", text).split())


def _iso_date(written: str) -> str:
    if not (found := _DATE.match(written)):
        return ""
    offset = timedelta(hours=int(found[4] or 0), minutes=int(found[5] or 0)) * (-1 if found[3] == "-" else 1)
    try:
        moment = datetime.strptime(found[1] + found[2].ljust(6, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC) - offset
    except (ValueError, OverflowError):
        return ""
    return moment.isoformat().replace("+00:00", "Z")
