"""The difference between two texts, by line and then by word."""

import re
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

_CONTEXT = 2  # lines
# Comparing takes quadratic time at worst. Past these, what differs is shown as replaced whole.
_MOST_LINES, _MOST_WORDS = 3_000, 1_500
_MOST_SHOWN = 1_000  # lines
_MOST_PAIRS = 2_500  # of lines, in one changed passage
_ALIKE = 0.3  # the share of their words that two versions of a line have in common
_WORD = re.compile(r"\w+|\W")


class Line(NamedTuple):
    kind: str  # same, removed, added or gap
    pieces: list[tuple[bool, str]]  # whether to stress it, and its text


def diff(before: str, after: str) -> list[Line]:
    old, new = ([line for line in text.splitlines() if line.strip()] for text in (before, after))
    lines: list[Line] = []
    for kind, old_part, new_part in _compared(old, new, _MOST_LINES):
        if kind == "equal":
            lines += _around_changes(old_part)
        elif len(lines) < _MOST_SHOWN:
            lines += _replaced(old_part, new_part)
        else:
            lines += _whole(old_part, new_part)
    return lines if len(lines) <= _MOST_SHOWN else [*lines[:_MOST_SHOWN], _gap(len(lines) - _MOST_SHOWN, "more")]


def _replaced(old: list[str], new: list[str]) -> list[Line]:
    """Pairs each old line with the new one that it became, if any, to mark the words that differ."""
    is_long = len(old) * len(new) > _MOST_PAIRS
    if len(old) == len(new) < _MOST_SHOWN and (is_long or len(old) == 1):
        return [line for pair in zip(old, new, strict=True) for line in _by_word(*pair)]
    if is_long:
        return _whole(old, new)
    old_words, new_words = ([set(line.split()) for line in lines] for lines in (old, new))
    pairs = product(enumerate(old_words), enumerate(new_words))
    likeness, i, j = max(((len(a & b) / len(a | b), -i, -j) for (i, a), (j, b) in pairs), default=(0, 0, 0))
    if likeness < _ALIKE:
        return _whole(old, new)
    i, j = -i, -j
    return [*_replaced(old[:i], new[:j]), *_by_word(old[i], new[j]), *_replaced(old[i + 1 :], new[j + 1 :])]


def _whole(old: list[str], new: list[str]) -> list[Line]:
    return [Line("removed", [(False, line)]) for line in old] + [Line("added", [(False, line)]) for line in new]


def _compared(old: list[str], new: list[str], most: int) -> list[tuple[str, list[str], list[str]]]:
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    one, other = old[start : len(old) - end], new[start : len(new) - end]
    middle = [("replace", one, other)]
    if max(len(one), len(other)) <= most:
        steps = SequenceMatcher(None, one, other).get_opcodes()
        middle = [(kind, one[i:j], other[k:m]) for kind, i, j, k, m in steps]
    return [("equal", old[:start], new[:start]), *middle, ("equal", old[len(old) - end :], new[len(new) - end :])]


def _shared_start(one: list[str], other: list[str]) -> int:
    differing = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _around_changes(same: list[str]) -> list[Line]:
    if len(same) <= 2 * _CONTEXT + 1:
        return [Line("same", [(False, line)]) for line in same]
    return [
        *_around_changes(same[:_CONTEXT]),
        _gap(len(same) - 2 * _CONTEXT, "unchanged"),
        *_around_changes(same[-_CONTEXT:]),
    ]


def _gap(count: int, which: str) -> Line:
    return Line("gap", [(False, f"{count:,} {which} lines")])


def _by_word(before: str, after: str) -> tuple[Line, Line]:
    steps = _compared(_WORD.findall(before), _WORD.findall(after), _MOST_WORDS)
    removed = [(kind != "equal", "".join(words)) for kind, words, _ in steps if words]
    added = [(kind != "equal", "".join(words)) for kind, _, words in steps if words]
    return Line("removed", removed), Line("added", added)
