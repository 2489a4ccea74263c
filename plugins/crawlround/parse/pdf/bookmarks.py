"""Finds the paragraphs that a PDF's bookmarks name, which are its headings."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from crawlround.parse.pdf.model import BOLD, Bookmark, Paragraph, Part
from crawlround.parse.pdf.patterns import NUMBERING

_MOST_LINES = 4


class _Opening(NamedTuple):
    """A paragraph, or its bold first lines."""

    column: list[Part]
    paragraph: Paragraph
    lines: int


def mark_bookmarked(columns: list[list[Part]], bookmarks: list[Bookmark]) -> None:
    openings = _openings(columns, {mark.page + step for mark in bookmarks for step in (0, 1)})
    for mark in bookmarks:
        keys = _keys(mark.title)
        for page in (mark.page, mark.page + 1):  # a bookmark may point at the foot of the page before
            found = [each for key in keys for each in openings.get((page, key), ()) if not each.paragraph.level]
            if found:
                _mark(max(found, key=_prominence), mark.level)
                break


def _openings(columns: list[list[Part]], pages: set[int]) -> dict[tuple[int, str], list[_Opening]]:
    openings = defaultdict(list)
    for column in columns:
        for part in column:
            if isinstance(part, Paragraph) and part.page in pages and not part.is_entry:
                for count in range(1, min(len(part.lines), _MOST_LINES) + 1):
                    if count == len(part.lines) or part.lines[0].style & BOLD:
                        for key in _keys(" ".join([line.text for line in part.lines[:count]])):
                            openings[part.page, key].append(_Opening(column, part, count))
    return openings


def _keys(title: str) -> list[str]:
    """Its letters and digits, with and without its number."""
    title = " ".join(unicodedata.normalize("NFKC", title).split())
    keys = ("".join(filter(str.isalnum, text.casefold())) for text in (title, NUMBERING.sub("", title)))
    return [key for key in dict.fromkeys(keys) if key]


def _prominence(opening: _Opening) -> tuple[float, int]:
    line = opening.paragraph.lines[0]
    return line.size, line.words[0].style & BOLD


def _mark(opening: _Opening, level: int) -> None:
    column, paragraph, count = opening
    if count < len(paragraph.lines):
        column.insert(column.index(paragraph) + 1, replace(paragraph, lines=paragraph.lines[count:], marker=None))
    paragraph.lines, paragraph.level = paragraph.lines[:count], min(level, 6)
