"""Finds the blocks of notices that ask for consent to cookies. A page about cookies keeps its text."""

import re
from collections.abc import Iterator

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.head import Head
from crawlround.parse.html.walker import Walk
from crawlround.parse.text import kinds

_STEMS = {"fi": "väste", "tr": "erez", "pl": "iasteczk"}  # where "cookie" is not the usual word
_MOST_MENTIONS = 30
_REACH = 8  # blocks from a notice's text to its buttons
_A_NOTICE, _A_SENTENCE, _A_BUTTON = 2_500, 20, 60  # characters
_ANSWER = re.compile(
    r"\b(?:accept\w*|agree|allow|got it|ok(?:ay)?|understand|reject|decline|refuser?|akzeptieren|zustimmen|"
    r"einverstanden|verstanden|ablehnen|acept\w+|accett\w+|aceit\w+|akkoord|godkänn|godta|hyväksy\w*|akceptuj\w*|"
    r"zgadzam|souhlasím|kabul|принять|согласен)\b|同意|接受",
    re.I,
)
_WORDING = re.compile(
    r"\b(?:we|(?:this|our) (?:web ?)?site) (?:also )?uses? (?:\w+ ){0,3}cookies|\b(?:agree|consent) to .{0,30}cookies"
    r"|(?:verwende[nt]|nutz(?:en|t)|utilis\w+|utiliz\w+|usamos|gebruik\w*) (?:\w+ ){0,3}cookies?\b",
    re.I,
)
_SUBJECT = re.compile(
    "cookie|consent|privacy|gdpr|datenschutz|confidentialit|privacidad|куки|evästee|çerez|ciastecz", re.I
)
_INSIDE = r.IN_MAIN | r.IN_ARTICLE


def consent_notices(walk: Walk, head: Head) -> np.ndarray:
    """For each block, whether it is part of one."""
    found, title = walk.contexts & r.IN_CONSENT != 0, head.title or ""
    if walk.all_contexts & r.IN_CONSENT:
        for first, end in runs(found):
            found[first:end] = _is_notice(walk, first, end, title)
    for index in _mentions(walk, (head.language or "")[:2].lower()):
        if not found[index] and len(walk.blocks[index]) >= _A_SENTENCE:
            found[_notice_around(walk, index, title)] = True
    return found


def runs(chosen: np.ndarray) -> list[list[int]]:
    """The first and the end of each run of true values."""
    padded = np.zeros(len(chosen) + 2, bool)
    padded[1:-1] = chosen
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()


def _is_notice(walk: Walk, first: int, end: int, title: str) -> bool:
    """For blocks that are named like one. So may a policy be, a manual's section, or a recipe."""
    block_kinds = walk.kinds[first:end]
    if kinds.HEADINGS[0] in block_kinds and not _SUBJECT.search(walk.blocks[first + block_kinds.index("1")]):
        return False  # the page's wrapper, named for the notice that it shows
    if any(_is_answer(walk, index) for index in range(first, min(end, first + _MOST_MENTIONS))):
        return True
    if walk.contexts[first] & _INSIDE or not any(map(_SUBJECT.search, walk.blocks[first:end])):
        return False
    return not (_SUBJECT.search(title) and any(kind in block_kinds for kind in kinds.HEADINGS[:2]))


def _mentions(walk: Walk, language: str) -> Iterator[int]:
    """The first and the last blocks that speak of cookies."""
    for stem in filter(None, ("ookie", _STEMS.get(language))):
        if stem.encode() in walk.utf8:
            indexes = [index for index, block in enumerate(walk.blocks) if stem in block]
            yield from indexes[:_MOST_MENTIONS] + indexes[_MOST_MENTIONS:][-_MOST_MENTIONS:]


def _is_answer(walk: Walk, index: int) -> bool:
    """Whether the block is a button like "Accept all", or ends with one."""
    text, row = walk.blocks[index], walk.table[index]
    if len(text) <= _A_BUTTON and (walk.contexts[index] & r.IN_CONTROL or 2 * row[w.LINKED] > len(text)):
        return _ANSWER.search(text) is not None
    has_control = row[w.TALLIES + r.CONTROLS] or row[w.LINKED]
    return bool(has_control and text[-1] not in ".:" and _ANSWER.search(" ".join(text[-40:].split()[-3:])))


def _notice_around(walk: Walk, index: int, title: str) -> slice:
    """An unnamed notice is a small box with an answer to press, or the usual sentence apart from the content."""
    context, text = int(walk.contexts[index]), walk.blocks[index]
    if len(text) > _A_NOTICE or walk.kinds[index] in (kinds.CODE, kinds.FIRST_ROW, kinds.ROW):
        return slice(0)
    following = range(index, min(index + _REACH, len(walk.blocks)))
    if (answer := next((each for each in following if _is_answer(walk, each)), None)) is not None:
        first, end = _box(walk, index, answer)
        is_small = (
            walk.table[first:end, w.CHARACTERS].sum() <= _A_NOTICE and kinds.HEADINGS[0] not in walk.kinds[first:end]
        )
        # A link may as well be a policy's "How to reject them", or a manual's "Accept-Language".
        is_button = walk.table[answer, w.TALLIES + r.CONTROLS] or walk.contexts[answer] & r.IN_CONTROL
        if is_small and (is_button or (_WORDING.search(text) and not _SUBJECT.search(title))):
            return slice(first, end)
    if context & _INSIDE or _SUBJECT.search(title) or not _WORDING.search(text):
        return slice(0)
    stands_alone = context & r.STYLED and walk.table[index, w.SCOPES][:2].tolist() == [0, len(walk.blocks)]
    stands_alone = stands_alone and (not index or walk.kinds[index - 1] not in kinds.HEADINGS)
    is_apart = answer in (index, index + 1) or stands_alone or walk.all_contexts & r.IN_MAIN
    return slice(index, index + 1 if is_apart else 0)


def _box(walk: Walk, text: int, answer: int) -> tuple[int, int]:
    """The blocks of the smallest element with both, or of the one around that if it adds only a title."""
    element = int(walk.table[text, w.OWNER])
    while element and walk.places[element, w.END] <= answer:
        element = int(walk.places[element, w.PARENT])
    parent, _, first, end = walk.places[element].tolist()
    _, _, outer_first, outer_end = walk.places[parent].tolist()
    has_title = (outer_first, outer_end) == (first - 1, end) and walk.kinds[outer_first] in kinds.HEADINGS[1:]
    return first - has_title, min(end, len(walk.blocks))
