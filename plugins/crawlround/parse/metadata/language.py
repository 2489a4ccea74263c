"""A page's language: the one that it declares, unless its text is plainly in another."""

from itertools import zip_longest

import pycld2

from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.web.languages import language_tag

_SAMPLE, _TO_CONFIRM = 600, 160  # characters
_FROM_A_BLOCK = 200
_BLOCKS_SEEN = 60
# To overrule a declaration, this many bytes of letters must be judged, and this share of them be in the other language.
_ENOUGH_TO_OVERRULE = 80
_PLAINLY = 70
_CLD2_NAMES = {"iw": "he", "jw": "jv"}
# The detector tells these apart worse than their authors do.
_ALIKE = [{"no", "nb", "nn"}, {"hr", "sr", "bs", "cnr", "sh"}, {"id", "ms", "in"}, {"he", "iw"}, {"tl", "fil"}]
_ALIKE += [{"zh", "yue", "cmn"}, {"en", "sco"}, {"ro", "mo"}, {"de", "gsw", "als"}]


def language_of(parsed: ParsedPage) -> str | None:
    """A language tag, or None if nothing is declared and the text says too little."""
    declared, block_kinds = parsed.language, kinds.plain(parsed.block_kinds[:_BLOCKS_SEEN])
    prose = [block for block, kind in zip_longest(parsed.blocks[:_BLOCKS_SEEN], block_kinds) if kind != kinds.CODE]
    longest = sorted(filter(None, prose), key=len, reverse=True)[:8]
    sample = " ".join([block[:_FROM_A_BLOCK] for block in longest])[:_SAMPLE]
    if not sample.isprintable():  # the detector refuses control characters
        sample = "".join([character if character.isprintable() else " " for character in sample])
    if declared and len(sample) > _TO_CONFIRM:  # most declarations are right, and a line or two show that
        _, code, share, _ = pycld2.detect(sample[:_TO_CONFIRM], isPlainText=True)[2][0]
        if share >= _PLAINLY and _is_same(declared, code):
            return declared
    is_reliable, size, ((_, code, share, _), *others) = pycld2.detect(sample, isPlainText=True)
    found = language_tag(_CLD2_NAMES.get(code, code)) if is_reliable and not code.startswith(("un", "xx")) else None
    if not found or not declared:
        return declared or found
    is_there_too = any(_is_same(declared, other) and part >= 100 - _PLAINLY for _, other, part, _ in others)
    is_plain = size >= _ENOUGH_TO_OVERRULE and share >= _PLAINLY and not is_there_too
    return found if is_plain and not _is_same(declared, found) and _is_detectable(declared) else declared


def _is_same(one: str, other: str) -> bool:
    pair = {one.partition("-")[0], other.partition("-")[0]}
    return len(pair) == 1 or any(pair <= group for group in _ALIKE)


def _is_detectable(tag: str) -> bool:
    """A language that the detector does not know, such as Low German, it takes for a neighbour."""
    code = tag.partition("-")[0]
    return len(code) == 2 or any(code in group for group in _ALIKE)
