"""Takes a page's words from PDFium, with their places and fonts.

Calls through ctypes are most of the cost, so only the first and last character of a word are asked about.
"""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from ctypes import byref, c_double, c_float, c_int, c_void_p
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawlround.parse.pdf.model import BOLD, ITALIC, MONO, Box, Tag, Word

_WORD = re.compile(r"[^\s\0\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")  # those two stand for a hyphen at a line's end
_CLEAN: dict[int, str] = dict.fromkeys([*range(32), *range(0x7F, 0xA0), 0x200B, 0xFEFF, 0xFFFF], "")
_CLEAN |= {2: "-", 0xFFFE: "-", 0xAD: "-"} | dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
_CLEAN |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}  # ligatures
_ACCENTS = dict(zip("´`¨ˆ˜ˇ˘˚˝¸", "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u030b\u0327", strict=True))
_LOOSE_ACCENT = re.compile(r"([´¨ˆ˜ˇ˘˚˝¸]|(?<=[a-z])`(?=[aeiou]))([A-Za-zı])")  # old TeX draws it before its letter
_BOLD_NAME = re.compile(r"bold|black|heavy|demi|-medi|-bd|cmbx|cmb\d|cmssbx|sf[bs]x|ecbx|(?-i:[a-z]T?BI?$)", re.I)
_PLAIN_NAME = re.compile(r"regu|roman|light|book|medium", re.I)
_ITALIC_NAME = re.compile(r"ital|obli|-it$|cmti|cmsl\d|cmbxti|sfti|slant", re.I)
_MONO_NAME = re.compile(r"mono(?!type)|courier|cursor|consol|typewriter|menlo|monl|(?:cm|sf|ec|tx|t1x)\w{0,2}tt", re.I)
_DIAGONAL = -1
_FARTHEST = 1e6  # points


def _quick(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """With plain addresses for handles, which can be compared, and cost less."""
    return ctypes.cast(function, ctypes.CFUNCTYPE(result, *arguments))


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


class _Piece(NamedTuple):
    """A word in PDFium's coordinates."""

    text: str
    look: _Look
    origin: tuple[float, float]
    box: tuple[float, float, float, float]
    is_glued: bool


class TextLayer:
    def __init__(self, page: pdfium.PdfPage, tag_of: Callable[[int], Tag | None] | None) -> None:
        self._text_page, self._tag_of = page.get_textpage(), tag_of
        self._handle = ctypes.cast(self._text_page.raw, c_void_p).value
        self._looks: dict[int | None, _Look] = {}
        self._styles: dict[int | None, int] = {None: 0}
        self._floats, self._doubles = (c_float * 6)(), (c_double * 2)()
        self._floats_at, self._doubles_at = ctypes.addressof(self._floats), ctypes.addressof(self._doubles)
        self._invisible = 0
        text = self._text()
        self._pieces = list(self._read(text))
        self.is_garbled = self._is_garbled(text)
        self.is_invisible = 2 * self._invisible > len(self._looks)
        self._text_page.close()
        turns = Counter[int]()
        for piece in self._pieces:
            turns[piece.look.turn] += len(piece.text)
        del turns[_DIAGONAL]
        self.frame = Frame(turns.most_common(1)[0][0] if turns else page.get_rotation() // 90, page.get_bbox())

    def words(self) -> tuple[list[Word], list[Word]]:
        """The upright words, and the runs of other text. Large diagonal text is a watermark, and is left out."""
        frame, words, asides = self.frame, [], list[Word]()
        last = None
        for order, (text, (size, style, turn, tag), origin, box, is_glued) in enumerate(self._pieces):
            x0, top, x1, bottom = frame.box(*box)
            if not (abs(x0) + abs(x1) + abs(top) + abs(bottom) + abs(origin[0]) + abs(origin[1]) + size < _FARTHEST):
                continue
            if turn == frame.turn:
                words.append(Word(text, x0, x1, frame.point(*origin)[1], size, style, order, is_glued, tag))
            elif turn != _DIAGONAL or size < 24:
                if last and last[:2] == (order - 1, turn) and math.dist(last[2], origin) < size * (len(last[3]) + 3):
                    asides[-1].text += text if is_glued else f" {text}"
                else:
                    asides.append(Word(text, x0, x1, (top + bottom) / 2, size, style, order, False, tag))
                last = order, turn, origin, text
        _mend_sizes(words)
        return words, asides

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
        for found in _WORD.finditer(text):
            start, end = found.span()
            look, first = self._look(start), self._box(start)
            last = self._box(end - 1) if end - start > 1 else first
            reach = abs(last[0] - first[0]) + abs(last[1] - first[1])
            drift = abs(last[0] - first[0]) if look.turn % 2 else abs(last[1] - first[1])
            is_even = (
                self._look(end - 1) == look and drift < 0.6 * look.size and reach < 1.1 * look.size * (end - start)
            )
            cuts = [start, end] if is_even else self._cuts(start, end)
            for nth in range(len(cuts) - 1):
                if len(cuts) > 2:
                    start, end = cuts[nth], cuts[nth + 1]
                    look, first, last = self._look(start), self._box(start), self._box(end - 1)
                if word := _cleaned(text[start:end]):
                    _origin_at(self._handle, start, self._doubles_at, self._doubles_at + 8)
                    box = min(first[0], last[0]), min(first[3], last[3]), max(first[2], last[2]), max(first[1], last[1])
                    yield _Piece(word, look, (self._doubles[0], self._doubles[1]), box, nth > 0)

    def _cuts(self, start: int, end: int) -> list[int]:
        """Where the font changes within a word, or the next letter lies elsewhere."""
        cuts, look, box = [start], self._look(start), self._box(start)
        for index in range(start + 1, end):
            new_look, new_box = self._look(index), self._box(index)
            step = abs(new_box[0] - box[0]) + abs(new_box[1] - box[1])
            if new_look != look or step > max(2 * look.size, 2 * abs(box[1] - box[3])):
                cuts.append(index)
            look, box = new_look, new_box
        return [*cuts, end]

    def _box(self, index: int) -> list[float]:
        """Left, top, right and bottom."""
        _box_at(self._handle, index, self._floats_at)
        return self._floats[:4]

    def _look(self, index: int) -> _Look:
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
            self._styles[font] = _style_of(ctypes.cast(font, raw.FPDF_FONT))
        mode = _mode_of(handle)
        style = self._styles[font] | BOLD * (mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:  # as over a scan, where its font means nothing
            style, self._invisible = 0, self._invisible + 1
        tag = self._tag_of(handle) if self._tag_of and handle else None
        look = self._looks[handle] = _Look(max(0.1, round(size, 1)), style, turn, tag)
        return look


def _style_of(font: Any) -> int:
    buffer, weight = ctypes.create_string_buffer(256), raw.FPDFFont_GetWeight(font)
    raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
    name, flags = buffer.value.decode("latin-1").rpartition("+")[2], max(0, raw.FPDFFont_GetFlags(font))
    angle = c_int()
    raw.FPDFFont_GetItalicAngle(font, byref(angle))
    is_bold = _BOLD_NAME.search(name) or (weight >= 650 and not _PLAIN_NAME.search(name))
    is_mono = _MONO_NAME.search(name) or (flags & 1 and not re.search("gothic|mincho|sun|song|hei|ming", name, re.I))
    return BOLD * bool(is_bold) | ITALIC * bool(_ITALIC_NAME.search(name) or angle.value) | MONO * bool(is_mono)


def _cleaned(text: str) -> str:
    if text.isascii() and text.isprintable() and "`" not in text:
        return text
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text.translate(_CLEAN))
    return unicodedata.normalize("NFC", text)


def _mend_sizes(words: list[Word]) -> None:
    """Bitmap fonts may have any unit, so their size is taken from the width of their letters."""
    by_size: dict[float, list[Word]] = defaultdict(list)
    for word in words:
        by_size[word.size].append(word)
    for size, some in by_size.items():
        letter = sum([word.x1 - word.x0 for word in some]) / sum([len(word.text) for word in some])
        if letter > 0.5 and not 0.1 < letter / size < 2:
            for word in some:
                word.size = float(round(2.1 * letter))
