"""Turns a draft, less its site's furniture, into text and weighted terms."""

from collections import Counter, defaultdict

import numpy as np

from crawlround.parse import kinds
from crawlround.parse.furniture import without_furniture
from crawlround.parse.model import Draft, Text
from crawlround.parse.words import index_words, split_words

# What one occurrence adds. In the text it counts 1, and headings and emphasis come on top of that.
TITLE_WEIGHT = 5
KEYWORD_WEIGHT = 3
HEADING_WEIGHTS = dict(zip(kinds.HEADINGS, (3, 2, 2, 1, 1, 1), strict=True))
MAX_TERM = 100  # characters


class OnlyFurniture(Text):
    """The text of a page that has no other, such as a photograph's. It says nothing of which page this is."""

    __slots__ = ()


def finish(draft: Draft, furniture: frozenset[int]) -> Text:
    blocks = draft.blocks
    block_kinds = draft.block_kinds.ljust(len(blocks), kinds.PARAGRAPH)[: len(blocks)]
    emphasis = draft.emphasis
    kept = without_furniture(blocks, block_kinds, furniture)
    is_bare = not kept or kinds.flag_of(block_kinds[0]) == kinds.LAST_RESORT
    if 0 < len(kept) < len(blocks):
        blocks, block_kinds = [blocks[index] for index in kept], "".join([block_kinds[index] for index in kept])
        still_there = set(kept)
        emphasis = [entry for entry in emphasis if entry[0] in still_there]
    text = "\n\n".join(blocks)
    block_kinds = kinds.plain(block_kinds)

    stressed: dict[int, list[str]] = defaultdict(list)
    for block, kind in zip(blocks, block_kinds, strict=True):
        if kind in HEADING_WEIGHTS:
            stressed[HEADING_WEIGHTS[kind]].append(block)
    for _, weight, words in emphasis:
        stressed[weight].append(words)
    terms, weights = _weigh(text, stressed, {TITLE_WEIGHT: draft.title or "", KEYWORD_WEIGHT: draft.keywords})
    return (OnlyFurniture if is_bare else Text)(text, _outline(text, blocks, block_kinds), terms, weights)


def _outline(text: str, blocks: list[str], block_kinds: str) -> str:
    """One character for each piece of `text.split("\\n\\n")`."""
    if text.count("\n\n") < len(blocks):
        return block_kinds
    return "".join(
        [kind + kinds.CONTINUED * block.count("\n\n") for block, kind in zip(blocks, block_kinds, strict=True)]
    )


def _weigh(text: str, stressed: dict[int, list[str]], about: dict[int, str]) -> tuple[list[str], list[float]]:
    words = index_words(text)
    weights = dict(zip(words.distinct, np.bincount(words.sequence).astype(float).tolist(), strict=True))
    for weight, passages in stressed.items():
        for word, count in Counter(split_words(" ".join(passages))).items():
            if word in weights:  # bold type may cover only part of a word
                weights[word] += weight * count
    for weight, passage in about.items():
        for word in dict.fromkeys(split_words(passage)):
            weights[word] = weights.get(word, 0.0) + weight
    if max(map(len, weights), default=0) > MAX_TERM:
        weights = {word: weight for word, weight in weights.items() if len(word) <= MAX_TERM}
    return list(weights), list(weights.values())
