"""Packs one section's blocks into texts of a given size, cutting where it hurts least."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from crawlround.parse.text import kinds
from crawlround.parse.text.markdown import Piece
from crawlround.parse.text.model import Block

# What it costs to cut after a unit. A cut within definitions adds one for each, up to `_DEEPEST`.
_DEEPEST = 3
_FREE, _AFTER_A_LABEL, _WITHIN_A_PARAGRAPH, _AFTER_A_LEAD_IN = 0, 4, 8, 12
_A_LABEL = 100  # characters
_SENTENCE_END = r"""[.!?]["')\]”’]*\s|[。！？]"""
# Where to cut prose, the best first. Each matches up to the last such place.
_BREAKS = [re.compile(rf"(?s).*(?:{mark})") for mark in (r"\n", _SENTENCE_END, r"\s")]
_ENDS_AS_A_SENTENCE = re.compile(r"""[.!?。！？…;]["')\]”’]*$""")
_LINK = re.compile(r"!?(?<!\\)\[(?:[^\[\]\\]|\\.){0,500}+\]\([^\s()]{0,2000}+\)")


@dataclass(slots=True)
class _Unit:
    """A block, all rows of a table, or a part of one of those."""

    text: str
    separator: str | None  # what joins it to the unit before, if anything may
    pieces: list[Piece]  # none for a part
    cost: int
    depth: int  # of definitions
    term: str  # whose definition it is part of


def introduces(block: Block) -> bool:
    """Whether it says little without what follows: a heading, a term, a note's title, or a lead-in."""
    if block.level or block.kind in (kinds.TERM, kinds.TITLE):
        return True
    return block.kind not in (kinds.CODE, kinds.FIRST_ROW, kinds.ROW) and block.text.endswith((":", "："))


def is_label(block: Block) -> bool:
    """A picture, or a line that is no sentence, such as a caption. It probably belongs to what follows."""
    if block.kind not in (kinds.PARAGRAPH, kinds.PICTURE) or len(block.text) > _A_LABEL:
        return False
    return not _ENDS_AS_A_SENTENCE.search(block.text)


def cut(pieces: list[Piece], size: int) -> Iterator[str]:
    """Split code keeps its fences, a split table its header, and a split definition its term."""
    waiting = list(_units(pieces, size))[::-1]
    while waiting:
        if (text := _next_text(waiting, size)).strip():
            yield text


def _next_text(waiting: list[_Unit], size: int) -> str:
    """Takes a chunk's units from the end of `waiting`."""
    first = waiting.pop()
    reminder = f"{first.term}\n\n" if first.term else ""
    if len(reminder) + len(first.text) > size >= len(first.text) and not _is_prose(first):
        reminder = ""
    if len(reminder) + len(first.text) > size:
        waiting += _parts(first, size - len(reminder))[::-1]
        first = waiting.pop()
    taken, room = [first], size - len(reminder) - len(first.text)
    best, least, says_something = 0, _AFTER_A_LEAD_IN * 2, False
    while waiting:
        following = waiting[-1]
        says_something = says_something or taken[-1].cost in (_FREE, _WITHIN_A_PARAGRAPH)
        cost = (taken[-1].cost if says_something else _AFTER_A_LEAD_IN) + min(following.depth, _DEEPEST)
        if cost <= least:
            best, least = len(taken), cost
        if following.separator is None:
            break
        if (needed := len(following.separator) + len(following.text)) <= room:
            taken.append(waiting.pop())
            room -= needed
            continue
        # It has to be split if it is too long for any chunk, or for one with what introduces it.
        is_too_long = len(following.text) > size
        is_left_hanging = least >= _AFTER_A_LEAD_IN and following.pieces
        if is_left_hanging and not (is_too_long or _is_prose(following)) and _is_one_heading(taken):
            return ""  # it stays whole, and the heading is in the chunk's `headings` all the same
        if not (room > 2 * size // 3 if is_too_long and not is_left_hanging else is_left_hanging and room > size // 3):
            break
        room_for_parts = min(room - len(following.separator), size - len(following.term) - 2)
        waiting += _parts(waiting.pop(), room_for_parts)[::-1]
        least = _AFTER_A_LEAD_IN * 2
    else:
        best = len(taken)
    waiting += taken[best:][::-1]
    return reminder + first.text + "".join([f"{unit.separator}{unit.text}" for unit in taken[1:best]])


def _is_one_heading(units: list[_Unit]) -> bool:
    return len(units) == 1 and any(piece.block.level for piece in units[0].pieces)


def _is_prose(unit: _Unit) -> bool:
    return bool(unit.pieces) and unit.pieces[0].block.kind not in (kinds.CODE, kinds.FIRST_ROW)


def _units(pieces: list[Piece], size: int) -> Iterator[_Unit]:
    terms: dict[int, str] = {}  # by the depth of their definitions
    previous = None
    for group in _grouped(pieces):
        block, separator = group[0].block, group[0].separator
        text = group[0].markdown + "".join([piece.separator + piece.markdown for piece in group[1:]])
        cost = _AFTER_A_LEAD_IN if introduces(block) else _AFTER_A_LABEL if is_label(block) else _FREE
        unit = _Unit(text, separator, group, cost, block.definitions, terms.get(block.definitions, ""))
        if block.kind == kinds.TERM:
            is_synonym = previous and (previous.kind, previous.definitions) == (block.kind, block.definitions)
            names = f"{terms[unit.depth + 1]}\n\n{text}".lstrip() if is_synonym else text
            terms[unit.depth + 1] = next((name for name in (names, text) if len(name) <= size // 4), "")
        elif block.kind != kinds.PICTURE:
            terms.pop(unit.depth + 1, None)
        previous = block
        is_long_lead_in = cost == _AFTER_A_LEAD_IN and not block.level and len(text) > size // 4
        yield from _with_last_sentence_apart(unit) if is_long_lead_in else [unit]


def _with_last_sentence_apart(unit: _Unit) -> list[_Unit]:
    """Of a long lead-in, that much may go with what it introduces."""
    found = _BREAKS[1].match(unit.text, max(0, len(unit.text) - 1000))
    if not found or (end := _before_link(unit.text, max(0, found.end() - 2500), found.end())) != found.end():
        return [unit]
    start = unit.text[:end].rstrip()
    last = replace(unit, text=unit.text[end:], separator=unit.text[len(start) : end])
    return [replace(unit, text=start, cost=_WITHIN_A_PARAGRAPH), last] if last.text else [unit]


def _grouped(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Each block alone, but a table's rows together."""
    group: list[Piece] = []
    for piece in pieces:
        if group and piece.block.kind != kinds.ROW:
            yield group
            group = []
        group.append(piece)
    if group:
        yield group


def _parts(unit: _Unit, size: int) -> list[_Unit]:
    """At least one."""
    texts = list(_split(unit, size)) or [""]
    parts = [replace(unit, text=text, separator=None, pieces=[], cost=_FREE) for text in texts]
    parts[0].separator, parts[-1].cost = unit.separator, unit.cost
    return parts


def _split(unit: _Unit, size: int) -> Iterable[str]:
    if unit.pieces and unit.pieces[0].block.kind == kinds.CODE:
        opening, *lines, closing = unit.text.split("\n")
        if (room := size - len(opening) - len(closing) - 2) >= size // 4 > 0:
            parts = (line[at : at + room] for line in lines for at in range(0, len(line) or 1, room))
            return (f"{opening}\n{text}\n{closing}" for text in _packed_lines(parts, room))
    elif len(unit.pieces) > 1 and (room := size - len(header := unit.pieces[0].markdown) - 1) >= size // 4 > 0:
        rows = [row.markdown for row in unit.pieces[1:]]
        parts = (text for row in rows for text in ([row] if len(row) <= room else _split_prose(row, room)))
        return (f"{header}\n{text}" for text in _packed_lines(parts, room))
    return _split_prose(unit.text, size)


def _packed_lines(lines: Iterable[str], size: int) -> Iterator[str]:
    text = ""
    for line in lines:
        if text and len(text) + 1 + len(line) <= size:
            text += f"\n{line}"
            continue
        if text.strip():
            yield text
        text = line
    if text.strip():
        yield text


def _split_prose(text: str, size: int) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        breaks = (pattern.match(text, start + size // 3, start + size + 1) for pattern in _BREAKS)
        end = _before_link(
            text, start, min(next((found.end() for found in breaks if found), start + size), start + size)
        )
        if part := text[start:end].strip():
            yield part
        start = end
    if part := text[start:].strip():
        yield part


def _before_link(text: str, start: int, end: int) -> int:
    """`end`, or the start of the link that lies across it."""
    reach = end + max(end - start, 500)
    if text.find("](", start, reach) >= 0:
        for link in _LINK.finditer(text, start, reach):
            if start < link.start() < end < link.end():
                return link.start()
    return end
