"""Finds what a page states in the places and shapes of boilerplate: warnings, prices and a manual's side boxes."""

import re
from itertools import islice

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.scoring.consent import runs
from crawlround.parse.html.walker import Walk
from crawlround.parse.text import kinds
from crawlround.parse.text.prices import is_price, is_promotion

_SIDE = r.IN_ASIDE | r.NAMED
_NOTED = r.IN_NOTE | r.IN_WARNING
_NEVER = r.IN_NAVIGATION | r.IN_CONTROL | r.IN_FOOTER | r.IN_NOSCRIPT | r.HIDDEN | r.IN_EXTRA | r.IN_CONSENT
_A_PRICE, _A_LINE, _A_BOX = 30, 80, 800  # characters
_MOST_PRICES = 200  # lines that are looked at
_WARNING = re.compile(
    r"\W*(?:warning|caution|danger|important|attention|note|please note|notice|safety(?: \w+)?|recall|warnung|achtung|"
    r"vorsicht|wichtig|hinweis|avertissement|advertencia|atención|attenzione|avvertenza|aviso|atenção|let op|"
    r"waarschuwing|внимание|警告|注意)(?: notice| note| information)?\s*(?:[:：!.–—-]|$)|⚠",
    re.I,
)
_ORDER = re.compile(
    r"\b(?:add|buy|order|book|reserve|cart|basket|kaufen|bestellen|warenkorb|acheter|panier|comprar)\b", re.I
)
_ROWS = (kinds.FIRST_ROW, kinds.ROW)


def stated_facts(walk: Walk, kept: np.ndarray, is_linked: np.ndarray, is_manual: bool) -> np.ndarray:
    """For each block, whether it is content for certain, even if all of the site's pages have it."""
    contexts, facts = walk.contexts, np.zeros(len(kept), bool)
    if not walk.all_contexts & (_SIDE | _NOTED | r.STATED):
        return facts
    is_possible = contexts & _NEVER == 0
    is_beside = is_possible & (contexts & _SIDE != 0)
    if walk.all_contexts & r.STATED:
        facts |= is_possible & (contexts & r.STATED != 0)
    if walk.all_contexts & _NOTED and (not is_manual or is_beside.any()):  # a manual keeps its notes anyway
        for first, end in runs(is_possible & (contexts & _NOTED != 0)):
            if is_beside[first] or _is_in_the_text(walk, first, end, kept):
                facts[first:end] |= ~is_linked[first:end]
    if not is_beside.any():
        return facts
    is_text = is_beside & ~is_linked
    for first, end in runs(is_beside):
        if _is_part_of_the_text(walk, first, end, kept, is_manual):
            facts[first:end] = True
        else:
            _add_warnings(facts, walk, first, end, is_text)
    has_number = is_text & (walk.table[:, w.TALLIES + r.DIGITS] > 0) & ~kept
    for index in has_number.nonzero()[0][:_MOST_PRICES].tolist():
        if not facts[index] and is_price(walk.blocks[index]):
            box = _price_box(walk, index, is_linked)
            facts[box] |= is_text[box]
    return facts


def _is_in_the_text(walk: Walk, first: int, end: int, kept: np.ndarray) -> bool:
    """For a note. One that is no warning may be a site's announcement or a promotion, and is judged like any block."""
    context = int(walk.contexts[first])
    if context & r.IN_FORM or not (context & r.IN_WARNING or _WARNING.match(walk.blocks[first])):
        return False
    is_amid = first > 0 and kept[first - 1] and (context & (r.IN_MAIN | r.IN_ARTICLE) or kept[end : end + 1].any())
    return bool(kept[first] or is_amid)


def lone_price(walk: Walk, kept: np.ndarray, is_linked: np.ndarray) -> list[int]:
    """On a page with one or two prices and none of them kept, those that are no teaser's. A buy box has no markup."""
    table = walk.table
    is_possible = (
        (walk.contexts & (_NEVER | _SIDE | r.IN_HEADER) == 0) & ~is_linked & (table[:, w.CHARACTERS] <= _A_PRICE)
    )
    lines = (is_possible & (table[:, w.TALLIES + r.DIGITS] > 0)).nonzero()[0][:_MOST_PRICES].tolist()
    prices = list(islice((index for index in lines if is_price(walk.blocks[index])), 3))
    if len(prices) > 2 or kept[prices].any():
        return []
    return [index for index in prices if not is_linked[max(0, index - 2) : index].any()]


def _is_part_of_the_text(walk: Walk, first: int, end: int, kept: np.ndarray, is_manual: bool) -> bool:
    """A box of prose within a manual's section, as DocBook's sidebars are. Elsewhere the text must flow around it."""
    if not first or not kept[first - 1]:
        return False
    sizes = walk.table[first:end, w.CHARACTERS]
    if sizes.max() < _A_LINE or 3 * walk.table[first:end, w.LINKED].sum() > sizes.sum():
        return False
    if walk.contexts[first - 1] & r.IN_MAIN and not walk.contexts[first] & r.IN_MAIN:
        return False
    if is_manual:
        return any(kind in kinds.HEADINGS for kind in walk.kinds[max(0, first - 200) : first])
    if walk.contexts[first] & r.NAMED or end == len(kept) or not kept[end] or end - first > 4:
        return False
    before, after = walk.table[[first - 1, end], w.SCOPES][:, :2].tolist()
    return before == after and before != [0, len(kept)] and walk.blocks[first - 1].endswith((".", ":"))


def _add_warnings(facts: np.ndarray, walk: Walk, first: int, end: int, is_text: np.ndarray) -> None:
    """Those that begin with a word like "Warning:". If that is a title, its box follows."""
    for index in range(first, end):
        if is_text[index] and (found := _WARNING.match(walk.blocks[index])) and "affiliate" not in found.string:
            box_first, box_end = walk.table[index, w.SCOPES][:2].tolist()
            is_title = found.end() == len(walk.blocks[index])
            stop = min(end, box_end if box_first == index else index + 1 + is_title)
            if stop > index + 2 and walk.table[index:stop, w.CHARACTERS].sum() > _A_BOX:
                stop = index + 1 + is_title
            facts[index:stop] |= is_text[index:stop]


def _price_box(walk: Walk, index: int, is_linked: np.ndarray) -> slice:
    """A price's table or small box. A price beside a link to something else is a teaser's, and gives nothing."""
    first, end = walk.table[index, w.SCOPES][:2].tolist()
    if walk.kinds[index] in _ROWS:
        first, end = walk.kinds.rfind(kinds.FIRST_ROW, 0, index + 1), index + 1
        while walk.kinds[end : end + 1] == kinds.ROW:
            end += 1
        has_title = first > 0 and walk.kinds[first - 1] in kinds.HEADINGS[1:]
        return slice(0) if first < 0 or is_linked[first:end].any() else slice(first - has_title, end)
    if walk.table[index, w.LINKED] and not _ORDER.search(walk.blocks[index]):
        return slice(0)
    is_box = end - first <= 12 and (walk.contexts[first:end] & _SIDE).all()
    if not is_box or walk.table[first:end, w.CHARACTERS].sum() > _A_BOX:
        first, end = index, index + 1
    # A teaser's link is its title, or a button under it.
    for near in range(max(0, min(first, index - 2), index - 3), index):
        is_sibling = near >= first or (not is_box and walk.contexts[near] & _SIDE)
        if is_sibling and is_linked[near] and not _ORDER.search(walk.blocks[near]):
            return slice(0)
    if any(is_promotion(block) for block in walk.blocks[first:index] if len(block) < _A_LINE):
        return slice(0)
    return slice(first, end)
