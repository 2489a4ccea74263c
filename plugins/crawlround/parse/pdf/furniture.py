"""Finds running headers, footers and page numbers, by their coming back at one place on many pages."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass

from crawlround.parse.pdf.lines import lines_of
from crawlround.parse.pdf.model import ARTIFACT, Line, Page
from crawlround.parse.pdf.rows import Row, overlaps

_MARGIN = 0.16  # of the page's height
_MOST_LINES = 4
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:(?:page|seite|p[aá]gina|p\.) ?)?(?:\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:of|/|von|sur|de|di) ?\d{1,4})?[-–—\]) ]*",
    re.I,
)
_DIGITS = re.compile(r"(?<![\d.,])\d{1,9}(?![.,]?\d)")


@dataclass(eq=False)
class _Candidate:
    page: Page
    line: Line
    place: float  # from the top, or if negative from the bottom
    is_outermost: bool


def running_lines(pages: list[tuple[Page, list[Line]]], body_size: float) -> list[Line]:
    """Of each page's runs outside tables."""
    candidates: list[_Candidate] = []
    tops, feet = [], []  # where each page's own text begins and ends
    for page, runs in pages:
        lines = lines_of(runs)
        candidates += (own := _in_margins(page, lines))
        if inner := [line for line in lines if not any(line is each.line for each in own)]:
            tops.append(inner[0].base)
            feet.append(inner[-1].base - page.height)
    slots: list[list[_Candidate]] = []
    for each in sorted(candidates, key=lambda each: each.place):
        if slots and each.place - slots[-1][0].place < (12 if each.page.is_scan else 3):
            slots[-1].append(each)
        else:
            slots.append([each])
    found = [each for each in candidates if all(word.tag and word.tag.role == ARTIFACT for word in each.line.words)]
    tops, feet = sorted(tops), sorted(feet)
    for slot in slots:
        place, running = slot[0].place, _running(slot, len(pages), body_size)
        in_text = bisect_right(tops, place + 6) if place > 0 else len(feet) - bisect_left(feet, place - 3)
        if len(running) > in_text:  # else it is a heading such as "Example", which tops a few pages by chance
            found += running
    return [each.line for each in found]


def _in_margins(page: Page, lines: list[Line]) -> list[_Candidate]:
    """The outer lines that white space parts from the rest."""
    found = []
    for side, inwards in ((1, lines), (-1, lines[::-1])):
        count = 0
        for nth, line in enumerate(inwards[:_MOST_LINES]):
            edge = line.base if side > 0 else page.height - line.base
            if edge > (_MARGIN if nth else 1.5 * _MARGIN) * page.height:
                break
            inner = inwards[nth + 1] if nth + 1 < len(lines) else None
            if inner and _are_rows(line, inner):
                break
            if not inner or abs(inner.base - line.base) > 1.55 * min(line.size, inner.size):
                count = nth + 1
        for nth, line in enumerate(inwards[:count]):
            found.append(_Candidate(page, line, line.base if side > 0 else line.base - page.height, nth == 0))
    return found


def _are_rows(line: Line, inner: Line) -> bool:
    """A table's head may come back on every page, too."""
    if abs(line.base - inner.base) > 2.6 * line.size:
        return False
    own, other = Row(line).stretches, Row(inner).stretches
    return len(other) > 1 and len(own) >= len(other) and all(overlaps(stretch, own) == 1 for stretch in other)


def _running(slot: list[_Candidate], pages: int, body_size: float) -> list[_Candidate]:
    """Those that repeat, or count the pages. Where most do, the rest are chapters' names."""
    keys = {each: _keys(each) for each in slot}
    counts = Counter(key for own in keys.values() for key in own)
    by_size: dict[int, list[_Candidate]] = defaultdict(list)
    for each in slot:
        by_size[0 if each.page.is_scan else round(each.line.size)].append(each)
    found = []
    for alike in by_size.values():
        sure = set()
        for each in alike:
            times = max(counts[key] for key in keys[each])
            if each.line.size > 1.25 * body_size and not each.page.is_scan:  # a title stays on the first page
                is_running = times >= max(3, 0.7 * pages) and each.page.number > 1
            elif each.is_outermost and _PAGE_NUMBER.fullmatch(each.line.text):
                is_running = times > 1 or not each.line.text.isdigit() or int(each.line.text) < 1900
            else:
                enough = min(0.4 * pages, 0.3 * len(slot) + 2) if each.is_outermost else 0.3 * pages
                is_running = times >= max(2, enough)
            if is_running:
                sure.add(each)
        is_header = len(sure) >= max(2, 0.6 * len(alike)) and alike[0].line.size <= 1.25 * body_size
        is_header |= len(alike) >= max(8, 0.4 * pages) and _mostly_repeat(alike)
        found += [each for each in alike if each in sure or (is_header and each.is_outermost and pages > 3)]
    return found


def _keys(each: _Candidate) -> set[tuple[str, int]]:
    """Its text, and for each number that may count the pages, how far that is from this page's."""
    text = each.line.text
    keys = {(text, 0)}
    if each.is_outermost and 1 < len(cells := Row(each.line).cells) < 4:  # the chapter stays while the section changes
        keys.update((part, 0) for cell in cells if len(part := " ".join([word.text for word in cell])) > 15)
    for found in _DIGITS.finditer(text[:300]):
        offset = int(found[0]) - each.page.number
        keys.add((text[: found.start()] + "\0" + text[found.end() :], offset))
        if each.is_outermost and _stands_apart(each.line, found[0]):
            keys.add(("\0", offset))
    return keys


def _stands_apart(line: Line, number: str) -> bool:
    words = line.words
    if len(words) > 3 and words[-3].text == number and words[-2].text in ("/", "of"):
        return True
    ends = [(words[0], words[1]), (words[-1], words[-2])] if len(words) > 1 else []
    return not ends or any(end.text == number and max(end.x0 - by.x1, by.x0 - end.x1) > end.size for end, by in ends)


def _mostly_repeat(alike: list[_Candidate]) -> bool:
    counts = Counter(each.line.text for each in alike)
    return sum(count for count in counts.values() if count > 1) > 0.7 * len(alike)
