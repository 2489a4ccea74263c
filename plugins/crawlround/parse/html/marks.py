"""Writes line breaks and emphasis into a tree's text, where reading a whole paragraph in one call finds them."""

import re

from selectolax.lexbor import LexborNode

from crawlround.parse.html.elements import tag_ids
from crawlround.parse.html.landmarks import is_hidden

BOLD_WEIGHT = 1
LARGE_WEIGHT = 2

# MARK is followed by BREAK, END or a weight. The parser lets no NUL into text, so a page cannot forge it.
MARK, BREAK, END = "\0", "n", "0"

_PHRASES = tag_ids("span a b strong i em small sup font label")
_LARGE_TYPE = re.compile(r"font-size\s*:\s*(?:(?:x+-)?large|([\d]{1,4}(?:\.\d+)?)(px|pt|r?em|%))", re.I)
_BOLD_TYPE = re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.I)
_LARGE_FROM = {"px": 20, "pt": 15, "em": 1.25, "rem": 1.25, "%": 125}
_LARGE_FONT_SIZES = {"4", "5", "6", "7", "+1", "+2", "+3", "+4"}


def mark_breaks(breaks: list[LexborNode]) -> None:
    for node in breaks:
        node.insert_before(MARK + BREAK)


def mark_emphasis(nodes: list[LexborNode]) -> None:
    for node in {node.mem_id: node for node in nodes}.values():
        if (weight := _extra_weight(node)) and node.parent is not None:
            node.insert_before(f"{MARK}{weight}")
            node.insert_after(MARK + END)


def remove_hidden_phrases(nodes: list[LexborNode]) -> None:
    """Hidden blocks are judged later, as boilerplate, because one of them may hold the article."""
    for node in nodes:
        if node.tag_id in _PHRASES and is_hidden(node.attributes):
            node.decompose(recursive=False)


def _extra_weight(node: LexborNode) -> int:
    tag = node.tag
    if tag in ("b", "strong"):
        return BOLD_WEIGHT
    if tag == "big" or (tag == "font" and node.attrs.get("size") in _LARGE_FONT_SIZES):
        return LARGE_WEIGHT
    style = node.attrs.get("style") or ""
    if (size := _LARGE_TYPE.search(style)) and (not size[1] or float(size[1]) >= _LARGE_FROM[size[2].lower()]):
        return LARGE_WEIGHT
    return BOLD_WEIGHT if _BOLD_TYPE.search(style) else 0
