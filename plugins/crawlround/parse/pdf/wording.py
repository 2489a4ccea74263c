"""Writes lines of words as one text, with its spans. Words that a line's end broke are made whole."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from crawlround.parse.pdf.model import BOLD, ITALIC, MONO, Line, Word
from crawlround.parse.text import kinds
from crawlround.parse.text.model import Span

_TERM = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_LETTERS, _FIRST_LETTERS = re.compile(r"(?<![^\W\d_])[^\W\d_]++(?=[-‐]$)"), re.compile(r"[^\W\d_]+")
_BROKEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/_=?&#~:]$|https?:$")
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")  # scripts without spaces
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie", "og", "och"}  # "pre- and post-war"
_PREFIXES = {"non", "self", "well", "cross", "half", "all", "third", "long", "short", "high", "low", "full"}
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_BOLD, _ITALIC, _LITERAL = (kinds.BOLD, ""), (kinds.ITALIC, ""), (kinds.LITERAL, "")
_LOOKS = [None, _BOLD, _ITALIC, _BOLD, _LITERAL, _LITERAL, _LITERAL, _LITERAL]  # by the bits of a style


class Wording:
    """The document's own spelling tells a hyphen that belongs to a word from one that only broke it."""

    def __init__(self, paragraphs: list[list[Line]], is_typewritten: bool) -> None:
        lines = [line for paragraph in paragraphs for line in paragraph]
        self._styles = BOLD | ITALIC | (0 if is_typewritten else MONO)
        self._terms, self._pairs = Counter[str](), Counter[tuple[str, str]]()
        texts = [line.text for line in lines]
        breaks = []
        for nth, (line, following) in enumerate(pairwise(lines)):
            if line.text[-1] in "-‐" and (halves := _halves(line.words[-1].text, following.words[0].text)):
                breaks.append(halves)
                texts[nth], texts[nth + 1] = texts[nth].rpartition(" ")[0], texts[nth + 1].partition(" ")[2]
        for term, count in Counter(_TERM.findall(" ".join(texts).lower())).items():
            parts = term.split("-")
            for part in parts:
                self._terms[part] += count
            for pair in pairwise(parts):
                self._pairs[pair] += count
        broken = sum(self._terms[one + other] > 0 or not self._terms[other] for one, other in breaks)
        self._hyphenates = broken > 0.3 * len(breaks)  # word processors break lines only at real hyphens

    def write(self, words: Iterable[Word], styles: int = BOLD | ITALIC | MONO) -> tuple[str, list[Span]]:
        styles &= self._styles
        pieces: list[str] = []
        spans: list[Span] = []
        end, last, last_look = 0, None, None
        for word in words:
            text = word.text
            if last:
                joint = self._joint(last, word)
                if joint is None:
                    pieces[-1], end, joint = pieces[-1][:-1], end - 1, ""
                    if spans and spans[-1].end > end:
                        spans[-1] = spans[-1]._replace(end=end)
                elif word.size < 0.9 * last.size and 0.2 < (last.base - word.base) / last.size < 0.7:
                    text = text.translate(_RAISED) if text.strip("+-−").isdigit() else text
                pieces.append(joint)
                end += len(joint)
            style = word.style & styles
            look = (kinds.LINK, word.link) if word.link else _LOOKS[style]
            if last and not pieces[-1] and last.text[-1].isalpha() and text[0].isalpha() and not word.link:
                look = last_look  # Markdown's signs would part the word
            if look and look == last_look:
                spans[-1] = spans[-1]._replace(end=end + len(text))
            elif look:
                spans.append(Span(end, end + len(text), *look))
            pieces.append(text)
            end, last, last_look = end + len(text), word, look
        return "".join(pieces), spans

    def _joint(self, last: Word, word: Word) -> str | None:
        """What stands between two words. None if the hyphen that ends the first must go."""
        size = max(last.size, word.size)
        if abs(word.base - last.base) < 0.7 * size:
            gap = max(word.x0 - last.x1, last.x0 - word.x1)
            is_raised_mark = last.size < 0.85 * word.size and last.base < word.base - 1 and word.text[0].isalpha()
            is_spaced_out = 1 in (len(last.text), len(word.text)) and (last.text + word.text).isupper()
            return "" if gap < (0.19 if word.is_glued or is_spaced_out else 0.06) * size and not is_raised_mark else " "
        if last.text[-1] in "-‐" and len(last.text) + last.is_glued > 1:
            if word.text in _CONJUNCTIONS:
                return " "
            halves = _halves(last.text, word.text)
            return None if halves and not self._is_real_hyphen(last, word, *halves) else ""
        if last.link and last.link == word.link and last.text in last.link and word.text[:8] in last.link:
            return "" if last.text + word.text[:8] in last.link else " "
        if _UNSPACED.match(last.text[-1]) or _UNSPACED.match(word.text) or _BROKEN_ADDRESS.search(last.text[-300:]):
            return "" if last.link == word.link else " "
        return "" if last.text[-1] in "/–—" and len(last.text) > 1 and not last.style & MONO else " "

    def _is_real_hyphen(self, last: Word, word: Word, one: str, other: str) -> bool:
        whole, hyphened = self._terms[one + other], self._pairs[one, other]
        if whole or hyphened:
            return hyphened > whole
        if not self._hyphenates or (word.text[0].isupper() and not last.text[:-1].isupper()) or len(one) == 1:
            return True
        if last.style & word.style & MONO & self._styles or (one in _PREFIXES and len(other) > 3):
            return True
        return min(len(one), len(other)) > 3 and self._terms[one] > 0 and self._terms[other] > 0


def _halves(before: str, after: str) -> tuple[str, str] | None:
    one, other = _LAST_LETTERS.search(before[-100:]), _FIRST_LETTERS.match(after)
    return (one[0].lower(), other[0].lower()) if one and other else None
