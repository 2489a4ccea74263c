"""Finds tables that only white space divides into columns."""

import re

from crawlround.parse.pdf.aligned_grid import grid_of
from crawlround.parse.pdf.cells import table_from
from crawlround.parse.pdf.model import BOLD, MONO, Box, Line, Table
from crawlround.parse.pdf.patterns import CAPTION
from crawlround.parse.pdf.rows import Row, Stretch, overlaps, rules_within

_NOTE = re.compile(r"(?:notes?|sources?)\b ?:", re.I)
_LONGEST_LABEL = 4  # lines without a second cell, within a table
_MOST_COLUMNS = 60


def with_aligned_tables(lines: list[Line], rules: list[Box], entries: set[Line]) -> list[Line | Table]:
    """A column's lines, with tables in place of some. `entries` belong to a table of contents."""
    rows = [Row(line) for line in lines]
    parts: list[Line | Table] = []
    done = start = 0
    while start < len(rows):
        end = _end_of_run(rows, start, entries) if len(rows[start].cells) > 1 else start
        columns = _columns(rows[start:end]) if end - start > 1 else []
        if 1 < len(columns) <= _MOST_COLUMNS and _is_table(rows[start:end], columns, rules):
            first = _first_title(rows, done, start, columns)
            while end < len(rows) and _is_rest_of_cell(rows[end - 1], rows[end], columns):
                end += 1
            if table := table_from(grid_of(rows[first:end], columns, rules)):
                taken = {word for row in table.rows for cell in row for word in cell}
                inside = [nth for nth in range(first, end) if rows[nth].line.words[0] in taken]
                parts += [*lines[done : inside[0]], table]
                done = inside[-1] + 1
            start = end
        else:
            start = max(start + 1, end - 1)
    return parts + lines[done:]


def _end_of_run(rows: list[Row], start: int, entries: set[Line]) -> int:
    """After the last line of several cells that belongs with the one at `start`."""
    end, widest = start, rows[start]
    for nth in range(start, len(rows)):
        row, line = rows[nth], rows[nth].line
        gap = line.base - rows[nth - 1].line.base if nth > start else 0
        if line in entries or gap > 3.3 * line.size or CAPTION.match(line.text) or _NOTE.match(line.text):
            break
        if len(row.cells) > 1:
            is_askew = sum(overlaps(stretch, widest.stretches) > 1 for stretch in row.stretches)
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


def _columns(rows: list[Row]) -> list[Stretch]:
    """The rows with most cells lay them out. Cells of other rows widen them, unless they span several."""
    columns: list[Stretch] = []
    for row in sorted(rows, key=lambda row: (-row.numbers, -len(row.cells))):
        for start, end in row.stretches if len(row.cells) > 1 and len(columns) <= _MOST_COLUMNS else ():
            met = [column for column in columns if column[0] < end and start < column[1]]
            if not met:
                columns.append((start, end))
            elif len(met) == 1 and (row.numbers or overlaps(met[0], row.stretches) == 1):
                columns[columns.index(met[0])] = min(start, met[0][0]), max(end, met[0][1])
    columns.sort()
    uses = [sum(overlaps(column, row.stretches) > 0 for row in rows) for column in columns]
    return [column for nth, column in enumerate(columns) if uses[nth] > 1 or nth == 0 or len(rows) < 3]


def _is_table(rows: list[Row], columns: list[Stretch], rules: list[Box]) -> bool:
    several = [row for row in rows if len(row.cells) > 1]
    fitting = [row for row in several if all(overlaps(each, columns) == 1 for each in row.stretches)]
    fitting = [row for row in fitting if all(overlaps(column, row.stretches) <= 1 for column in columns)]
    if len(fitting) < max(2, 0.5 * len(several)):
        return False
    is_ruled = len(rules_within(rows, columns, rules, 1.5 * rows[0].line.size)) >= 2
    with_numbers = sum(row.numbers > 0 for row in fitting)
    if sum(row.line.style & MONO > 0 for row in rows) > 0.7 * len(rows):
        return len(fitting) >= 8 and len(columns) > 3 and with_numbers > 0.7 * len(fitting)
    if len(fitting) == 2:
        is_headed = rows[0].line.style & BOLD and not rows[-1].line.style & BOLD
        return len(columns) > 2 and len(rows) < 5 and bool(is_ruled or is_headed or fitting[-1].numbers > 1)
    if len(columns) == 2 and not is_ruled and with_numbers < 0.6 * len(fitting):
        return len(fitting) >= 0.4 * len(rows)  # else they are terms, each before a paragraph
    return True


def _first_title(rows: list[Row], floor: int, start: int, columns: list[Stretch]) -> int:
    """Lines of the head that stand above the first line of several cells."""
    while start > floor:
        line, below = rows[start - 1].line, rows[start].line
        is_close = below.base - line.base < 2.2 * line.size and line.size < 1.15 * below.size
        is_over_values = line.x0 > columns[0][1] and line.x1 < columns[-1][1] + 2 * line.size
        if not (is_close and (is_over_values or len(rows[start - 1].cells) > 1)) or CAPTION.match(line.text):
            break
        start -= 1
    return start


def _is_rest_of_cell(above: Row, row: Row, columns: list[Stretch]) -> bool:
    line = row.line
    is_close = line.base - above.line.base < 1.35 * line.size and abs(line.size - above.line.size) < 0.3
    return (
        is_close and overlaps((line.x0, line.x1), columns) == 1 and (line.text[0].islower() or line.x0 > columns[0][1])
    )
