"""Gives a ParsedPage the blocks that were kept of a walk."""

from itertools import compress

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.scoring.selection import DOUBTFUL, Selection
from crawlround.parse.html.walker import Walk
from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import NO_TEXT, RECORD


def keep_all(parsed: ParsedPage, walk: Walk, flag: int = 0) -> None:
    """`flag` is one of those in kinds.py."""
    _keep(parsed, walk, np.ones(len(walk.blocks), bool), flag, np.ones(len(walk.pictures), bool))


def keep_chosen(parsed: ParsedPage, walk: Walk) -> None:
    """What a site's rule picked."""
    _keep(parsed, walk, walk.contexts & r.CHOSEN != 0, kinds.CHOSEN, walk.picture_contexts & r.CHOSEN != 0)


def keep_selected(parsed: ParsedPage, walk: Walk, selection: Selection) -> None:
    """Flags say how far a site's repetition counts against each block."""
    kept, in_main = selection.kept, selection.in_main
    if has_main := (kept & in_main).any():
        flags = np.where(in_main | (walk.table[:, w.KIND] == ord("1")), kinds.IN_MAIN, kinds.MARGINAL)
    else:
        flags = selection.is_linked * kinds.MARGINAL
        flags[_around_headline(walk, kept)] = kinds.IN_MAIN
    pictures = np.zeros(0, bool)
    if len(walk.pictures):
        (following, _, first, end), context = walk.pictures.T, walk.picture_contexts
        beside = np.concatenate([[False], kept & in_main if has_main else kept, [False]])
        pictures = (beside[following] & (following > first)) | (beside[following + 1] & (following < end))
        pictures &= context & DOUBTFUL == 0
        pictures &= (context & (r.IN_MAIN | r.IN_ARTICLE) != 0) if has_main else (context & r.IN_HEADER == 0)
    _keep(parsed, walk, kept, flags, pictures)


def _around_headline(walk: Walk, kept: np.ndarray) -> slice:
    """An unmarked main part is the element with the headline and most of the text, if anything follows it."""
    if (headline := walk.kinds.find(kinds.HEADINGS[0])) >= 0:
        sizes = walk.table[:, w.CHARACTERS] * kept
        for first, end in walk.table[headline, w.SCOPES].reshape(-1, 2).tolist():
            if 2 * sizes[first:end].sum() > sizes.sum():
                return slice(first, end if end < len(kept) else first)
    return slice(0, 0)


def _keep(parsed: ParsedPage, walk: Walk, kept: np.ndarray, flags: np.ndarray | int, pictures: np.ndarray) -> None:
    choice = kept.tolist()
    parsed.blocks, parsed.marks = list(compress(walk.blocks, choice)), list(compress(walk.marks, choice))
    parsed.block_kinds = (walk.table[:, w.KIND] + flags)[kept].astype("<u2").tobytes().decode("utf-16-le")
    if not (parsed.blocks and len(pictures)):
        return
    # A picture has no text, so its record goes with the next block's, or the last one's.
    places = np.concatenate([[0], kept.cumsum()])[walk.pictures[pictures, 0]].tolist()
    records: dict[int, list[str]] = {}
    for place, record in zip(places, compress(walk.picture_marks, pictures.tolist()), strict=True):
        records.setdefault(place, []).append(NO_TEXT + record)
    for place, before in records.items():
        if place < len(parsed.marks):
            parsed.marks[place] = RECORD.join([*before, parsed.marks[place]])
        else:
            parsed.marks[-1] = RECORD.join([parsed.marks[-1], *before])
