"""Keeps markup that would cost the HTML parser quadratic time or memory away from it."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

MAX_TAGS = 500_000
MAX_NESTING = 4_000
MAX_ATTRIBUTES = 1_000

_HARMLESS_TAGS = 2_000
_HARMLESS_LENGTH = 100_000
_PIECE = 8_000  # tags; even at its worst, this many parse in a fraction of a second
_ORDINARY_DEPTH = 50
_MAX_REOPENED = 1_000_000

_NEXT_PIECE = re.compile(rb"(?:[^<]*+<){%d}[^<]*+" % _PIECE)
_FORMATTING = rb"<(b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/][^<>]*+>"
_FORMATTING_TAG = re.compile(_FORMATTING, re.I)
_WHOLE_FORMATTING_TAG = re.compile(_FORMATTING.replace(b"(", b"(?:"), re.I)
_CROWDED_TAG = re.compile(
    rb"""<[a-zA-Z](?=[^<>]{%d})[^\s/<>]*+(?:[\s/]*+[^\s/<>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+){%d}"""
    % (MAX_ATTRIBUTES, MAX_ATTRIBUTES)
)


def parse(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def within_limits(markup: bytes) -> tuple[bytes, str | None]:
    """The part of a page that is safe to parse, and which limit cut it short."""
    reason = None
    if len(markup) > _HARMLESS_LENGTH and (crowded := _CROWDED_TAG.search(markup)):
        markup, reason = markup[: crowded.start()], f"cut at a tag with {MAX_ATTRIBUTES:,} attributes or more"
    tags = markup.count(b"<")
    # Each paragraph reopens every distinct formatting tag that was left open. Without attributes, few are distinct.
    if tags > _HARMLESS_TAGS and len(set(_WHOLE_FORMATTING_TAG.findall(markup))) * tags > _MAX_REOPENED:
        markup = _FORMATTING_TAG.sub(rb"<\1>", markup)
    if tags > 3 * _PIECE:
        return _cut_where_unruly(markup, reason)
    return markup, reason


def _cut_where_unruly(markup: bytes, reason: str | None) -> tuple[bytes, str | None]:
    """Only a real parser knows what stays open, so each piece is tried on its own."""
    start = left_open = elements = 0
    while piece := _NEXT_PIECE.match(markup, start):
        tree = parse(piece[0])
        start = piece.end()
        elements += max(_PIECE, len(tree.tags("*")))
        left_open += max(0, _depth_at_end(tree) - _ORDINARY_DEPTH)
        if left_open > MAX_NESTING:
            return markup[:start], f"cut where elements nest more than {MAX_NESTING:,} deep"
        if elements >= MAX_TAGS:
            return markup[:start], f"cut after {MAX_TAGS:,} tags"
    return markup, reason


def _depth_at_end(tree: LexborHTMLParser) -> int:
    depth, node = 0, tree.root
    while node is not None:
        depth += 1
        node = node.last_child
    return depth
