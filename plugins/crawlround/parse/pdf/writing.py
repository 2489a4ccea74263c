"""Turns paragraphs and tables into blocks."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from crawlround.parse.pdf.lines import as_read
from crawlround.parse.pdf.model import MONO, Line, Paragraph, Part, Table
from crawlround.parse.pdf.patterns import BULLET
from crawlround.parse.pdf.wording import Wording
from crawlround.parse.text import kinds
from crawlround.parse.text.model import Block, Container, Span

_DEEPEST_LIST, _WIDEST_SPACE = 6, 100


def blocks_of(parts: list[Part], wording: Wording) -> Iterator[Block]:
    items: list[tuple[float, str]] = []  # the open list items: how far in each one's marker stands, and the marker
    for part in parts:
        if isinstance(part, Table):
            items.clear()
            yield from _definitions(part, wording) if _is_list_of_terms(part) else _rows(part, wording)
            continue
        words = [word for line in part.lines for word in as_read(line)]
        if part.level:
            items.clear()
            yield Block(str(part.level), wording.write(words, 0)[0], page=part.page)
            continue
        if part.is_note:
            inside = tuple(Container(each, False) for _, each in items)
            yield Block(kinds.PARAGRAPH, *wording.write(words), inside, page=part.page)
            continue
        marker, indent = _markdown_marker(part), part.indent
        while items and (indent < items[-1][0] + 0.6 * part.size or len(items) >= _DEEPEST_LIST):
            items.pop()
        containers = tuple(Container(each, False) for _, each in items)
        if marker:
            kind = (kinds.NUMBERED if marker.isdigit() else kinds.BULLETS)[min(len(items), 2)]
            items.append((indent, marker))
            is_said = marker.isdigit() or BULLET.fullmatch(part.marker or "")
            text, spans = wording.write([word for word in words if not (is_said and word is part.lines[0].words[0])])
            yield Block(kind, text, spans, (*containers, Container(marker, True)), page=part.page)
        elif part.is_code:
            yield Block(kinds.CODE, _code(part.lines), containers=containers, page=part.page)
        else:
            yield Block(kinds.PARAGRAPH, *wording.write(words), containers, page=part.page)


def _markdown_marker(part: Paragraph) -> str | None:
    """Markdown has no letters to count with, so "(a)" stays in the text of a plain item."""
    if part.marker and part.marker[:-1].isascii() and part.marker[:-1].isdigit() and int(part.marker[:-1]):
        return str(int(part.marker[:-1]))
    return "-" if part.marker or part.is_entry else None


def _is_list_of_terms(table: Table) -> bool:
    """Such as options and what they do. It has no head, and its first row would pass for one."""
    terms = [row[0] for row in table.rows if row[0]]
    return (
        len(table.rows[0]) == 2
        and all(term[0].style & MONO for term in terms[:2])
        and not all(word.style & MONO for word in table.rows[0][1])
    )


def _definitions(table: Table, wording: Wording) -> Iterator[Block]:
    page = table.page
    for number, (term, meaning) in enumerate(table.rows):
        page = table.row_pages.get(number, page)
        words = term if term is meaning else term + meaning
        yield Block(kinds.BULLETS[0], *wording.write(words), (Container("-", True),), page=page)


def _rows(table: Table, wording: Wording) -> Iterator[Block]:
    page = table.page
    for number, row in enumerate(table.rows):
        texts, spans, offset = [], list[Span](), 0
        for cell in row:
            text, links = wording.write(cell, 0)
            spans += [span._replace(start=span.start + offset, end=span.end + offset) for span in links]
            texts.append(text)
            offset += len(text) + 1
        page = table.row_pages.get(number, page)
        yield Block(kinds.ROW if number else kinds.FIRST_ROW, "\t".join(texts), spans, page=page)


def _code(lines: list[Line]) -> str:
    """With its indentation and blank lines."""
    pitch = max(1.0, median((word.x1 - word.x0) / len(word.text) for line in lines for word in line.words))
    left = min(line.x0 for line in lines)
    texts = []
    for above, line in pairwise([lines[0], *lines]):
        text, end = "\n" * (line.base - above.base > 1.8 * line.size), left
        for nth, word in enumerate(line.words):
            spaces = round((word.x0 - end) / pitch)
            text += " " * min(_WIDEST_SPACE, max(spaces, nth > 0 and word.x0 - end > 0.3 * pitch)) + word.text
            end = word.x1
        texts.append(text)
    return "\n".join(texts)
