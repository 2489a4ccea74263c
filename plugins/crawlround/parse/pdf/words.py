"""Takes a page's words from PDFium, with their places and fonts.

Calls through ctypes are most of the cost, so only the first and last character of a word are asked about.
"""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import c_double, c_float, c_int, c_void_p
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawlround.parse.pdf.fonts import DRAWING, style_of
from crawlround.parse.pdf.mending import cleaned, mended
from crawlround.parse.pdf.model import BOLD, Box, Tag, Word

_WORD = re.compile(r"[^\s\0\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")  # those two stand for a hyphen at a line's end
_DIAGONAL = -1
_FARTHEST = 1e6  # points


def _quick(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """With plain addresses for handles, which can be compared, and without releasing the GIL."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result, *arguments))


_object_at = _quick(raw.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
_box_at = _quick(raw.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
_origin_at = _quick(raw.FPDFText_GetCharOrigin, c_int, c_void_p, c_int, c_void_p, c_void_p)
_matrix_at = _quick(raw.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
_size_at = _quick(raw.FPDFText_GetFontSize, c_double, c_void_p, c_int)
_font_of = _quick(raw.FPDFTextObj_GetFont, c_void_p, c_void_p)
_mode_of = _quick(raw.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)


class Frame(NamedTuple):
    """Turns PDFium's coordinates so that text which runs in one direction is upright."""

    turn: int  # quarter turns, anticlockwise
    crop: tuple[float, float, float, float]  # left, bottom, right, top

    def point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.crop
        if self.turn == 0:
            return x - left, top - y
        return ((y - bottom, x - left), (right - x, y - bottom), (top - y, right - x))[self.turn - 1]

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x0, y0), (x1, y1) = self.point(left, bottom), self.point(right, top)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


class _Look(NamedTuple):
    size: float
    style: int
    turn: int
    tag: Tag | None


# A word in PDFium's coordinates: its text, its look, a point on its baseline, the boxes of its first and last
# characters, and whether it is glued to the word before.
_Piece = tuple[str, _Look, tuple[float, float], list[float], list[float], bool]


class TextLayer:
    def __init__(self, page: pdfium.PdfPage, tag_of: Callable[[int], Tag | None] | None) -> None:
        self._text_page, self._tag_of = page.get_textpage(), tag_of
        self._handle = ctypes.cast(self._text_page.raw, c_void_p).value
        self._looks: dict[int | None, tuple[_Look, tuple[float, float]]] = {}  # by text object
        self._styles: dict[int | None, int] = {None: 0}
        self._floats, self._doubles = (c_float * 6)(), (c_double * 2)()
        self._floats_at, self._doubles_at = ctypes.addressof(self._floats), ctypes.addressof(self._doubles)
        self._invisible = 0
        text = self._text()
        self._pieces = list(self._read(text))
        self.is_garbled = self._is_garbled(text)
        self.is_invisible = 2 * self._invisible > len(self._looks)
        self._text_page.close()
        turns = Counter([look.turn for _, look, *_ in self._pieces])
        del turns[_DIAGONAL]
        self.frame = Frame(turns.most_common(1)[0][0] if turns else page.get_rotation() // 90, page.get_bbox())

    def words(self) -> tuple[list[Word], list[Word]]:
        """The upright words, and the runs of other text. Large diagonal text is a watermark, and is left out."""
        frame, words, asides = self.frame, [], list[Word]()
        left, _, _, head = frame.crop
        last = None
        for order, (text, (size, style, turn, tag), origin, first, final, is_glued) in enumerate(self._pieces):
            if turn == frame.turn == 0 and first[0] <= final[0]:  # by far the commonest case
                x0, x1, base = first[0] - left, final[2] - left, head - origin[1]
            else:
                sides = (
                    min(first[0], final[0]),
                    min(first[3], final[3]),
                    max(first[2], final[2]),
                    max(first[1], final[1]),
                )
                x0, top, x1, bottom = frame.box(*sides)
                base = frame.point(*origin)[1] if turn == frame.turn else (top + bottom) / 2
            if not (-_FARTHEST < x0 <= x1 < _FARTHEST and -_FARTHEST < base < _FARTHEST and size < _FARTHEST):
                continue
            word = Word(text, x0, x1, base, size, style, order, is_glued, tag)
            if turn == frame.turn:
                words.append(word)
            elif turn != _DIAGONAL or size < 24:
                if last and last[:2] == (order - 1, turn) and math.dist(last[2], first[:2]) < 3 * size:
                    asides[-1].text += text if is_glued else f" {text}"
                else:
                    asides.append(word)
                last = order, turn, final[:2]
        return mended(words), asides

    def _text(self) -> str:
        """One character for each of PDFium's."""
        count = max(0, raw.FPDFText_CountChars(self._text_page))
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        written = raw.FPDFText_GetText(self._text_page, 0, count, buffer) - 1
        text = bytes(buffer)[: 2 * max(0, written)].decode("utf-16-le", "replace")
        if len(text) == count:
            return text
        codes = (raw.FPDFText_GetUnicode(self._text_page, index) for index in range(count))
        return "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])

    def _is_garbled(self, text: str) -> bool:
        """Whether its fonts do not say which letters they draw."""
        sample = [index for index in range(0, len(text), 1 + len(text) // 40) if not text[index].isspace()]
        unmapped = sum(
            raw.FPDFText_HasUnicodeMapError(self._text_page, index) == 1 or "\ue000" <= text[index] <= "\uf8ff"
            for index in sample
        )
        # Bitmap fonts say nothing either, but their codes are those of ASCII.
        return unmapped > 0.6 * len(sample) and sum(map(text.count, "aeiou")) < 0.15 * len(text)

    def _read(self, text: str) -> Iterator[_Piece]:
        page, floats, floats_at, looks = self._handle, self._floats, self._floats_at, self._looks
        for found in _WORD.finditer(text):
            start, end = found.span()
            drawn_by = _object_at(page, start)
            look, origin = looks.get(drawn_by) or self._look(start)
            _box_at(page, start, floats_at)
            first = last = floats[:4]
            if end - start > 1:
                _box_at(page, end - 1, floats_at)
                last = floats[:4]
                along, drift = abs(last[0] - first[0]), abs(last[1] - first[1])
                if look.turn % 2:
                    along, drift = drift, along
                is_even = drift < 0.6 * look.size and along < 1.1 * look.size * (end - start)
                if not is_even or (_object_at(page, end - 1) != drawn_by and self._look(end - 1)[0] != look):
                    yield from self._parts(text, start, end)
                    continue
            if look.style != DRAWING and (word := cleaned(found[0])):
                yield word, look, origin, first, last, False

    def _parts(self, text: str, first: int, last: int) -> Iterator[_Piece]:
        for start, end in pairwise(self._cuts(first, last)):
            look, origin = self._look(start)
            if look.style != DRAWING and (word := cleaned(text[start:end])):
                yield word, look, origin, self._box(start), self._box(end - 1), start > first

    def _cuts(self, start: int, end: int) -> list[int]:
        """Where the font changes within a word, or the next letter lies elsewhere."""
        cuts, look, box = [start], self._look(start)[0], self._box(start)
        for index in range(start + 1, end):
            new_look, new_box = self._look(index)[0], self._box(index)
            step = abs(new_box[0] - box[0]) + abs(new_box[1] - box[1])
            if new_look != look or step > max(2 * look.size, 2 * abs(box[1] - box[3])):
                cuts.append(index)
            look, box = new_look, new_box
        return [*cuts, end]

    def _box(self, index: int) -> list[float]:
        """Left, top, right and bottom."""
        _box_at(self._handle, index, self._floats_at)
        return self._floats[:4]

    def _look(self, index: int) -> tuple[_Look, tuple[float, float]]:
        """And a point on the baseline. Both hold for the character's whole text object."""
        handle = _object_at(self._handle, index)
        if look := self._looks.get(handle):
            return look
        _matrix_at(self._handle, index, self._floats_at)
        a, b, c, d = self._floats[:4]
        nominal = _size_at(self._handle, index)
        size = abs(nominal * (a * d - b * c)) / (math.hypot(a, b) or 1)
        quarters = math.atan2(b, a) / math.pi * 2 + 2 * (nominal < 0) if math.isfinite(a + b) else 0
        turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else _DIAGONAL
        font = _font_of(handle)
        if font not in self._styles:
            self._styles[font] = style_of(ctypes.cast(font, raw.FPDF_FONT))
        mode = _mode_of(handle)
        style = self._styles[font] | BOLD * (mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:  # as over a scan, where its font means nothing
            style, self._invisible = 0, self._invisible + 1
        tag = self._tag_of(handle) if self._tag_of and handle else None
        _origin_at(self._handle, index, self._doubles_at, self._doubles_at + 8)
        self._looks[handle] = _Look(max(0.1, round(size, 1)), style, turn, tag), (self._doubles[0], self._doubles[1])
        return self._looks[handle]
