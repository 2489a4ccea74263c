"""Keeps markup that would cost the HTML parser quadratic time or memory away from it."""

import re
from array import array

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from crawlround.parse.native.library import SEED, kernel, lent

MAX_TAGS = 500_000
MAX_NESTING = 4_000
MAX_ATTRIBUTES = 500

_HARMLESS_TAGS = 1_500
_HARMLESS_LENGTH = 50_000  # bytes
_HARMLESS_ROOTS = 10
_SEARCH_ALL_FROM = 1_000_000  # bytes
_PIECE = 8_000  # tags; even at its worst, this many parse in a fraction of a second
_ORDINARY_DEPTH = 50
_MAX_REOPENED = 1_000_000

_NEXT_PIECE = re.compile(rb"(?:[^<]*+<){%d}[^<]*+" % _PIECE)
_ATTRIBUTE = rb"""(?:[\s/]*+[^\s/<>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+)"""
_CROWDED_TAG = re.compile(rb"<[a-zA-Z][^\s/<>]*+%s{%d}+" % (_ATTRIBUTE, MAX_ATTRIBUTES))
_TAG_END = re.compile(rb"[\s/]*+>")
_ROOT_TAG = re.compile(rb"<(html|body)(?=[\s/])%s++" % _ATTRIBUTE, re.I)
_FORMATTING_NAMES = b"b big code em font i nobr s small strike strong tt u".split()
_FORMATTING_TAG = re.compile(rb"<(%s)(?=[\s/])%s++" % (b"|".join(_FORMATTING_NAMES), _ATTRIBUTE), re.I)
_CROWDED_LENGTH = 2 * MAX_ATTRIBUTES  # bytes, at the least

_OTHER, _END, _ROOT, _FORMATTING = range(4)


def _classes() -> bytes:
    """What a tag may be, by its first two bytes."""
    classes = np.full((256, 256), _OTHER, np.uint8)
    classes[ord("/")] = _END
    for kind, names in ((_ROOT, [b"html", b"body"]), (_FORMATTING, _FORMATTING_NAMES)):
        for name in names:
            firsts, seconds = name[:1], name[1:2] or b" \t\n\v\f\r/"
            classes[np.ix_([*firsts, *firsts.upper()], [*seconds, *seconds.upper()])] = kind
    return classes.tobytes()


_CLASSES = _classes()


def parse(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def within_limits(markup: bytes) -> tuple[bytes, str | None]:
    """The part of a page that is safe to parse, and which limit cut it short."""
    counts, long_ones = _survey(markup)
    may_multiply = _may_multiply(markup, counts)
    if _has_crowded_tag(markup, long_ones):
        # Closed, not cut: what looks like such a tag may lie harmlessly in a script.
        markup = _CROWDED_TAG.sub(rb"\g<0>>", markup)
    if may_multiply:
        markup = _FORMATTING_TAG.sub(rb"<\1", markup)
    if len(markup) > _HARMLESS_LENGTH and counts[_ROOT] > _HARMLESS_ROOTS:
        # The parser gathers the attributes of all <html> tags on one element, and likewise those of <body>.
        first_end = first.end() if (first := _ROOT_TAG.search(markup)) else 0
        markup = markup[:first_end] + _ROOT_TAG.sub(rb"<\1", markup[first_end:])
    return _cut_where_unruly(markup) if _may_be_unruly(sum(counts), counts[_END]) else (markup, None)


def _survey(markup: bytes) -> tuple[list[int], list[int]]:
    """The number of tags in each class, and where those start that are long enough to be crowded."""
    counts, starts = array("Q", bytes(8 * 4)), array("Q", bytes(8 * (len(markup) // _CROWDED_LENGTH)))
    filled = counts.buffer_info() + starts.buffer_info()
    found = kernel().survey_tags(*lent(markup), *lent(_CLASSES), _CROWDED_LENGTH, *filled)
    return counts.tolist(), starts[:found].tolist()


def _has_crowded_tag(markup: bytes, long_ones: list[int]) -> bool:
    if len(markup) > _SEARCH_ALL_FROM:  # also finds a tag that has "<" in its values
        return _CROWDED_TAG.search(markup) is not None
    return any(_CROWDED_TAG.match(markup, start) for start in long_ones)


def _may_multiply(markup: bytes, counts: list[int]) -> bool:
    """Each paragraph reopens every distinct formatting tag that was left open. Without attributes, few are distinct."""
    if (tags := sum(counts)) <= _HARMLESS_TAGS or counts[_FORMATTING] <= (harmless := _MAX_REOPENED // tags):
        return False
    places = np.empty((counts[_FORMATTING], 2), np.uint64)
    found = kernel().distinct_tags(*lent(markup), *lent(_CLASSES), _FORMATTING, SEED, *lent(places, np.uint64))
    distinct = set()
    for piece in (markup[start:end] for start, end in places[:found].tolist()):
        if tag := _FORMATTING_TAG.match(piece):
            distinct.add(tag[0])
            if len(distinct) > harmless or not _TAG_END.match(piece, tag.end()):
                return True
    return False


def _may_be_unruly(tags: int, end_tags: int) -> bool:
    """Spares ordinary long pages a second parse. One that feigns its end tags can cost a few seconds, no more."""
    return tags > 3 * _PIECE and (tags > 8 * _PIECE or tags - 2 * end_tags > MAX_NESTING)


def _cut_where_unruly(markup: bytes) -> tuple[bytes, str | None]:
    """Only a real parser knows what stays open, so each piece is tried on its own."""
    start = left_open = elements = 0
    while piece := _NEXT_PIECE.match(markup, start):
        tree = parse(b"<table><td>" + piece[0])  # it may begin in a table, whose cells close what they hold
        start = piece.end()
        elements += max(_PIECE, len(tree.tags("*")))
        left_open += max(0, _depth_at_end(tree) - _ORDINARY_DEPTH)
        if left_open > MAX_NESTING:
            return markup[:start], f"cut where elements nest more than {MAX_NESTING:,} deep"
        if elements >= MAX_TAGS:
            return markup[:start], f"cut after {MAX_TAGS:,} tags"
    return markup, None


def _depth_at_end(tree: LexborHTMLParser) -> int:
    depth, node = 0, tree.root
    while node is not None:
        depth += 1
        node = node.last_child
    return depth
