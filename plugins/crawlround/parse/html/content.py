"""Gives a ParsedPage the blocks that were kept of a walk."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.outline import kept_headings, settled_kinds
from crawlround.parse.html.scoring.selection import DOUBTFUL, Selection
from crawlround.parse.html.walker import Walk
from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import NO_TEXT, RECORD

_A_BANNER, _A_LINE = 300, 100  # characters


class Choice(NamedTuple):
    """Which blocks and pictures of a walk are kept, and for each block one of the flags in kinds.py."""

    blocks: np.ndarray
    flags: np.ndarray
    pictures: np.ndarray


def keep_all(parsed: ParsedPage, walk: Walk) -> None:
    count = len(walk.blocks)
    keep(parsed, walk, Choice(np.ones(count, bool), np.zeros(count, int), np.ones(len(walk.pictures), bool)))


def chosen(walk: Walk) -> Choice:
    """What a site's rule picked."""
    flags = np.full(len(walk.blocks), kinds.CHOSEN)
    return Choice(walk.contexts & r.CHOSEN != 0, flags, walk.picture_contexts & r.CHOSEN != 0)


def selected(walk: Walk, selection: Selection) -> Choice:
    """Flags say how far a site's repetition counts against each block."""
    kept, in_main = selection.kept, selection.in_main
    if not kept.any():
        flags = np.full(len(kept), kinds.LAST_RESORT)
        return Choice(~selection.is_consent, flags, walk.picture_contexts & r.IN_CONSENT == 0)
    headline = 0
    if has_main := (kept & in_main).any():
        flags = np.where(in_main | (walk.table[:, w.KIND] == ord("1")), kinds.IN_MAIN, kinds.MARGINAL)
    else:
        flags = selection.is_linked * kinds.MARGINAL
        headline = next(iter(kept_headings(walk, kept)), 0)
        above = walk.table[:headline, w.CHARACTERS][kept[:headline]].tolist()
        if above and sum(above) <= _A_BANNER and max(above) <= _A_LINE:
            flags[:headline] = kinds.MARGINAL
        flags[_around_headline(walk, kept)] = kinds.IN_MAIN
    flags[selection.is_fact] = kinds.IN_MAIN
    pictures = np.zeros(0, bool)
    if len(walk.pictures):
        (following, _, first, end), context = walk.pictures.T, walk.picture_contexts
        beside = np.concatenate([[False], kept & in_main if has_main else kept, [False]])
        pictures = (beside[following] & (following > first)) | (beside[following + 1] & (following < end))
        pictures &= context & (DOUBTFUL | r.IN_CONSENT) == 0
        if has_main:
            pictures &= context & (r.IN_MAIN | r.IN_ARTICLE) != 0
        else:  # a link above the first heading is a logo
            pictures &= (context & r.IN_HEADER == 0) & ((context & r.IN_LINK == 0) | (following > headline))
    return Choice(kept, flags, pictures)


def counterparts(whole: Walk, rest: Walk) -> np.ndarray:
    """For each block of `rest`, a walk of the same tree less what a site's rule drops, the block that it was."""
    before, after = whole.table[:, w.POSITION], rest.table[:, w.POSITION]
    # Several blocks may begin in one text node.
    nth = np.arange(len(after)) - after.searchsorted(after)
    return np.minimum(before.searchsorted(after) + nth, before.searchsorted(after, "right") - 1).clip(0)


def without_dropped(choice: Choice, whole: Walk, rest: Walk) -> Choice:
    """The same choice among what is left, so that a rule which drops one thing never brings another back."""
    former = counterparts(whole, rest)
    kept, flags = choice.blocks[former], choice.flags[former]
    # A picture shares the fate of the next block. If that is dropped, only a picture amid the content stays.
    shown, chosen_blocks = whole.pictures[choice.pictures], choice.blocks.nonzero()[0]
    if len(chosen_blocks):
        carriers = chosen_blocks[chosen_blocks.searchsorted(shown[:, w.NEXT_BLOCK]).clip(0, len(chosen_blocks) - 1)]
        content = former[kept & (flags != kinds.MARGINAL)].tolist() or [0]
        is_amid = (choice.flags[carriers] == kinds.IN_MAIN) | ((content[0] < carriers) & (carriers < content[-1]))
        shown = shown[is_amid | np.isin(carriers, former)]
    return Choice(kept, flags, np.isin(rest.pictures[:, w.ELEMENT], shown[:, w.ELEMENT]))


def _around_headline(walk: Walk, kept: np.ndarray) -> slice:
    """An unmarked main part is the element with the headline and most of the text, if anything follows it."""
    if (headline := walk.kinds.find(kinds.HEADINGS[0])) >= 0:
        sizes = walk.table[:, w.CHARACTERS] * kept
        for first, end in walk.table[headline, w.SCOPES].reshape(-1, 2).tolist():
            if 2 * sizes[first:end].sum() > sizes.sum():
                return slice(first, end if end < len(kept) else first)
    return slice(0, 0)


def keep(parsed: ParsedPage, walk: Walk, choice: Choice) -> None:
    """Gives the page its blocks."""
    kept, flags, pictures = choice
    listed = kept.tolist()
    parsed.blocks, parsed.marks = list(compress(walk.blocks, listed)), list(compress(walk.marks, listed))
    parsed.block_kinds = (settled_kinds(walk, kept) + flags)[kept].astype("<u2").tobytes().decode("utf-16-le")
    if not (parsed.blocks and len(pictures)):
        return
    # A picture has no text, so its record goes with the next block's, or the last one's.
    places = np.concatenate([[0], kept.cumsum()])[walk.pictures[pictures, w.NEXT_BLOCK]].tolist()
    records: dict[int, list[str]] = {}
    for place, record in zip(places, compress(walk.picture_marks, pictures.tolist()), strict=True):
        records.setdefault(place, []).append(NO_TEXT + record)
    for place, before in records.items():
        if place < len(parsed.marks):
            parsed.marks[place] = RECORD.join([*before, parsed.marks[place]])
        else:
            parsed.marks[-1] = RECORD.join([parsed.marks[-1], *before])
