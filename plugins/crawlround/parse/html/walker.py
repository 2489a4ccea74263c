"""Has the kernel walk a tree, and answers its questions about elements."""

import ctypes
import struct
import weakref
from collections.abc import Callable
from ctypes import c_char, c_int32, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p, string_at
from dataclasses import dataclass
from functools import cache

import numpy as np
from selectolax import lexbor
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.parse.html import rule as r
from crawlround.parse.html import tags
from crawlround.parse.html.rule import Element, Rule
from crawlround.parse.native.library import SEED, kernel
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import FIELD, RECORD

MAX_ANCHOR = 300  # characters
_MAX_LINK_ELEMENTS = 200_000
_MAX_VALUE = 2_500  # bytes of a span's address and alt text
_MAX_REPEATED = 100  # bytes of a cell that is repeated in the rows that it spans
_MAX_RULES = 100_000
_MAX_STRING = 1_000

# The columns of `Walk.table`.
KIND, CONTEXT, OWNER, DEPTH, LAST_CHARACTER, ALIKE, TWIN, NAMES_SUM, NAMES_LEAST, NAMES_MOST, NAMES_NEAR = range(11)
SCOPES = slice(11, 19)  # the first and the end of the blocks in four elements around it
COUNT, CHARACTERS, LINKED, STRESSED, TALLIES = range(19, 24)
_COLUMNS = TALLIES + 16

_LEXBOR_FUNCTIONS = (
    *("lxb_dom_element_first_attribute_noi", "lxb_dom_element_next_attribute_noi"),
    *("lxb_dom_attr_local_name_noi", "lxb_dom_attr_value_noi", "lxb_dom_element_local_name"),
)
_Ask = ctypes.PYFUNCTYPE(ctypes.c_int, c_void_p, c_size_t, c_void_p)
_RULE = struct.Struct("iI20i")
_RESULTS = struct.Struct("27N3i")  # nine buffers and three numbers


class _Attribute(ctypes.Structure):
    _fields_ = (("name", c_char * 24), ("size", c_int32), ("limits", c_int32 * 2))


class _Setup(ctypes.Structure):
    _fields_ = (
        *(("lexbor", c_void_p * 5), ("ask", _Ask), ("seed", c_uint64)),
        *(("watched", c_uint32 * 256), ("traits", c_uint32 * 256), ("labels", c_uint32)),
        *(("attributes", _Attribute * 32), ("tally_of_byte", c_uint8 * 256), ("limits", c_int32 * 4)),
    )


@dataclass(slots=True)
class Walk:
    """All of a page's blocks, boilerplate included, and what else was found on the way."""

    blocks: list[str]
    kinds: str
    marks: list[str]
    utf8: bytes  # the blocks, each with a NUL after it
    table: np.ndarray  # a row for each block
    places: np.ndarray  # for each element: its parent, its rule, and the first and the end of its blocks
    pictures: np.ndarray  # for each: the next block, its element, the first and end of the blocks around, its context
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
        self._setup = _setup(_Ask(self._answer))
        self._state = kernel().new_walker(ctypes.byref(self._setup))
        self._results = (c_char * _RESULTS.size).from_address(self._state)
        weakref.finalize(self, kernel().free_walker, self._state).atexit = False

    def walk(self, root: LexborNode, context: int = 0) -> Walk:
        """`context` is what the root lies in."""
        if not kernel().walk(self._state, root.mem_id, context, ord(kinds.PARAGRAPH)):
            error, self._error = self._error, None
            raise error or KeyboardInterrupt  # ctypes swallows one that comes as the callback starts
        *buffers, notes, rule_count, too_many_links = _RESULTS.unpack(self._results)
        text, marks, block_kinds, table, places, links, collected, pictures, picture_marks = map(
            string_at, buffers[::3], buffers[1::3]
        )
        if rule_count > _MAX_RULES:
            kernel().forget_rules(self._state)
        return Walk(
            *(_strings(text), block_kinds.decode(), _strings(marks), text),
            *(_rows(table, _COLUMNS), _rows(places, 4), _rows(pictures, 5), _strings(picture_marks)),
            *(_strings(links), bool(too_many_links), list(map(_collected, _strings(collected))), notes),
        )

    def _answer(self, question: int, size: int, answer: int) -> int:
        try:
            more, _, basics = string_at(question, size).decode(errors="ignore").partition(RECORD)
            context, tag, *pairs = basics.split(FIELD)
            element = Element(tag, dict(zip(pairs[::2], pairs[1::2], strict=True)), int(context))
            if more:
                element.text, inside, before = more.split(FIELD)
                element.inside, element.before = int(inside), int(before)
            packed = _packed(self._rule_for(element))
            ctypes.memmove(answer, packed, len(packed))
        except BaseException as error:  # it cannot pass through C
            self._error = error
        return 0


def _packed(rule: Rule) -> bytes:
    before, after, label = rule.before.encode(), rule.after.encode(), rule.label.encode()
    if len(before) > _MAX_STRING:
        before = before[:_MAX_STRING].decode(errors="ignore").encode()
    assert len(after) + len(label) < _MAX_STRING
    numbers = _RULE.pack(
        *(rule.flags, rule.context, rule.notes, ord(rule.kind), ord(rule.later_kind), rule.gap, ord(rule.span)),
        *(rule.value, rule.second_value, rule.link, rule.anchor, rule.anchor_rank, rule.number, rule.step),
        *(rule.tally, rule.weight, rule.asked, rule.limit, len(before), len(after), len(label), 0),
    )
    return numbers + before + after + label


def _strings(data: bytes) -> list[str]:
    """The kernel may cut an anchor or a collected text within a character."""
    return data.decode(errors="ignore").split("\0")[:-1]


def _rows(data: bytes, width: int) -> np.ndarray:
    return np.ndarray((len(data) // (4 * width), width), np.int32, data)


def _collected(record: str) -> Element:
    context, tag, text, *pairs = record.split(FIELD)
    return Element(tag, dict(zip(pairs[::2], pairs[1::2], strict=True)), int(context), text)


def _setup(ask: object) -> _Setup:
    setup = _Setup(ask=ask, seed=SEED, labels=_mask("alt aria-label title"))
    parser = ctypes.CDLL(lexbor.__file__)
    setup.lexbor[:] = [ctypes.cast(getattr(parser, name), c_void_p).value for name in _LEXBOR_FUNCTIONS]
    setup.limits[:] = _MAX_LINK_ELEMENTS, 4 * MAX_ANCHOR, _MAX_VALUE, _MAX_REPEATED
    for name, limits in r.ATTRIBUTES.items():
        setup.attributes[r.INDEX[name]] = _Attribute(name.encode(), len(name), limits)
    setup.watched[:] = [_mask(tags.ALWAYS_WATCHED)] * 256
    for names, attributes in tags.WATCHED.items():
        for tag in _ids(names):
            setup.watched[tag] |= _mask(attributes)
    for trait, names in tags.TRAITS.items():
        for tag in _ids(names):
            setup.traits[tag] |= trait
    for tally, members in tags.BYTE_TALLIES.items():
        for byte in members:
            setup.tally_of_byte[byte] = tally
    return setup


def _mask(attributes: str) -> int:
    return sum(1 << r.INDEX[name] for name in attributes.split())


@cache
def _ids(names: str) -> list[int]:
    """Only the tags that lexbor knows have fixed ids."""
    tree = LexborHTMLParser("")
    return [tag for name in names.split() if (tag := tree.create_node(name).tag_id) < 256]
