"""From the words of all pages to a document's blocks."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from crawlround.parse.pdf.aligned_tables import with_aligned_tables
from crawlround.parse.pdf.cells import take_tagged_tables
from crawlround.parse.pdf.columns import Item, columns_of
from crawlround.parse.pdf.continuations import joined_across_columns
from crawlround.parse.pdf.footnotes import take_footnotes
from crawlround.parse.pdf.furniture import running_lines
from crawlround.parse.pdf.headings import mark_headings
from crawlround.parse.pdf.lines import lines_of, runs_of, usual_size, with_drawn_bullets, without_leaders
from crawlround.parse.pdf.model import MONO, Bookmark, Line, Page, Paragraph, Part, Table, Typography, Word
from crawlround.parse.pdf.paragraphs import paragraphs_of, usual_leading
from crawlround.parse.pdf.ruled_tables import take_ruled_tables
from crawlround.parse.pdf.wording import Wording
from crawlround.parse.pdf.writing import blocks_of
from crawlround.parse.text.model import Block


class Layout(NamedTuple):
    blocks: list[Block]
    title: str | None  # as the first page shows it
    running_text: list[str]  # the headers and footers that were left out, if they are the same on several pages


def lay_out(pages: list[Page], bookmarks: list[Bookmark]) -> Layout:
    _even_out_sizes([word for page in pages if page.is_scan for word in page.words])
    led: set[Word] = set()
    tables, runs = {}, {}
    for page in pages:
        page.words, after_leaders = without_leaders(page.words)
        led |= after_leaders
        tables[page.number] = take_tagged_tables(page) + take_ruled_tables(page)
        runs[page.number] = with_drawn_bullets(runs_of(page.words), page.dots)
    every_run = [run for some in runs.values() for run in some]
    proportional = [run for run in every_run if not run.style & MONO]
    is_typewritten = sum(len(run.text) for run in proportional) < 0.05 * sum(len(run.text) for run in every_run)
    size = usual_size(every_run if is_typewritten else proportional)
    running = running_lines([(page, runs[page.number]) for page in pages], size)
    left_out = {word for line in running for word in line.words}

    columns: list[tuple[Page, list[Item]]] = []
    for page in pages:
        items: list[Item] = [run for run in runs[page.number] if run.words[0] not in left_out]
        columns += [(page, _from_the_top(column)) for column in columns_of([*items, *tables[page.number]], size)]
    lines = [[item for item in column if isinstance(item, Line)] for _, column in columns]
    usual = Typography(size, usual_leading(lines, size), is_typewritten)
    parts = [_parts(page, column, usual, led) for page, column in columns]
    footnotes = take_footnotes(parts, size)
    mark_headings(parts, bookmarks, usual)
    whole: list[Part] = []
    for part in sorted([*joined_across_columns(parts), *_asides(pages)], key=lambda part: part.page):
        whole += [part, *_notes_of(part, footnotes)]
    whole += [note for notes in footnotes.values() for note in notes]  # their line has become a table's row
    wording = Wording([part.lines for part in whole if isinstance(part, Paragraph)], is_typewritten)
    title = _title(whole, usual, wording)
    repeated = Counter(run.text for some in runs.values() for run in some if run.words[0] in left_out)
    running_text = [text for text, count in repeated.most_common(10) if count > max(1, len(pages) / 3)]
    return Layout(list(blocks_of(whole, wording)), title, running_text)


def _notes_of(part: Part, footnotes: dict[Line, list[Paragraph]]) -> list[Paragraph]:
    lines = part.lines if isinstance(part, Paragraph) and footnotes else []
    return [replace(note, page=part.page, is_note=True) for line in lines for note in footnotes.pop(line, ())]


def _even_out_sizes(words: list[Word]) -> None:
    """OCR measures a line by its tallest and deepest letters, so only a clear difference means another font."""
    usual = median([word.size for word in words] or [0])
    for word in words:
        steps = round(math.log(word.size / usual, 1.2) - 0.15)
        word.size = round(usual * 1.2**steps, 1) if not 0.8 < word.size / usual < 1.17 else usual


def _from_the_top(column: list[Item]) -> list[Item]:
    lines = lines_of(item for item in column if isinstance(item, Line))
    tables = [item for item in column if isinstance(item, Table)]
    return sorted([*lines, *tables], key=lambda item: item.base if isinstance(item, Line) else item.top)


def _parts(page: Page, column: list[Item], usual: Typography, led: set[Word]) -> list[Part]:
    entries = _entries([item for item in column if isinstance(item, Line)], led)
    items: list[Item] = []
    for are_lines, some in groupby(column, lambda item: isinstance(item, Line)):
        group: list = list(some)
        items += with_aligned_tables(group, page.rules, entries) if are_lines else group
    return paragraphs_of(items, page.number, usual, entries)


def _entries(lines: list[Line], led: set[Word]) -> set[Line]:
    """The lines of a table of contents or an index. Chapters' entries often have no leader."""
    entries = set()
    for line in lines:
        first = next((nth for nth, word in enumerate(line.words) if word in led), None) if led else None
        if first is not None and _are_pages(line.words[first:]):
            entries.add(line)
    if len(entries) >= 3:
        edge = median(line.x1 for line in entries)
        entries.update(
            line for line in lines if len(line.words) > 1 and abs(line.x1 - edge) < 3 and _are_pages(line.words[-1:])
        )
    return entries


def _are_pages(words: list[Word]) -> bool:
    is_close = all(
        following.x0 - word.x1 < word.size and "," in word.text + following.text for word, following in pairwise(words)
    )
    return is_close and all(not word.text.rstrip(",").strip("0123456789ivxl") for word in words)


def _asides(pages: list[Page]) -> Iterator[Paragraph]:
    """Each only once, since a stamp in the margin comes back on every page."""
    seen = set()
    for page in pages:
        for word in page.asides:
            if word.text not in seen:
                seen.add(word.text)
                yield Paragraph([Line([word])], page.number, 0, 0)


def _title(parts: list[Part], usual: Typography, wording: Wording) -> str | None:
    """The largest text on the first page that has any, or else its first line if that is short."""
    first = [part for part in parts if part.page == parts[0].page and isinstance(part, Paragraph)]
    first = [part for part in first if sum(map(str.isalpha, part.text)) > 2 and len(part.text) < 250]
    if not first:
        return None
    largest = max(first, key=lambda part: round(part.lines[-1].size))
    chosen = largest if largest.lines[-1].size > 1.1 * usual.size else first[0]
    if chosen.lines[-1].size <= 1.1 * usual.size and (parts.index(chosen) > 2 or len(chosen.lines) > 2):
        return None
    return wording.write(word for line in chosen.lines for word in line.words)[0]
