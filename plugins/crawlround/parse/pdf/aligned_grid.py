"""Sorts the lines of a table without rules into a head and rows. A row may take several lines."""

from itertools import pairwise

from crawlround.parse.pdf.lines import is_number
from crawlround.parse.pdf.model import Box, Cell
from crawlround.parse.pdf.rows import Row, Stretch, nearest, overlaps, rules_within


def grid_of(rows: list[Row], columns: list[Stretch], rules: list[Box]) -> list[list[Cell]]:
    ruled = rules_within(rows, columns, rules, 0)
    head = _head_length(rows, columns, ruled)
    grid = _head(rows[:head], columns, rules) if head else []
    body = rows[head:]
    steps = [below.line.base - above.line.base for above, below in pairwise(body)] or [0]
    usual_step = sorted(steps)[3 * len(steps) // 4]  # between rows, where the lines of a cell stand closer
    is_ruled = len(ruled) >= max(3, 0.3 * sum(len(row.cells) > 1 for row in body))
    is_ruled &= sum(row.numbers > 0 for row in body) <= len(ruled) + 1
    for nth, row in enumerate(body):
        cells: list[Cell] = [[] for _ in columns]
        for cell in row.cells:
            _place(cell, cells, columns, len(row.cells) == 1)
        above = body[nth - 1].line if nth else None
        if above is None or any(above.base < at < row.line.base for at in ruled):
            goes_on = False
        else:
            goes_on = is_ruled or _goes_on(grid[-1], cells, steps[nth - 1], row.line.size, usual_step)
        if goes_on:
            grid[-1] = [before + cell for before, cell in zip(grid[-1], cells, strict=True)]
        else:
            grid.append(cells)
    return grid


def _place(cell: Cell, cells: list[Cell], columns: list[Stretch], is_alone: bool) -> None:
    stretch = cell[0].x0, cell[-1].x1
    if overlaps(stretch, columns) < 2:
        cells[nearest(stretch, columns)] += cell
    elif is_alone or not is_number(cell[-1].text):
        cells[next(at for at, column in enumerate(columns) if column[1] > stretch[0])] += cell
    else:
        for word in cell:
            cells[nearest((word.x0, word.x1), columns)].append(word)


def _goes_on(above: list[Cell], cells: list[Cell], step: float, size: float, usual_step: float) -> bool:
    """Whether a line is the rest of the row above it."""
    shared = [(before, cell) for before, cell in zip(above, cells, strict=True) if before and cell]
    if step > 1.5 * size or any(_is_figure(before) and _is_figure(cell) for before, cell in shared):
        return False
    if not cells[0] or step < 0.8 * size:
        return True
    is_lower = cells[0][0].text[0].islower() or cells[0][0].text[0] == "("
    if any(above[1:]) and any(cells[1:]):
        return step < 0.85 * usual_step or (is_lower and sum(map(bool, cells)) < sum(map(bool, above)))
    return is_lower or step < 0.85 * usual_step or (bool(above[0]) and above[0][-1].text in ("and", "or", "of", "for"))


def _is_figure(cell: Cell) -> bool:
    return all(is_number(word.text) for word in cell)


def _head_length(rows: list[Row], columns: list[Stretch], ruled: list[float]) -> int:
    """How many lines the columns' titles take."""
    is_labelled = [row.line.x0 < columns[0][1] for row in rows]
    data = next((nth for nth, row in enumerate(rows) if nth and row.numbers and is_labelled[nth]), len(rows))
    for at in ruled:
        count = sum(row.line.base < at for row in rows)
        if 0 < count <= min(8, len(rows) - 1) and sum(row.numbers > 0 for row in rows[:count]) <= 3:
            return count
    if data > 7 or data == len(rows):
        return 0  # its first row is read like the others
    while data > 1 and len(rows[data - 1].cells) == 1 and is_labelled[data - 1]:
        data -= 1
    return data


def _head(rows: list[Row], columns: list[Stretch], rules: list[Box]) -> list[list[Cell]]:
    """A row for each line with titles that span columns, and one for the columns' own titles."""
    own: list[Cell] = [[] for _ in columns]
    upper: list[list[Cell]] = []
    for row in rows:
        spanning: list[Cell] = [[] for _ in columns]
        for cell, stretch in zip(row.cells, row.stretches, strict=True):
            covered = _covered(row, stretch, columns, rules) if row is not rows[-1] else []
            if len(covered) < 2:
                _place_title(cell, own, columns)
            elif upper and covered == [at for at, each in enumerate(upper[-1]) if each is upper[-1][covered[0]]]:
                upper[-1][covered[0]] += cell  # its second line
            elif free := [at for at in covered if not spanning[at]]:
                title = list(cell)
                for at in free:
                    spanning[at] = title
            else:
                spanning[covered[0]] += cell
        if any(spanning):
            upper.append(spanning)
    return [[cell or own[at] for at, cell in enumerate(row)] for row in upper] + [own]


def _place_title(cell: Cell, cells: list[Cell], columns: list[Stretch]) -> None:
    """Titles may stand as close as words do."""
    stretch = cell[0].x0, cell[-1].x1
    for word in cell:
        cells[nearest((word.x0, word.x1) if overlaps(stretch, columns) > 1 else stretch, columns)].append(word)


def _covered(row: Row, stretch: Stretch, columns: list[Stretch], rules: list[Box]) -> list[int]:
    """The columns under a title: those that its underline reaches, or else those that it is centred on."""
    line, middle = row.line, (stretch[0] + stretch[1]) / 2
    under = sorted(
        rule for rule in rules if line.base < rule.top < line.base + 1.1 * line.size and rule.bottom - rule.top <= 3
    )
    reaches: list[Stretch] = []
    for rule in under:
        if reaches and rule.x0 < reaches[-1][1] + 1:
            reaches[-1] = reaches[-1][0], max(rule.x1, reaches[-1][1])
        else:
            reaches.append((rule.x0, rule.x1))
    for reach in reaches:
        if reach[0] < middle < reach[1] and overlaps(reach, row.stretches) == 1 and reach[0] > columns[0][0] + 1:
            return [at for at, column in enumerate(columns) if reach[0] < (column[0] + column[1]) / 2 < reach[1]]
    covered = [at for at, column in enumerate(columns) if overlaps(column, [stretch])]
    if not covered:
        covered = [at for at, (left, right) in enumerate(pairwise(columns)) if at and left[1] < middle < right[0]]
        covered += [at + 1 for at in covered]
    return covered
