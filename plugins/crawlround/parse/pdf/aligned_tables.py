"""Finds tables that only white space divides into columns."""

import re
from itertools import pairwise
from statistics import median

from crawlround.parse.pdf.cells import table_from
from crawlround.parse.pdf.lines import is_number
from crawlround.parse.pdf.model import BOLD, MONO, Box, Cell, Line, Table
from crawlround.parse.pdf.patterns import BULLET, CAPTION, ENUMERATOR, SECTION_NUMBER

Stretch = tuple[float, float]
_SIGN = re.compile(r"[$€£¥<>±−-]")
_NOTE = re.compile(r"(?:notes?|sources?)\b ?:", re.I)
_LONGEST_LABEL = 4  # lines without a second cell, within a table
_MOST_COLUMNS = 60


class _Row:
    def __init__(self, line: Line) -> None:
        self.line, self.cells = line, _cells(line)
        self.stretches = [(cell[0].x0, cell[-1].x1) for cell in self.cells]
        self.numbers = sum(all(is_number(word.text) for word in cell[-2:]) for cell in self.cells[1:])


def with_aligned_tables(lines: list[Line], rules: list[Box], entries: set[Line]) -> list[Line | Table]:
    """A column's lines, with tables in place of some. `entries` belong to a table of contents."""
    rows = [_Row(line) for line in lines]
    parts: list[Line | Table] = []
    done = start = 0
    while start < len(rows):
        end = _end_of_run(rows, start, entries) if len(rows[start].cells) > 1 else start
        columns = _columns(rows[start:end]) if end - start > 1 else []
        if 1 < len(columns) <= _MOST_COLUMNS and _is_table(rows[start:end], columns, rules):
            first = _first_title(rows, done, start, columns)
            while end < len(rows) and _is_rest_of_cell(rows[end - 1], rows[end], columns):
                end += 1
            if table := table_from(_grid(rows[first:end], columns, rules)):
                taken = {word for row in table.rows for cell in row for word in cell}
                inside = [nth for nth in range(first, end) if rows[nth].line.words[0] in taken]
                parts += [*lines[done : inside[0]], table]
                done = inside[-1] + 1
            start = end
        else:
            start = max(start + 1, end - 1)
    return parts + lines[done:]


def _cells(line: Line) -> list[Cell]:
    words = line.words
    gaps = [following.x0 - word.x1 for word, following in pairwise(words)]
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


def _end_of_run(rows: list[_Row], start: int, entries: set[Line]) -> int:
    """After the last line of several cells that belongs with the one at `start`."""
    end, widest = start, rows[start]
    for nth in range(start, len(rows)):
        row, line = rows[nth], rows[nth].line
        gap = line.base - rows[nth - 1].line.base if nth > start else 0
        if line in entries or gap > 3.3 * line.size or CAPTION.match(line.text) or _NOTE.match(line.text):
            break
        if len(row.cells) > 1:
            is_askew = sum(_overlaps(stretch, widest.stretches) > 1 for stretch in row.stretches)
            if nth - start > 2 and gap > 2.2 * line.size and is_askew and not row.numbers:
                break
            end, widest = nth + 1, row if len(row.cells) >= len(widest.cells) else widest
            continue
        is_across = line.x0 < widest.stretches[0][1] and line.x1 > widest.stretches[1][0]
        is_label = widest.numbers > 1 and line.x1 < widest.stretches[-1][0] and not line.text.endswith(".")
        is_in_cell = line.x0 > widest.stretches[0][1]
        if (is_across and not is_label) or nth - end >= _LONGEST_LABEL * (1 + is_in_cell):
            break
        if line.size > 1.15 * widest.line.size:
            break
    return end


def _overlaps(stretch: Stretch, others: list[Stretch]) -> int:
    return sum(start < stretch[1] and stretch[0] < end for start, end in others)


def _columns(rows: list[_Row]) -> list[Stretch]:
    """The rows with most cells lay them out. Cells of other rows widen them, unless they span several."""
    columns: list[Stretch] = []
    for row in sorted(rows, key=lambda row: (-row.numbers, -len(row.cells))):
        for start, end in row.stretches if len(row.cells) > 1 and len(columns) <= _MOST_COLUMNS else ():
            met = [column for column in columns if column[0] < end and start < column[1]]
            if not met:
                columns.append((start, end))
            elif len(met) == 1 and (row.numbers or _overlaps(met[0], row.stretches) == 1):
                columns[columns.index(met[0])] = min(start, met[0][0]), max(end, met[0][1])
    columns.sort()
    uses = [sum(_overlaps(column, row.stretches) > 0 for row in rows) for column in columns]
    return [column for nth, column in enumerate(columns) if uses[nth] > 1 or nth == 0 or len(rows) < 3]


def _is_table(rows: list[_Row], columns: list[Stretch], rules: list[Box]) -> bool:
    several = [row for row in rows if len(row.cells) > 1]
    fitting = [row for row in several if all(_overlaps(each, columns) == 1 for each in row.stretches)]
    fitting = [row for row in fitting if all(_overlaps(column, row.stretches) <= 1 for column in columns)]
    if len(fitting) < max(2, 0.5 * len(several)):
        return False
    is_ruled = len(_rules_within(rows, columns, rules, 1.5 * rows[0].line.size)) >= 2
    with_numbers = sum(row.numbers > 0 for row in fitting)
    if sum(row.line.style & MONO > 0 for row in rows) > 0.7 * len(rows):
        return len(fitting) >= 8 and len(columns) > 3 and with_numbers > 0.7 * len(fitting)
    if len(fitting) == 2:
        is_headed = rows[0].line.style & BOLD and not rows[-1].line.style & BOLD
        return len(columns) > 2 and len(rows) < 5 and bool(is_ruled or is_headed or fitting[-1].numbers > 1)
    if len(columns) == 2 and not is_ruled and with_numbers < 0.6 * len(fitting):
        return len(fitting) >= 0.4 * len(rows)  # else they are terms, each before a paragraph
    return True


def _rules_within(rows: list[_Row], columns: list[Stretch], rules: list[Box], reach: float) -> list[float]:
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


def _first_title(rows: list[_Row], floor: int, start: int, columns: list[Stretch]) -> int:
    """Lines of the head that stand above the first line of several cells."""
    while start > floor:
        line, below = rows[start - 1].line, rows[start].line
        is_close = below.base - line.base < 2.2 * line.size and line.size < 1.15 * below.size
        is_over_values = line.x0 > columns[0][1] and line.x1 < columns[-1][1] + 2 * line.size
        if not (is_close and (is_over_values or len(rows[start - 1].cells) > 1)) or CAPTION.match(line.text):
            break
        start -= 1
    return start


def _is_rest_of_cell(above: _Row, row: _Row, columns: list[Stretch]) -> bool:
    line = row.line
    is_close = line.base - above.line.base < 1.35 * line.size and abs(line.size - above.line.size) < 0.3
    return (
        is_close and _overlaps((line.x0, line.x1), columns) == 1 and (line.text[0].islower() or line.x0 > columns[0][1])
    )


def _grid(rows: list[_Row], columns: list[Stretch], rules: list[Box]) -> list[list[Cell]]:
    ruled = _rules_within(rows, columns, rules, 0)
    head = _head_length(rows, columns, ruled)
    grid = _head(rows[:head], columns, rules)
    body = rows[head:]
    steps = [below.line.base - above.line.base for above, below in pairwise(body)] or [0]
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
            goes_on = is_ruled or _goes_on(grid[-1], cells, steps[nth - 1], row.line.size, median(steps))
        if goes_on:
            grid[-1] = [before + cell for before, cell in zip(grid[-1], cells, strict=True)]
        else:
            grid.append(cells)
    return grid


def _nearest(stretch: Stretch, columns: list[Stretch]) -> int:
    return max(range(len(columns)), key=lambda at: min(stretch[1], columns[at][1]) - max(stretch[0], columns[at][0]))


def _place(cell: Cell, cells: list[Cell], columns: list[Stretch], is_alone: bool) -> None:
    stretch = cell[0].x0, cell[-1].x1
    if _overlaps(stretch, columns) < 2:
        cells[_nearest(stretch, columns)] += cell
    elif is_alone or not is_number(cell[-1].text):
        cells[next(at for at, column in enumerate(columns) if column[1] > stretch[0])] += cell
    else:
        for word in cell:
            cells[_nearest((word.x0, word.x1), columns)].append(word)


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


def _head_length(rows: list[_Row], columns: list[Stretch], ruled: list[float]) -> int:
    """How many lines the columns' titles take."""
    is_labelled = [row.line.x0 < columns[0][1] for row in rows]
    data = next((nth for nth, row in enumerate(rows) if nth and row.numbers and is_labelled[nth]), len(rows))
    for at in ruled:
        count = sum(row.line.base < at for row in rows)
        if 0 < count <= min(8, len(rows) - 1) and sum(row.numbers > 0 for row in rows[:count]) <= 3:
            return count
    if data > 7 or data == len(rows):
        return 1
    while data > 1 and len(rows[data - 1].cells) == 1 and is_labelled[data - 1]:
        data -= 1
    return data


def _head(rows: list[_Row], columns: list[Stretch], rules: list[Box]) -> list[list[Cell]]:
    """A row for each line with titles that span columns, and one for the columns' own titles."""
    own: list[Cell] = [[] for _ in columns]
    upper: list[list[Cell]] = []
    for row in rows:
        spanning: list[Cell] = [[] for _ in columns]
        for cell, stretch in zip(row.cells, row.stretches, strict=True):
            covered = _covered(row, stretch, columns, rules) if row is not rows[-1] else []
            if len(covered) < 2:
                _place_title(cell, own, columns)
            elif (
                upper
                and upper[-1][covered[0]]
                and [at for at, each in enumerate(upper[-1]) if each is upper[-1][covered[0]]] == covered
            ):
                upper[-1][covered[0]] += cell
            else:
                title = [word for at in covered for word in spanning[at]][:0] + list(cell)
                for at in covered:
                    if spanning[at]:
                        continue
                    spanning[at] = title
                if not any(each is title for each in spanning):
                    spanning[covered[0]] += cell
        if any(spanning):
            upper.append(spanning)
    return [[cell or own[at] for at, cell in enumerate(row)] for row in upper] + [own]


def _place_title(cell: Cell, cells: list[Cell], columns: list[Stretch]) -> None:
    """Titles may stand as close as words do."""
    stretch = cell[0].x0, cell[-1].x1
    for word in cell:
        cells[_nearest((word.x0, word.x1) if _overlaps(stretch, columns) > 1 else stretch, columns)].append(word)


def _covered(row: _Row, stretch: Stretch, columns: list[Stretch], rules: list[Box]) -> list[int]:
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
        if reach[0] < middle < reach[1] and _overlaps(reach, row.stretches) == 1 and reach[0] > columns[0][0] + 1:
            return [at for at, column in enumerate(columns) if reach[0] < (column[0] + column[1]) / 2 < reach[1]]
    covered = [at for at, column in enumerate(columns) if _overlaps(column, [stretch])]
    if not covered:
        covered = [at for at, (left, right) in enumerate(pairwise(columns), 0) if at and left[1] < middle < right[0]]
        covered += [at + 1 for at in covered]
    return covered
