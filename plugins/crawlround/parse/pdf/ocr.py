"""Reads the pages that have no usable text, from their pictures."""

import html
import math
import re
import time
from statistics import fmean, median
from subprocess import TimeoutExpired
from typing import NamedTuple

import pypdfium2 as pdfium

from crawlround.parse.metadata.language import language_of
from crawlround.parse.model import ParsedPage
from crawlround.parse.pdf import tesseract
from crawlround.parse.pdf.model import Page, Word

_DPI, _MOST_PIXELS, _LONGEST_SIDE = 250, 20_000_000, 20_000
_SURE, _NOISE = 70, 35  # the engine's confidence, in percent
_LINE = re.compile(r"""<span class='ocr_(?:line|header|caption|textfloat)'[^>]* title="([^"]*)">""")
_WORD = re.compile(r"bbox (\d+) (\d+) (\d+) (\d+); x_wconf (\d+)[^>]*>([^<]+)</span>")


class _Seen(NamedTuple):
    words: list[Word]
    confidence: float
    width: float
    height: float


class Ocr:
    """For one document. `language` is the one that it declares, or that its other pages are in."""

    def __init__(self, document: pdfium.PdfDocument, installed: list[str], language: str | None, seconds: float):
        self._document, self._installed = document, installed
        self._language = tesseract.language_for(language, installed) or ("eng" if "eng" in installed else installed[0])
        self._deadline = time.monotonic() + seconds

    def read(self, page: Page) -> bool:
        """Gives the page its words. False if the time has run out."""
        try:
            seen = self._best(page.number)
        except TimeoutExpired:
            return False
        if len(seen.words) > len(page.words):
            page.words, page.width, page.height, page.is_scan = seen.words, seen.width, seen.height, True
            page.rules, page.dots, page.curves = [], [], []
        return True

    def _best(self, number: int) -> _Seen:
        """A page that reads badly may be turned, or in another script. What is read then shows its language."""
        seen, turn = self._see(number, 0, self._language), 0
        if seen.confidence < _SURE:
            picture, dpi, *_ = self._picture(number, 0)
            turn, of_script = tesseract.orientation(picture, dpi, self._installed, self._time_left())
            if turn or of_script not in (None, self._language):
                seen = self._better(seen, number, turn, of_script or self._language)
        found = tesseract.language_for(language_of_words(seen.words), self._installed)
        return self._better(seen, number, turn, found) if found and found != self._language else seen

    def _better(self, seen: _Seen, number: int, turn: int, language: str) -> _Seen:
        other = self._see(number, turn, language)
        if other.confidence < seen.confidence - 2:
            return seen
        self._language = language
        return other

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutExpired("tesseract", 0)
        return left

    def _picture(self, number: int, turn: int) -> tuple[bytes, int, float, float]:
        self._time_left()
        source = self._document[number - 1]
        width, height = (max(1.0, side) for side in source.get_size())
        scale = min(_DPI / 72, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
        bitmap = source.render(scale, rotation=turn, grayscale=True)
        picture = b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + bitmap.to_numpy().tobytes()
        source.close()
        return picture, max(70, round(72 * scale)), bitmap.width, bitmap.height

    def _see(self, number: int, turn: int, language: str) -> _Seen:
        picture, dpi, width, height = self._picture(number, turn)
        words, confidence = _words(tesseract.recognise(picture, dpi, language, self._time_left()), 72 / dpi)
        return _Seen(words, confidence, width * 72 / dpi, height * 72 / dpi)


def language_of_words(words: list[Word]) -> str | None:
    plain = [word.text for word in words[:2000] if word.text.isalpha()]
    texts = [" ".join(plain[at : at + 30]) for at in range(0, len(plain), 30)]
    return language_of(ParsedPage(blocks=texts))


def _words(hocr: str, points: float) -> tuple[list[Word], float]:
    """Set straight, since a scan is always a little askew. `points` is the size of a pixel."""
    _, *pieces = _LINE.split(hocr)
    lines = [
        ({name: [float(value) for value in values] for name, *values in map(str.split, title.split(";"))}, found)
        for title, body in zip(pieces[::2], pieces[1::2], strict=True)
        if (found := [word for word in _WORD.findall(body) if word[-1].strip()])
    ]
    slope = median([facts.get("baseline", [0])[0] for facts, found in lines if len(found) > 4] or [0])
    words: list[Word] = []
    confidences = []
    for facts, found in lines:
        own = [0 if "textangle" in facts else int(word[-2]) for word in found]
        confidences += own
        if fmean(own) < _NOISE and sum(each > _SURE for each in own) < 2:  # what it makes of a photograph
            continue
        left, _, _, bottom = facts["bbox"]
        base = bottom + facts.get("baseline", [0, 0])[1] - slope * left
        size = max(1.0, round(1.08 * facts.get("x_size", [30])[0] * points, 1))
        for x0, top, x1, foot, _, text in found:
            if (int(foot) - int(top)) * points < 0.2 * size and text.strip("-–—_=,."):  # a leader, misread as letters
                text = "....."
            start, end = ((int(x) + slope * base) * points for x in (x0, x1))
            words.append(Word("".join(html.unescape(text).split()), start, end, base * points, size, order=len(words)))
    return words, fmean(confidences or [100])
