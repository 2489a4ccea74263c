"""What a tagged PDF says of each piece of a page's text: that it is a heading, a paragraph, a cell, or no content."""

import ctypes
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawlround.parse.pdf.model import ARTIFACT, Tag

_BLOCK = re.compile(r"H[1-6]?|P|LI|Title|Caption|TOCI|Note|BlockQuote")
_DEEPEST, _MOST_ELEMENTS = 60, 100_000


def wide_string(getter: Callable[..., int], *handles: Any) -> str:
    """Calls one of PDFium's functions that fill a buffer with UTF-16."""
    size = getter(*handles, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*handles, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").partition("\0")[0]


class Tags:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._by_content: dict[int, Tag] = {}
        self._numbers = count(1)
        self._rows: dict[int, int] = {}  # of each table, the one that is being read
        self._columns: dict[int, int] = {}
        if tree := raw.FPDF_StructTree_GetForPage(page):
            for index in range(raw.FPDF_StructTree_CountChildren(tree)):
                self._walk(raw.FPDF_StructTree_GetChildAtIndex(tree, index), None, 0, 0)
            raw.FPDF_StructTree_Close(tree)

    def of(self, address: int) -> Tag | None:
        """The tag of the text object at that address."""
        text = ctypes.cast(address, raw.FPDF_PAGEOBJECT)
        content = raw.FPDFPageObj_GetMarkedContentID(text)
        if content < 0 and ARTIFACT in _marks(text):
            return Tag(ARTIFACT, 0)
        return self._by_content.get(content)

    def _walk(self, element: Any, tag: Tag | None, table: int, depth: int) -> None:
        number = next(self._numbers)
        if not element or depth > _DEEPEST or number > _MOST_ELEMENTS:
            return
        role = wide_string(raw.FPDF_StructElement_GetType, element)
        if role == "Table":
            table = number
        elif role == "TR":
            self._rows[table], self._columns[table] = number, 0
        elif role in ("TD", "TH") and table in self._rows:
            tag = Tag(role, number, (table, self._rows[table], self._columns[table]))
            self._columns[table] += 1
        elif _BLOCK.fullmatch(role) and not (tag and role == "P" and tag.role[0] in "HL"):
            tag = Tag(role, number, tag.cell if tag else None)
        for index in range(raw.FPDF_StructElement_CountChildren(element)):
            content = raw.FPDF_StructElement_GetChildMarkedContentID(element, index)
            if content < 0:
                if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
                    self._walk(child, tag, table, depth + 1)
            elif tag:
                self._by_content[content] = tag


def _marks(text: Any) -> Iterator[str]:
    name, size = (ctypes.c_ushort * 32)(), ctypes.c_ulong()
    for index in range(raw.FPDFPageObj_CountMarks(text)):
        if raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(text, index), name, 64, ctypes.byref(size)):
            yield bytes(name).decode("utf-16-le", "replace").partition("\0")[0]
