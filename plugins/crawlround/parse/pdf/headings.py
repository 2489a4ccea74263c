"""Finds a document's headings and their levels: from its bookmarks and tags, and else from its fonts."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise

from crawlround.parse.pdf.model import BOLD, ITALIC, MONO, Bookmark, Paragraph, Part
from crawlround.parse.pdf.paragraphs import Typography
from crawlround.parse.pdf.patterns import BULLET, CAPTION, SECTION_NUMBER

_DIVISION = (
    r"(?:chapter|appendix|part|annex|section|chapitre|annexe|partie|kapitel|anhang|teil"
    r"|cap[ií]tulo|capitolo|ap[eé]ndice|appendice|hoofdstuk|глава)"
)
_LABEL = re.compile(
    rf"{_DIVISION} (?:\d+|[A-Z]|[IVX]+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\.?", re.I
)
_NUMBERING = re.compile(rf"^(?:{_DIVISION} \w{{1,6}}\b[.:]?|(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.?(?= )) *", re.I)
_ADMONITION = re.compile(
    r"(?:note|tip|warning|caution|important|hinweis|tipp|warnung|achtung|astuce|attention|avertissement) ?[:!]?", re.I
)
_TAGGED = re.compile(r"H([1-6])")
_LONGEST, _MOST_LINES = 250, 4
_LARGER = 1.12

Look = tuple[float, bool]  # size and boldness


def mark_headings(columns: list[list[Part]], bookmarks: list[Bookmark], usual: Typography) -> None:
    """Sets `level`. A label such as "Chapter 2" becomes one paragraph with the title under it."""
    for column in columns:
        _join_labels(column, usual)
    parts = [part for column in columns for part in column]
    paragraphs = [part for part in parts if isinstance(part, Paragraph) and not part.is_entry]
    _mark_bookmarked(columns, bookmarks)
    for each in paragraphs:
        tag = each.lines[0].words[0].tag
        if not each.level and tag and (found := _TAGGED.fullmatch(tag.role)) and len(each.text) <= _LONGEST:
            each.level = int(found[1])
    stated = [part for part in parts if isinstance(part, Paragraph) and part.level]
    following = dict(pairwise(parts))
    guessed = [
        each
        for each in paragraphs
        if not each.level and _looks_like_heading(each, following.get(each), usual, len(stated) > 2)
    ]
    _set_levels(guessed, stated)
    for each in stated + guessed:
        each.marker, each.is_code = None, False


def _join_labels(column: list[Part], usual: Typography) -> None:
    for nth in range(len(column) - 2, -1, -1):
        label, title = column[nth], column[nth + 1]
        if isinstance(label, Paragraph) and isinstance(title, Paragraph) and title.size >= _LARGER * usual.size:
            is_number = label.text.isdigit() and label.size >= title.size
            if (is_number or _LABEL.fullmatch(label.text)) and not _NUMBERING.match(title.text + "."[:0]):
                title.lines[:0] = label.lines
                del column[nth]


def _key(title: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", title).casefold()))


def _keys(title: str) -> set[str]:
    return {_key(title), _key(_NUMBERING.sub("", title.strip()))} - {""}


def _mark_bookmarked(columns: list[list[Part]], bookmarks: list[Bookmark]) -> None:
    pages = {mark.page + step for mark in bookmarks for step in (0, 1)}
    openings: dict[tuple[int, str], list[tuple[list[Part], Paragraph, int]]] = defaultdict(list)
    for column in columns:
        for part in column:
            if isinstance(part, Paragraph) and part.page in pages and not part.is_entry:
                for count in range(1, min(len(part.lines), _MOST_LINES) + 1):
                    text = " ".join([line.text for line in part.lines[:count]])
                    for key in _keys(text) if count == len(part.lines) or part.lines[0].style & BOLD else ():
                        openings[part.page, key].append((column, part, count))
    for mark in bookmarks:
        for page in (mark.page, mark.page + 1):
            found = [
                each for key in sorted(_keys(mark.title)) for each in openings.get((page, key), ()) if not each[1].level
            ]
            if found:
                column, part, count = max(found, key=lambda each: _look(each[1]))
                if count < len(part.lines):
                    column.insert(
                        column.index(part) + 1, Paragraph(part.lines[count:], part.page, part.left, part.right)
                    )
                part.lines, part.level = part.lines[:count], min(mark.level, 6)
                break


def _look(paragraph: Paragraph) -> Look:
    line = paragraph.lines[-1]
    return round(
        2
        * max(word.size for word in line.words if len(word.text) > 1 or len(line.words) == 1 or word is line.words[-1])
    ) / 2, _is_bold(paragraph)


def _is_bold(paragraph: Paragraph) -> bool:
    """Code within a bold heading often is not."""
    words = [word for line in paragraph.lines for word in line.words]
    plain = sum(len(word.text) for word in words if not word.style & (BOLD | MONO) and word.text[0].isalnum())
    return bool(words[0].style & BOLD) and plain <= 0.1 * len(paragraph.text)


def _depth(paragraph: Paragraph) -> int:
    """Of its number: 2 for "3.1"."""
    words = paragraph.lines[0].words
    is_numbered = len(words) > 1 and SECTION_NUMBER.fullmatch(words[0].text)
    return words[0].text.rstrip(".").count(".") + 1 if is_numbered else 0


def _looks_like_heading(paragraph: Paragraph, following: Part | None, usual: Typography, has_outline: bool) -> bool:
    if len(paragraph.lines) > _MOST_LINES or following is None:
        return False
    text, depth = paragraph.text, _depth(paragraph)
    letters = sum(map(str.isalpha, text))
    if len(text) > _LONGEST or letters < max(2, 0.25 * len(text)) or CAPTION.match(text) or _ADMONITION.fullmatch(text):
        return False
    if paragraph.marker and BULLET.fullmatch(paragraph.marker):
        return False
    size, is_bold = _look(paragraph)
    is_sentence = text[-1] in ".,;" and not depth and len(text) > 60
    if size >= _LARGER * usual.size:
        return not is_sentence and (is_bold or bool(depth) or len(paragraph.lines) < 3 or size > 1.4 * usual.size)
    if size < 0.85 * usual.size or paragraph.is_code:
        return False
    style = paragraph.lines[0].style
    if depth > 1 or (depth and not paragraph.marker):
        is_set_apart = is_bold or text.isupper() or bool(style & ITALIC)
        return is_set_apart and (is_bold or (len(paragraph.lines) < 3 and text[-1] != "."))
    if has_outline or len(text) > 100 or text[-1] in ".,;:" or text[0].islower() or style & MONO:
        return False
    is_over_text = isinstance(following, Paragraph) and following.size > 0.85 * usual.size
    if (
        isinstance(following, Paragraph)
        and following.lines[0].x0 > paragraph.lines[0].x0 + 1.6 * size
        and len(following.lines) > 1
        and following.lines[1].x0 > paragraph.lines[0].x0 + 1.6 * size
    ):
        return False  # a term over its definition
    return (
        is_over_text
        and size >= 0.95 * usual.size
        and (is_bold or (text.isupper() and letters > 5 and len(following.text) > 100))
    )  # type: ignore[union-attr]


def _set_levels(guessed: list[Paragraph], stated: list[Paragraph]) -> None:
    """Headings that look alike have one level, unless their numbers say otherwise."""
    votes: dict[Look, Counter[int]] = defaultdict(Counter)
    for each in stated:
        votes[_look(each)][each.level] += 1
    looks = {each: _look(each) for each in guessed}
    uses = Counter(looks.values())
    depths: dict[Look, Counter[int]] = defaultdict(Counter)
    for each in guessed:
        if depth := _depth(each):
            depths[looks[each]][depth] += 1
    on_cover = {look for look in uses if all(each.page == 1 for each in guessed if looks[each] == look)}
    is_long = max((each.page for each in guessed + stated), default=0) > 4
    levels: dict[Look, int] = {}
    level = 0
    for look in sorted({*votes, *uses}, reverse=True):
        if look in votes:
            level = levels[look] = votes[look].most_common(1)[0][0]
        elif is_long and look in on_cover and uses[look] < 3:  # it must not become the parent of all that follows
            levels[look] = level + 1
        else:
            level = levels[look] = level + 1
    for each in guessed:
        look, depth = looks[each], _depth(each)
        each.level = min(6, levels[look] + (depth - min(depths[look]) if depth else 0))
