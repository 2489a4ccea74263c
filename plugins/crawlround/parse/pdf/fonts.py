"""Whether a font is bold, italic or of fixed pitch. Its name tells more reliably than its flags."""

import ctypes
import re
from ctypes import byref, c_int
from typing import Any

import pypdfium2.raw as raw

from crawlround.parse.pdf.model import BOLD, ITALIC, MONO

DRAWING = -1  # in place of a style: TeX draws lines and round corners with letters of these fonts
_DRAWING_NAME = re.compile(r"l?circlew?10|linew?10", re.I)
_BOLD_NAME = re.compile(r"bold|black|heavy|demi|-medi|-bd|cmbx|cmb\d|cmssbx|sf[bs]x|ecbx|(?-i:[a-z]T?BI?$)", re.I)
_PLAIN_NAME = re.compile(r"regu|roman|light|book|medium", re.I)
_ITALIC_NAME = re.compile(r"ital|obli|-it$|cmti|cmsl\d|cmbxti|sfti|slant", re.I)
_MONO_NAME = re.compile(r"mono(?!type)|courier|cursor|consol|typewriter|menlo|monl|(?:cm|sf|ec|tx|t1x)\w{0,2}tt", re.I)


def style_of(font: Any) -> int:
    buffer, weight = ctypes.create_string_buffer(256), raw.FPDFFont_GetWeight(font)
    raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
    name, flags = buffer.value.decode("latin-1").rpartition("+")[2], max(0, raw.FPDFFont_GetFlags(font))
    if _DRAWING_NAME.fullmatch(name):
        return DRAWING
    angle = c_int()
    raw.FPDFFont_GetItalicAngle(font, byref(angle))
    is_bold = _BOLD_NAME.search(name) or (weight >= 650 and not _PLAIN_NAME.search(name))
    is_mono = _MONO_NAME.search(name) or (flags & 1 and not re.search("gothic|mincho|sun|song|hei|ming", name, re.I))
    return BOLD * bool(is_bold) | ITALIC * bool(_ITALIC_NAME.search(name) or angle.value) | MONO * bool(is_mono)
