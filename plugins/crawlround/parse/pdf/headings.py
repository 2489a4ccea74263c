"""Finds a document's headings and their levels: from its bookmarks and tags, and else from its fonts."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from crawlround.parse.pdf.bookmarks import mark_bookmarked
from crawlround.parse.pdf.model import BOLD, ITALIC, MONO, Bookmark, Paragraph, Part, Typography
from crawlround.parse.pdf.patterns import BULLET, CAPTION, LABEL, NUMBERING, SECTION_NUMBER

_ADMONITION = re.compile(
    r"(?:note|tip|warning|caution|important|hinweis|tipp|warnung|achtung|astuce|attention|avertissement) ?[:!]?", re.I
)
_TAGGED = re.compile(r"H([1-6])")
_LONGEST, _MOST_LINES = 250, 4
_LARGER = 1.12  # than the text


class _Look(NamedTuple):
    size: float
    is_bold: bool


def mark_headings(columns: list[list[Part]], bookmarks: list[Bookmark], usual: Typography) -> None:
    """Sets `level`. A label such as "Chapter 2" becomes one paragraph with the title under it."""
    for column in columns:
        _join_labels(column, usual)
    mark_bookmarked(columns, bookmarks)
    parts = [part for column in columns for part in column]
    paragraphs = [part for part in parts if isinstance(part, Paragraph) and not part.is_entry]
    for each in paragraphs:
        tag = each.lines[0].words[0].tag
        if not each.level and tag and (found := _TAGGED.fullmatch(tag.role)) and len(each.text) <= _LONGEST:
            each.level = int(found[1])
    stated, following = [each for each in paragraphs if each.level], dict(pairwise(parts))
    guessed = [
        each
        for each in paragraphs
        if not each.level and each in following and _is_heading(each, following[each], usual, len(stated) > 2)
    ]
    guessed = _without_bylines(guessed, stated, following)
    _set_levels(guessed, stated)
    for each in stated + guessed:
        each.marker, each.is_code = None, False


def _join_labels(column: list[Part], usual: Typography) -> None:
    for nth in range(len(column) - 2, -1, -1):
        label, title = column[nth : nth + 2]
        if not (isinstance(label, Paragraph) and isinstance(title, Paragraph)) or title.size < _LARGER * usual.size:
            continue
        before = column[nth - 1] if nth else None
        is_number = label.text.isdigit() and label.size >= title.size
        is_spelt = isinstance(before, Paragraph) and LABEL.fullmatch(f"{before.text} {label.text}") is not None
        is_label = LABEL.fullmatch(label.text) and (" " in label.text or len(title.lines[0].words) == 1)
        if is_spelt or ((is_number or is_label) and not NUMBERING.match(title.text)):
            title.lines[:0] = label.lines
            del column[nth]


def _look(paragraph: Paragraph) -> _Look:
    """Code within a bold heading is often smaller, and not bold."""
    words = [word for line in paragraph.lines for word in line.words]
    plain = sum(len(word.text) for word in words if not word.style & (BOLD | MONO) and word.text[0].isalnum())
    last = paragraph.lines[-1]
    size = max([last.size, *(word.size for word in last.words if len(word.text) > 1)])
    return _Look(round(2 * size) / 2, bool(words[0].style & BOLD) and plain <= 0.1 * len(paragraph.text))


def _number(paragraph: Paragraph) -> str:
    words = paragraph.lines[0].words
    return words[0].text if len(words) > 1 and SECTION_NUMBER.fullmatch(words[0].text) else ""


def _is_heading(paragraph: Paragraph, following: Part, usual: Typography, has_outline: bool) -> bool:
    if len(paragraph.lines) > _MOST_LINES or BULLET.fullmatch(paragraph.marker or ""):
        return False
    text, number = paragraph.text, _number(paragraph)
    letters = sum(map(str.isalpha, text))
    if len(text) > _LONGEST or letters < max(2, 0.25 * (len(text) - len(number))):
        return False
    if CAPTION.match(text) or _ADMONITION.fullmatch(text):
        return False
    size, is_bold = _look(paragraph)
    if size >= _LARGER * usual.size:
        is_sentence = text[-1] in ".,;" and not number and len(text) > 60
        if not is_bold and size < 1.4 * usual.size and text.count(",") > 1:  # authors and their addresses
            return False
        return not is_sentence and (is_bold or bool(number) or len(paragraph.lines) < 3 or size > 1.4 * usual.size)
    if size < 0.85 * usual.size or paragraph.is_code:
        return False
    if number and not paragraph.marker:
        is_set_apart = text.isupper() or bool(paragraph.lines[0].style & ITALIC)
        return is_bold or (is_set_apart and len(paragraph.lines) < 3 and text[-1] != ".")
    if has_outline or len(text) > 100 or text[-1] in ".,;:" or text[0].islower() or size < 0.95 * usual.size:
        return False
    if not isinstance(following, Paragraph):
        return is_bold and not paragraph.lines[0].style & MONO
    is_term = len(following.lines) > 1 and following.indent > paragraph.indent + 1.6 * size
    if is_term or paragraph.lines[0].style & MONO or (following.size < 0.85 * usual.size and not following.is_code):
        return False
    return is_bold or (text.isupper() and letters > 5 and len(following.text) > 100)


def _without_bylines(guessed: list[Paragraph], stated: list[Paragraph], following: dict[Part, Part]) -> list[Paragraph]:
    """Authors, dates and subtitles stand under the title in fonts of their own, and head no text."""
    later = {_look(each) for each in guessed + stated if each.page > 1}
    first = [each for each in guessed if each.page == 1]
    if not (later and first):
        return guessed
    title = max(first, key=_look)
    bylines = set()
    for each in first:
        after = following[each]
        heads_text = isinstance(after, Paragraph) and after not in first and len(after.text) > 200
        if each is not title and (heads_text or _look(each) in later or _number(each)[:1].isdigit()):
            break
        if _look(each) != _look(title):
            bylines.add(each)
    return [each for each in guessed if each not in bylines]


def _depth(number: str, counts_in_roman: bool) -> int:
    """2 for "3.1", and for "B." under "II."."""
    is_letter = counts_in_roman and number[0].isalpha() and number[0] not in "IVX"
    return number.rstrip(".").count(".") + 1 + is_letter


def _set_levels(guessed: list[Paragraph], stated: list[Paragraph]) -> None:
    """Headings that look alike have one level, unless their numbers say otherwise."""
    votes: dict[_Look, Counter[int]] = defaultdict(Counter)
    for each in stated:
        votes[_look(each)][each.level] += 1
    alike: dict[_Look, list[Paragraph]] = defaultdict(list)
    for each in guessed:
        alike[_look(each)].append(each)
    counts_in_roman = any(_number(each) == "II." for each in guessed)
    is_long = max((each.page for each in guessed + stated), default=0) > 4
    level = 0
    for look in sorted({*votes, *alike}, reverse=True):
        own = votes[look].most_common(1)[0][0] if look in votes else level + 1
        depths = {each: _depth(_number(each), counts_in_roman) for each in alike[look] if _number(each)}
        least = min(depths.values(), default=0)
        for each in alike[look]:
            each.level = min(6, own + depths.get(each, least) - least)
        is_title = is_long and look not in votes and all(each.page == 1 for each in alike[look])
        if not is_title:  # as the parent of all, a long document's title would use up a level
            level = own + max(depths.values(), default=0) - least
