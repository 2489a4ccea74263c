"""Moves each footnote up to the paragraph that cites it, so that it stays in its own section."""

from collections import defaultdict
from itertools import pairwise

from crawlround.parse.pdf.model import Line, Paragraph, Part, Word
from crawlround.parse.pdf.patterns import FOOTNOTE_MARK


def take_footnotes(columns: list[list[Part]], size: float) -> dict[Line, list[Paragraph]]:
    """By the line that cites them. They leave their columns, and their marks leave the sentence."""
    marks: dict[tuple[int, str], list[tuple[Paragraph, Line, Word]]] = defaultdict(list)
    notes = [(column, note) for column in columns for note in _notes(column, size)]
    pages, taken = {note[0].page for _, note in notes}, {each for _, note in notes for each in note}
    for part in (part for column in columns for part in column):
        if isinstance(part, Paragraph) and part.page in pages and part not in taken and not part.is_code:
            for line in part.lines:
                for before, word in pairwise(line.words):
                    if word.size < 0.9 * line.size and word.base < line.base - 1 and _may_be_cited(before):
                        marks[part.page, word.text].append((part, line, word))
    cited: dict[Line, list[Paragraph]] = defaultdict(list)
    for column, note in notes:
        found = marks.pop((note[0].page, note[0].lines[0].words[0].text.rstrip(".")), [])
        if len(found) == 1:  # of several, one may be an exponent
            _, line, mark = found[0]
            line.words.remove(mark)
            line.text = " ".join([word.text for word in line.words])
            cited[line] += note
            column[:] = [part for part in column if part not in note]
    return cited


def _notes(column: list[Part], size: float) -> list[list[Paragraph]]:
    """The small paragraphs at its foot. One without a mark belongs to the note above it."""
    start = len(column)
    while start and isinstance(last := column[start - 1], Paragraph) and last.size < 0.95 * size:
        start -= 1
    notes: list[list[Paragraph]] = []
    for part in column[start:]:
        assert isinstance(part, Paragraph)
        words = part.lines[0].words
        if len(words) > 1 and FOOTNOTE_MARK.fullmatch(words[0].text):
            notes.append([part])
        elif notes and part.lines[0].base - notes[-1][-1].lines[-1].base < 2 * part.size:
            notes[-1].append(part)
    return notes


def _may_be_cited(word: Word) -> bool:
    """Unlike the "m" of "m²"."""
    return not word.text[-1].isalnum() or (len(word.text) > 2 and not word.text.isdigit())
