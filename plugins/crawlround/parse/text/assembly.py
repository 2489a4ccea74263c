"""Turns a draft, less its site's boilerplate, into text."""

from collections import defaultdict

from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.text import kinds
from crawlround.parse.text.boilerplate import without_boilerplate
from crawlround.parse.text.marks import RECORD

# What one occurrence adds to a term. In the text it counts 1, and headings and emphasis come on top of that.
TITLE_WEIGHT = 5
KEYWORD_WEIGHT = 3
HEADING_WEIGHTS = dict(zip(kinds.HEADINGS, (3, 2, 2, 1, 1, 1), strict=True))


def finish(parsed: ParsedPage, boilerplate: frozenset[int]) -> Text:
    blocks = parsed.blocks
    block_kinds = parsed.block_kinds.ljust(len(blocks), kinds.PARAGRAPH)[: len(blocks)]
    emphasis, marks = parsed.emphasis, parsed.marks
    kept = without_boilerplate(blocks, block_kinds, boilerplate)
    is_bare = not kept or kinds.flag_of(block_kinds[0]) == kinds.LAST_RESORT
    if 0 < len(kept) < len(blocks):
        blocks, block_kinds = [blocks[index] for index in kept], "".join([block_kinds[index] for index in kept])
        marks = marks and [marks[index] for index in kept]
        still_there = set(kept)
        emphasis = [entry for entry in emphasis if entry[0] in still_there]
    text = "\n\n".join(blocks)
    block_kinds = kinds.plain(block_kinds)

    by_weight: dict[int, list[str]] = defaultdict(list)
    for block, kind in zip(blocks, block_kinds, strict=True):
        if kind in HEADING_WEIGHTS:
            by_weight[HEADING_WEIGHTS[kind]].append(block)
    for _, weight, words in emphasis:
        by_weight[weight].append(words)
    stressed = [(weight, " ".join(passages)) for weight, passages in by_weight.items()]
    about = [(TITLE_WEIGHT, parsed.title or ""), (KEYWORD_WEIGHT, parsed.keywords)]
    stored_marks = RECORD.join([parsed.base or "", *marks]) if any(marks) else None
    return Text(text, _outline(blocks, block_kinds), stored_marks, stressed, about, is_bare)


def _outline(blocks: list[str], block_kinds: str) -> str:
    """One character for each piece of `text.split("\\n\\n")`."""
    pairs = zip(blocks, block_kinds, strict=True)
    return "".join([kind + kinds.CONTINUED * block.count("\n\n") if "\n" in block else kind for block, kind in pairs])
