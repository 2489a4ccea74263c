"""Puts words together into runs and lines."""

import re
from collections import Counter
from collections.abc import Iterable

from crawlround.parse.pdf.model import MONO, Box, Line, Word

_NUMBER = re.compile(
    r"[-–—−+±<>≤≥~(\[$€£¥]*\d[\d.,:/ ]*[%)\]*†‡€a-z]{0,3}|[-–—−‡†#*]+|\.\d+|n[./]?a\.?|\([A-Z]{1,2}\)", re.I
)
_LEADER = re.compile(r"[.·…]+")
_LONG_LEADER = re.compile(r"[.·]{4,}|…{2,}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]")
_COMMENT_SIGNS = ("#", "##", "###", "//", "/*")
_MOST_BULLETS = 100  # more dots are a chart
_WIDEST_SPACE = 0.8  # of the font's size


def is_number(text: str) -> bool:
    """Also what a table has in place of one."""
    return _NUMBER.fullmatch(text) is not None


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def runs_of(words: Iterable[Word]) -> list[Line]:
    """Words that are drawn one after another, with no more than a space between them."""
    runs: list[list[Word]] = []
    for word in words:
        if runs:
            last = runs[-1][-1]
            size = max(word.size, last.size)
            gap = max(word.x0 - last.x1, last.x0 - word.x1)
            if gap < _WIDEST_SPACE * size and abs(word.base - last.base) < 0.55 * size:
                runs[-1].append(word)
                continue
        runs.append([word])
    for run in runs:
        if run[0].style & MONO and run[0].text in _COMMENT_SIGNS:  # the comment after it may be in the text's font
            for word in run:
                word.style = MONO
    return [_line(run) for run in runs]


def with_drawn_bullets(runs: list[Line], dots: list[Box]) -> list[Line]:
    """Browsers draw a list's bullets as shapes."""
    if not 0 < len(dots) <= _MOST_BULLETS:
        return runs
    marked = []
    for run in runs:
        before = (dot for dot in dots if 0.2 * run.size < run.x0 - dot.x1 < 1.5 * run.size)
        if dot := next((dot for dot in before if run.top < dot.top and dot.bottom < run.bottom), None):
            bullet = Word("•", dot.x0, dot.x1, run.base, run.size, order=run.order, tag=run.words[0].tag)
            run = Line([bullet, *run.words])
        marked.append(run)
    return marked


def lines_of(runs: Iterable[Line]) -> list[Line]:
    """From the top down. Raised and lowered signs stay in their line."""
    rows: list[list[Line]] = []
    main = None
    for run in sorted(runs, key=lambda run: run.base):
        if main and run.base - main.base < 0.55 * min(max(run.size, main.size), 1.5 * min(run.size, main.size)):
            rows[-1].append(run)
            main = run if run.size > main.size else main
        else:
            rows.append([main := run])
    return [row[0] if len(row) == 1 else _line([word for run in row for word in run.words]) for row in rows]


def in_reading_order(words: list[Word]) -> list[Word]:
    if len(words) < 2:
        return words
    lines = lines_of(runs_of(sorted(words, key=lambda word: word.order)))
    return [word for line in lines for word in as_read(line)]


def as_read(line: Line) -> list[Word]:
    if not is_right_to_left(line.text):
        return line.words
    words: list[Word] = []
    latin = 0  # words at the end that run from left to right
    for word in reversed(line.words):
        is_latin = word.text[0].isalpha() and not _RIGHT_TO_LEFT.search(word.text)
        words.insert(len(words) - latin * is_latin, word)
        latin = latin + 1 if is_latin else 0
    return words


def without_leaders(words: list[Word]) -> tuple[list[Word], set[Word]]:
    """The words less rows of dots, and those that such a row led to."""
    kept: list[Word] = []
    led: set[Word] = set()
    dots: list[Word] = []
    is_led = False
    for word in words:
        if word.text[0] in ".·…" and _LEADER.fullmatch(word.text) and not word.style & MONO:
            dots.append(word)
            continue
        if dots:
            if sum([len(dot.text) + dot.text.count("…") for dot in dots]) > 4 or (
                len(dots) > 1 and is_number(word.text)
            ):
                is_led = True
            else:
                kept += dots
            dots = []
        for nth, piece in enumerate(_parted(word) if ".." in word.text or "…" in word.text else (word,)):
            is_led |= nth > 0
            if piece.text:
                kept.append(piece)
                if is_led and len(kept) > 1 and abs(kept[-2].base - piece.base) < piece.size / 2:
                    led.add(piece)
                is_led = False
    return kept + (dots if len(dots) < 5 else []), led


def usual_size(lines: Iterable[Line]) -> float:
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 10.0


def _parted(word: Word) -> list[Word]:
    """What stands before and after a leader within a word."""
    if word.style & MONO or not (found := _LONG_LEADER.search(word.text)):
        return [word]
    before, after = word.text[: found.start()], word.text[found.end() :]
    letter = (word.x1 - word.x0) / len(word.text)
    ends = (
        word.x0 + min(0.5 * word.size, 2 * letter) * len(before),
        word.x1 - min(0.5 * word.size, 2 * letter) * len(after),
    )
    shared = word.base, word.size, word.style, word.order, False, word.tag, word.link
    return [Word(before, word.x0, ends[0], *shared), Word(after, ends[1], word.x1, *shared)]


def _line(words: list[Word]) -> Line:
    words.sort(key=lambda word: word.x0)
    return Line(words)
