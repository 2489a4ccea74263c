"""Turns a page's blocks, less its site's boilerplate, into what is stored."""

import re
from collections import defaultdict
from collections.abc import Collection

from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.text import kinds
from crawlround.parse.text.boilerplate import repeated_blocks
from crawlround.parse.text.marks import FIELD, RECORD

# What one occurrence adds to a term. In the text it counts 1, and headings and emphasis come on top of that.
TITLE_WEIGHT = 5
KEYWORD_WEIGHT = 3
HEADING_WEIGHTS = dict(zip(kinds.HEADINGS, (3, 2, 2, 1, 1, 1), strict=True))
SPAN_WEIGHTS = {kinds.BOLD: 1, kinds.LARGE: 2}

_HEADING = re.compile(f"[{kinds.HEADINGS}]")
_EMPHASIS = re.compile(rf"{FIELD}([{''.join(SPAN_WEIGHTS)}])(\d+),(\d+)")


def finish(parsed: ParsedPage, boilerplate: frozenset[int]) -> Text:
    """`boilerplate` is what `learn` found on the page's site."""
    return assemble(parsed, repeated_blocks(parsed, boilerplate))


def assemble(parsed: ParsedPage, dropped: Collection[int]) -> Text:
    """The page without the blocks of these indexes. If that would leave nothing, it keeps them."""
    blocks, marks = parsed.blocks, parsed.marks
    block_kinds = parsed.block_kinds.ljust(len(blocks), kinds.PARAGRAPH)[: len(blocks)]
    is_bare = len(dropped) == len(blocks) or kinds.flag_of(block_kinds[0]) == kinds.LAST_RESORT
    if 0 < len(dropped) < len(blocks):
        kept = sorted(set(range(len(blocks))).difference(dropped))
        blocks, block_kinds = [blocks[index] for index in kept], "".join([block_kinds[index] for index in kept])
        marks = marks and [marks[index] for index in kept]
    block_kinds = kinds.plain(block_kinds)
    text = "\n\n".join(blocks)
    stored_marks = RECORD.join([parsed.base or "", *marks]) if any(marks) else None

    by_weight: dict[int, list[str]] = defaultdict(list)
    headings = [heading.start() for heading in _HEADING.finditer(block_kinds)]
    for index in headings:
        by_weight[HEADING_WEIGHTS[block_kinds[index]]].append(blocks[index])
    if stored_marks and _EMPHASIS.search(stored_marks):
        for block, record in zip(blocks, marks, strict=True):
            for kind, start, end in _EMPHASIS.findall(record) if record else ():
                by_weight[SPAN_WEIGHTS[kind]].append(block[int(start) : int(end)])
    stressed = [(weight, " ".join(passages)) for weight, passages in by_weight.items()]
    about = [(TITLE_WEIGHT, parsed.title or ""), (KEYWORD_WEIGHT, parsed.keywords)]
    anchors = "".join([marks[index] for index in headings]) if marks else ""
    return Text(text, _outline(blocks, block_kinds), stored_marks, stressed, about, is_bare, anchors)


def _outline(blocks: list[str], block_kinds: str) -> str:
    """One character for each piece of `text.split("\\n\\n")`."""
    pairs = zip(blocks, block_kinds, strict=True)
    return "".join([kind + kinds.CONTINUED * block.count("\n\n") if "\n" in block else kind for block, kind in pairs])
