"""Corrects the kinds of blocks by what surrounds them, which a rule for one element cannot see."""

import re

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.walker import Walk
from crawlround.parse.text import kinds

_NOTE = re.compile(
    r"\W*(?:note|tip|hint|info|warning|caution|danger|important|attention|see also|hinweis|tipp|achtung|warnung|"
    r"wichtig|remarque|astuce|avertissement|nota|aviso|advertencia|примечание|внимание|注意|警告|注記)\W*",
    re.I,
)
_A_BOX, _A_SENTENCE = 1_500, 30  # characters
_BOXED = r.IN_NOTE | r.IN_ASIDE | r.NAMED


def kept_headings(walk: Walk, kept: np.ndarray) -> list[int]:
    return (kept & (walk.table[:, w.KIND] <= ord(kinds.HEADINGS[-1]))).nonzero()[0].tolist()


def settled_kinds(walk: Walk, kept: np.ndarray) -> np.ndarray:
    """The code of each block's kind."""
    codes = walk.table[:, w.KIND].copy()
    for index in _box_titles(walk, kept):
        codes[index] = ord(kinds.TITLE)
    spaced = (walk.contexts & r.IN_SPACED).nonzero()[0].tolist() if walk.all_contexts & r.IN_SPACED else []
    for index in spaced:
        text = walk.blocks[index]
        if walk.kinds[index] == kinds.PARAGRAPH and ("\n " in text or "\n\t" in text):
            codes[index] = ord(kinds.CODE)  # only as that do indented lines keep their shape in Markdown
    return codes


def _box_titles(walk: Walk, kept: np.ndarray) -> list[int]:
    """The headings of notes and side boxes. The section around such a box goes on after it."""
    headings = kept_headings(walk, kept)
    if len(headings) < 2:
        return []
    contexts, scopes = walk.contexts.take(headings).tolist(), walk.table.take(headings, 0)[:, w.SCOPES][:, :2].tolist()
    titles, section_context, section_end = [], contexts[0], scopes[0][1]
    for index, following, context, (first, end) in zip(
        headings[1:], [*headings[2:], len(kept)], contexts[1:], scopes[1:], strict=True
    ):
        is_title = context & ~section_context & _BOXED or (
            first == index and end <= following and _is_box(walk, index, following, section_end)
        )
        if is_title and walk.kinds[index] != kinds.HEADINGS[0]:
            titles.append(index)
        else:
            section_context, section_end = context, end
    return titles


def _is_box(walk: Walk, heading: int, next_heading: int, section_end: int) -> bool:
    """Whether the element that begins with this heading is a note by its title, or interrupts its section's text."""
    end = int(walk.table[heading, w.SCOPES][1])
    if section_end < end or walk.contexts[heading] & r.IN_HEADER:
        return False
    if _NOTE.fullmatch(walk.blocks[heading][:30]):
        return True
    if end == next_heading or section_end == end or walk.kinds[heading] < "3":
        return False
    if walk.table[end, w.SCOPES][0] == heading:  # an element around it holds what follows too
        return False
    last = walk.blocks[end - 1]
    is_prose = len(last) >= _A_SENTENCE and (last[-1] in ".!。" or walk.kinds[end - 1] != kinds.PARAGRAPH)
    return is_prose and walk.table[heading:end, w.CHARACTERS].sum() <= _A_BOX
