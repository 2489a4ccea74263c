"""Has the kernel walk a tree, and answers its questions about elements."""

import ctypes
import struct
import weakref
from collections.abc import Callable
from ctypes import c_size_t, c_void_p, string_at
from dataclasses import dataclass

import numpy as np
from selectolax.lexbor import LexborNode

from crawlround.parse.html.rule import Element, Rule
from crawlround.parse.html.setup import setup
from crawlround.parse.native import layout
from crawlround.parse.native.library import kernel, lent
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import FIELD, RECORD

_MAX_RULES = 100_000
_MAX_STRING = 1_000

# The columns of `Walk.table`; see `Block` in native/interface.h. The first two hold its context.
KIND, OWNER, DEPTH, LAST_CHARACTER, ALIKE, TWIN, NAMES_SUM, NAMES_LEAST, NAMES_MOST, NAMES_NEAR = range(2, 12)
SCOPES = slice(12, 20)  # the first and the end of the blocks in four elements around it
POSITION = 20
COUNT, CHARACTERS, LINKED, STRESSED, TALLIES = range(22, 27)
COLUMNS = TALLIES + 16
# The columns of `Walk.places` and `Walk.pictures`.
PARENT, RULE, FIRST, END = range(4)
NEXT_BLOCK, ELEMENT = range(2)

_RULE_MEMBERS = (
    "context asked flags notes kind later_kind gap span value second_value link anchor anchor_rank number step tally "
    "weight limit before_size after_size label_size"
)
_RESULTS = "text marks kinds blocks places links collected pictures picture_marks notes rule_count too_many_links"
_Ask = ctypes.PYFUNCTYPE(ctypes.c_int, c_void_p, c_size_t, c_void_p, c_size_t)


@dataclass(slots=True)
class Walk:
    """All of a page's blocks, boilerplate included, and what else was found on the way."""

    blocks: list[str]
    kinds: str
    marks: list[str]
    utf8: bytes  # the blocks, each with a NUL after it
    table: np.ndarray  # a row for each block
    contexts: np.ndarray  # of the blocks
    all_contexts: int  # the bits that any of them has
    places: np.ndarray  # for each element: its parent, its rule, and the first and the end of its blocks
    pictures: np.ndarray  # for each: the next block, its element, and the first and the end of the blocks around it
    picture_contexts: np.ndarray
    picture_marks: list[str]
    links: list[str]  # by threes: address, anchor, and something if it is nofollow
    too_many_links: bool
    collected: list[Element]
    notes: int


class Walker:
    """For one thread. It remembers the rules that `rule_for` gave, so that must depend on nothing but its argument."""

    def __init__(self, rule_for: Callable[[Element], Rule]) -> None:
        self._rule_for = rule_for
        self._error: BaseException | None = None
        self._rule, self._results = layout.packing("Rule", _RULE_MEMBERS), layout.packing("Results", _RESULTS)
        self._filled = ctypes.create_string_buffer(self._results.size)
        self._ask = _Ask(self._answer)
        self._state = kernel().new_walker(*lent(setup(ctypes.cast(self._ask, c_void_p).value or 0)))
        if not self._state:
            raise layout.mismatch("it refuses the tables of tags and attributes")
        weakref.finalize(self, kernel().free_walker, self._state).atexit = False

    def walk(self, root: LexborNode, context: int = 0) -> Walk:
        """`context` is what the root lies in."""
        if not kernel().walk(self._state, root.mem_id, context, ord(kinds.PARAGRAPH), self._filled, len(self._filled)):
            error, self._error = self._error, None
            raise error or KeyboardInterrupt  # ctypes swallows one that comes as the callback starts
        *buffers, notes, rule_count, too_many_links = self._results.unpack(self._filled)
        text, marks, block_kinds, blocks, places, links, collected, pictures, picture_marks = map(
            string_at, buffers[::2], buffers[1::2]
        )
        if rule_count > _MAX_RULES:
            kernel().forget_rules(self._state)
        contexts = _contexts(blocks, COLUMNS)
        return Walk(
            blocks=_strings(text),
            kinds=block_kinds.decode(),
            marks=_strings(marks),
            utf8=text,
            table=_rows(blocks, COLUMNS),
            contexts=contexts,
            all_contexts=int(np.bitwise_or.reduce(contexts)),
            places=_rows(places, 4),
            pictures=_rows(pictures, 6)[:, 2:],
            picture_contexts=_contexts(pictures, 6),
            picture_marks=_strings(picture_marks),
            links=_strings(links),
            too_many_links=bool(too_many_links),
            collected=list(map(_collected, _strings(collected))),
            notes=notes,
        )

    def _answer(self, question: int, size: int, answer: int, answer_size: int) -> int:
        try:
            more, _, basics = string_at(question, size).decode(errors="ignore").partition(RECORD)
            context, tag, *pairs = basics.split(FIELD)
            element = Element(tag, dict(zip(pairs[::2], pairs[1::2], strict=True)), int(context))
            if more:
                element.text, inside, before = more.split(FIELD)
                element.inside, element.before = int(inside), int(before)
            packed = _packed(self._rule_for(element), self._rule)
            if len(packed) > answer_size:
                raise ValueError(f"the strings of the rule for <{tag}> are too long")
            ctypes.memmove(answer, packed, len(packed))
        except BaseException as error:  # it cannot pass through C
            self._error = error
        return 0


def _packed(rule: Rule, packing: struct.Struct) -> bytes:
    before, after, label = rule.before.encode(), rule.after.encode(), rule.label.encode()
    if len(before) > _MAX_STRING:
        before = before[:_MAX_STRING].decode(errors="ignore").encode()
    numbers = packing.pack(
        rule.context,
        rule.asked,
        rule.flags,
        rule.notes,
        ord(rule.kind),
        ord(rule.later_kind),
        rule.gap,
        ord(rule.span),
        rule.value,
        rule.second_value,
        rule.link,
        rule.anchor,
        rule.anchor_rank,
        rule.number,
        rule.step,
        rule.tally,
        rule.weight,
        rule.limit,
        len(before),
        len(after),
        len(label),
    )
    return numbers + before + after + label


def _strings(data: bytes) -> list[str]:
    """The kernel may cut an anchor or a collected text within a character."""
    strings = data.decode(errors="ignore").split("\0")
    strings.pop()
    return strings


def _rows(data: bytes, width: int) -> np.ndarray:
    return np.ndarray((len(data) // (4 * width), width), np.int32, data)


def _contexts(data: bytes, width: int) -> np.ndarray:
    """Each row of `width` 32-bit numbers begins with one."""
    return np.frombuffer(data, np.int64)[:: width // 2].copy()


def _collected(record: str) -> Element:
    context, tag, text, *pairs = record.split(FIELD)
    return Element(tag, dict(zip(pairs[::2], pairs[1::2], strict=True)), int(context), text)
