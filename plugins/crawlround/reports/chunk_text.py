"""Packs one section's blocks into texts of a given size, cutting where it hurts least."""

import re
from collections.abc import Iterable, Iterator

from crawlround.parse.text import kinds
from crawlround.parse.text.markdown import Piece

Part = tuple[str | None, str]  # what joins it to the part before, if anything may; and its Markdown

# Where to cut prose, the best first. Each matches up to the last such place.
_BREAKS = [re.compile(rf"(?s).*(?:{mark})") for mark in (r"\n", r"""[.!?]["')\]”’]*\s|[。！？]""", r"\s")]
_LINK = re.compile(r"!?\[(?:[^\[\]\\]|\\.){0,500}+\]\([^\s()]{0,2000}+\)")


def cut(pieces: list[Piece], size: int) -> Iterator[str]:
    """Code and tables stay whole where they fit. Split code keeps its fences, and a split table its header."""
    units = list(_units(pieces))
    # What has to be split anyway leaves room for its heading, which alone would be a chunk that says nothing.
    is_headed = len(units) > 1 and pieces[0].block.level and len(pieces[0].markdown) < size // 2
    parts: list[Part] = []
    for number, unit in enumerate(units):
        room = size - len(pieces[0].markdown) - len(unit[0].separator) if is_headed and number == 1 else size
        whole = unit[0].markdown + "".join([piece.separator + piece.markdown for piece in unit[1:]])
        is_prose = unit[0].block.kind not in (kinds.CODE, kinds.FIRST_ROW)
        texts = [whole] if len(whole) <= (room if is_prose else size) else _split(unit, whole, room)
        parts += [(None if nth else unit[0].separator, text) for nth, text in enumerate(texts)]
    if is_headed and len(parts) > 1 and len(parts[0][1]) + len(parts[1][0] or "") + len(parts[1][1]) > size:
        del parts[0]  # the heading is in the chunk's `headings` all the same
    return _packed(parts, size)


def _units(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Each block alone, but a table's rows together."""
    unit: list[Piece] = []
    for piece in pieces:
        if unit and piece.block.kind != kinds.ROW:
            yield unit
            unit = []
        unit.append(piece)
    if unit:
        yield unit


def _packed(parts: Iterable[Part], size: int) -> Iterator[str]:
    text = ""
    for separator, part in parts:
        if text and separator is not None and len(text) + len(separator) + len(part) <= size:
            text += separator + part
            continue
        if text.strip():
            yield text
        text = part
    if text.strip():
        yield text


def _split(unit: list[Piece], whole: str, size: int) -> Iterable[str]:
    first = unit[0]
    if first.block.kind == kinds.CODE:
        opening, *lines, closing = whole.split("\n")
        if (room := size - len(opening) - len(closing) - 2) >= size // 4:
            parts = [("\n", line[at : at + room]) for line in lines for at in range(0, len(line) or 1, room)]
            return (f"{opening}\n{text}\n{closing}" for text in _packed(parts, room))
    elif len(unit) > 1 and (room := size - len(first.markdown) - 1) >= size // 4:
        parts = [("\n", text) for row in unit[1:] for text in _split_row(row.markdown, room)]
        return (f"{first.markdown}\n{text}" for text in _packed(parts, room))
    return _split_prose(whole, size)


def _split_row(row: str, size: int) -> Iterator[str]:
    return iter([row]) if len(row) <= size else _split_prose(row, size)


def _split_prose(text: str, size: int) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        breaks = (pattern.match(text, start + size // 3, start + size + 1) for pattern in _BREAKS)
        end = min(next((found.end() for found in breaks if found), start + size), start + size)
        for link in _LINK.finditer(text, start, end + size):
            if start < link.start() < end < link.end():
                end = link.start()
        if part := text[start:end].strip():
            yield part
        start = end
    if part := text[start:].strip():
        yield part
