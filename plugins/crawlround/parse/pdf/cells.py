"""Makes a table of a grid of cells, however the grid was found."""

import re
from collections import defaultdict
from itertools import pairwise

from crawlround.parse.pdf.lines import in_reading_order
from crawlround.parse.pdf.model import ASCENT, Cell, Page, Table, Word

_EQUATION_NUMBER = re.compile(r"\([A-Z]?\d{1,3}(?:\.\d+)?[a-z]?\)")
_LONGEST_TITLE = 12  # words in a row that spans the table; more are a caption or a note


def table_from(grid: list[list[Cell]]) -> Table | None:
    """Without rows and columns that add nothing. None if what is left is no table."""
    rows = _telling(grid)
    while rows and _is_one_cell(rows[-1]) and len(max(rows[-1], key=len)) > 3:
        rows.pop()
    while rows and _is_one_cell(rows[0]) and _is_caption(max(rows[0], key=len)):
        rows.pop(0)
    rows = [list(row) for row in zip(*_telling([list(column) for column in zip(*rows, strict=True)]), strict=True)]
    if sum(not _is_one_cell(row) for row in rows) < 2 or _is_formula(rows):
        return None
    for row in rows[1:]:
        if _is_one_cell(row) and row[0] is row[-1]:  # it heads the rows below, and is no value of any column
            row[1:] = [[] for _ in row[1:]]
    words = [word for row in rows for cell in row for word in cell]
    top, bottom = min(word.base - ASCENT * word.size for word in words), max(word.base for word in words)
    return Table(rows, min(w.x0 for w in words), top, max(w.x1 for w in words), bottom, min(w.order for w in words))


def take_tagged_tables(page: Page) -> list[Table]:
    """Those whose tags make an even grid; spans are left to the rules around them. Their words leave the page."""
    found: dict[int, dict[int, dict[int, list[Word]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for word in page.words:
        if word.tag and word.tag.cell:
            number, row, column = word.tag.cell
            found[number][row][column].append(word)
    tables = []
    for rows in found.values():
        columns = sorted({column for row in rows.values() for column in row})
        if len(columns) * len(rows) > 10_000:
            continue
        grid = [[in_reading_order(rows[row][column]) for column in columns] for row in sorted(rows)]
        words = [[word for cell in column for word in cell] for column in zip(*grid, strict=True)]
        is_even = all(max(w.x1 for w in left) <= min(w.x0 for w in right) + 1 for left, right in pairwise(words))
        is_frame = any(word.tag and word.tag.role[0] == "H" for some in words for word in some)  # it lays out a page
        if is_even and not is_frame and (table := table_from(grid)):
            taken = {word for row in table.rows for cell in row for word in cell}
            page.words = [word for word in page.words if word not in taken]
            tables.append(table)
    return tables


def _telling(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Less those that are empty, or have only cells that a neighbour has too."""
    kept: list[list[Cell]] = []
    for row in rows:
        if not any(row) or (kept and _is_within(row, kept[-1])):
            continue
        if kept and _is_within(kept[-1], row):
            kept.pop()
        kept.append(row)
    return kept


def _is_within(row: list[Cell], other: list[Cell]) -> bool:
    return all(not cell or cell is beside for cell, beside in zip(row, other, strict=True))


def _is_one_cell(row: list[Cell]) -> bool:
    return len({id(cell) for cell in row if cell}) < 2 and (
        len(row) < 2 or row[0] is row[-1] or sum(map(bool, row)) < 2
    )


def _is_formula(rows: list[list[Cell]]) -> bool:
    """Displayed equations have their numbers at the right, and bars that look like rules."""
    last = [row[-1] for row in rows if row[-1]]
    numbers = sum(_EQUATION_NUMBER.fullmatch(cell[-1].text) is not None for cell in last)
    return numbers == len(last) and any(word.text[0] in "=×≈≤≥∑∫" for row in rows for cell in row for word in cell)


def _is_caption(cell: Cell) -> bool:
    return len(cell) > _LONGEST_TITLE or cell[0].text.lower().startswith(("tab", "exhibit", "figure"))
