"""A line as a row of a table: cells that white space parts."""

from itertools import pairwise

from crawlround.parse.pdf.lines import is_number
from crawlround.parse.pdf.model import BOLD, MONO, Box, Cell, Line
from crawlround.parse.pdf.patterns import BULLET, ENUMERATOR, SECTION_NUMBER

Stretch = tuple[float, float]  # from left to right


class Row:
    def __init__(self, line: Line) -> None:
        self.line, self.cells = line, _cells(line)
        self.stretches = [(cell[0].x0, cell[-1].x1) for cell in self.cells]
        self.numbers = sum(all(is_number(word.text) for word in cell[-2:]) for cell in self.cells[1:])


def overlaps(stretch: Stretch, others: list[Stretch]) -> int:
    return sum(start < stretch[1] and stretch[0] < end for start, end in others)


def nearest(stretch: Stretch, columns: list[Stretch]) -> int:
    return max(range(len(columns)), key=lambda at: min(stretch[1], columns[at][1]) - max(stretch[0], columns[at][0]))


def rules_within(rows: list[Row], columns: list[Stretch], rules: list[Box], reach: float) -> list[float]:
    """The heights of the level rules that run under most of the columns."""
    top, bottom = rows[0].line.top - reach, rows[-1].line.bottom + reach
    left, right = columns[0][0], columns[-1][1]
    lengths: dict[int, float] = {}
    for rule in rules:
        if top < rule.top < bottom and rule.bottom - rule.top <= 3:
            at = round(rule.top)
            lengths[at] = lengths.get(at, 0) + max(0, min(rule.x1, right) - max(rule.x0, left))
    found = sorted(at for at, length in lengths.items() if length > 0.85 * (right - left))
    return [at for before, at in pairwise([-1e9, *found]) if at - before > 3]


def _cells(line: Line) -> list[Cell]:
    words = line.words
    gaps = [following.x0 - word.x1 for word, following in pairwise(words)]
    if max(gaps, default=0) <= 0.4 * line.size:
        return [words]
    wide = (1.1 if line.style & MONO else 0.75) * line.size
    if len(gaps) > 3 and not is_number(words[-1].text):  # the spaces of a justified line are all wide
        wide = max(wide, min(2.2 * sorted(gaps)[len(gaps) // 4], 1.6 * line.size))
    cells = [[words[0]]]
    for word, gap in zip(words[1:], gaps, strict=True):
        last = cells[-1][-1]
        is_next_figure = gap > 0.4 * line.size and is_number(word.text) and is_number(last.text)
        is_sign = len(cells[-1]) == 1 and last.text in "$€£¥" and is_number(word.text)
        if (gap > wide or is_next_figure) and not is_sign:
            cells.append([])
        cells[-1].append(word)
    first = cells[0][0].text
    is_marker = len(cells[0]) == 1 and (BULLET.fullmatch(first) or ENUMERATOR.fullmatch(first))
    is_numbered = len(cells) == 2 and len(cells[0]) == 1 and SECTION_NUMBER.fullmatch(first) and line.style & BOLD
    if len(cells) > 1 and (is_marker or is_numbered or (len(cells[0]) == 1 and cells[0][0].size < 0.85 * line.size)):
        cells[:2] = [cells[0] + cells[1]]
    return cells
