"""Finds tables whose cells have lines around them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from crawlround.parse.pdf.cells import table_from
from crawlround.parse.pdf.lines import in_reading_order, is_number, lines_of, runs_of
from crawlround.parse.pdf.model import MONO, Box, Line, Page, Table, Word

_NEAR = 3.0  # points
_MOST_RULES, _MOST_CELLS = 600, 10_000


class _Rule(NamedTuple):
    at: float
    start: float
    end: float


def take_ruled_tables(page: Page) -> list[Table]:
    """Their words leave the page."""
    level = _joined([_Rule((b.top + b.bottom) / 2, b.x0, b.x1) for b in page.rules if b.bottom - b.top <= _NEAR])
    upright = _joined([_Rule((b.x0 + b.x1) / 2, b.top, b.bottom) for b in page.rules if b.x1 - b.x0 <= _NEAR])
    if len(level) > _MOST_RULES or len(upright) > _MOST_RULES:
        return []
    tables = []
    for across, down in _grids(level, upright):
        if table := _table(page, across, down):
            taken = {word for row in table.rows for cell in row for word in cell}
            page.words = [word for word in page.words if word not in taken]
            page.asides = [word for word in page.asides if word not in taken]
            tables.append(table)
    return tables


def _joined(pieces: list[_Rule]) -> list[_Rule]:
    groups: list[list[_Rule]] = []
    for piece in sorted(pieces):
        if groups and piece.at - groups[-1][0].at < 2:
            groups[-1].append(piece)
        else:
            groups.append([piece])
    rules: list[_Rule] = []
    for group in groups:
        first = len(rules)
        for piece in sorted(group, key=lambda piece: piece.start):
            if len(rules) > first and piece.start <= rules[-1].end + _NEAR:
                rules[-1] = rules[-1]._replace(end=max(piece.end, rules[-1].end))
            else:
                rules.append(piece)
    return [rule for rule in rules if rule.end - rule.start > 6]


def _grids(level: list[_Rule], upright: list[_Rule]) -> list[tuple[list[_Rule], list[_Rule]]]:
    """Sets of rules that touch, the smallest first."""
    groups: list[tuple[set[_Rule], list[_Rule]]] = []
    for down in upright:
        met = {
            rule
            for rule in level
            if down.start - _NEAR <= rule.at <= down.end + _NEAR and rule.start - _NEAR <= down.at <= rule.end + _NEAR
        }
        touching = [group for group in groups if not met.isdisjoint(group[0])]
        groups = [group for group in groups if met.isdisjoint(group[0])]
        if met:
            groups.append((met.union(*(g[0] for g in touching)), [down, *(rule for g in touching for rule in g[1])]))
    grids = [(sorted(across), sorted(down)) for across, down in groups]
    return sorted(grids, key=lambda grid: grid[0][-1].at - grid[0][0].at)


def _table(page: Page, across: list[_Rule], down: list[_Rule]) -> Table | None:
    xs = _places([*(rule.at for rule in down), min(rule.start for rule in across), max(rule.end for rule in across)])
    ys = _places([*(rule.at for rule in across), min(rule.start for rule in down), max(rule.end for rule in down)])
    if len(xs) < 3 or len(ys) < 3 or len(xs) * len(ys) > _MOST_CELLS:
        return None
    box = Box(xs[0], ys[0], xs[-1], ys[-1])
    words = [word for word in page.words if box.holds(*word.centre)]
    if not words or _is_chart(page, box) or (all(word.style & MONO for word in words) and len(xs) < 4):
        return None
    lines = lines_of(runs_of(words))
    across = across + _undrawn_rows(lines, xs, ys)
    ys = _places([*ys, *(rule.at for rule in across)])
    down = down + _undrawn_columns(lines, xs, ys, down)
    xs = _places([*xs, *(rule.at for rule in down)])
    if len(xs) * len(ys) > _MOST_CELLS:
        return None
    owners = _merged_cells(xs, ys, across, down, lines)
    cells: dict[tuple[int, int], list[Word]] = defaultdict(list)
    for word in words + [word for word in page.asides if box.holds(*word.centre)]:
        x, y = word.centre
        cells[owners[_index(ys, y)][_index(xs, x)]].append(word)
    read = {owner: in_reading_order(some) for owner, some in cells.items()}
    table = table_from([[read.get(owner, []) for owner in row] for row in owners])
    is_sparse = len(read) < 0.2 * len({owner for row in owners for owner in row})  # a chart's grid
    is_ragged = table and len(read) < 0.35 * sum(bool(cell) for row in table.rows for cell in row)  # a diagram
    return None if not table or is_sparse or is_ragged or _lacks_labels(table, box, page) else table


def _lacks_labels(table: Table, box: Box, page: Page) -> bool:
    """Whether the rules are only around its values. Then white space shows the whole table better."""
    if not all(is_number(word.text) for row in table.rows for word in row[0]):
        return False
    beside = {round(word.base) for word in page.words if word.x1 < box.x0}
    return sum(bool(row[0]) and round(row[0][0].base) in beside for row in table.rows) > 0.6 * len(table.rows)


def _places(values: list[float]) -> list[float]:
    places: list[float] = []
    for value in sorted(values):
        if not places or value - places[-1] > _NEAR + 1:
            places.append(value)
    return places


def _index(places: list[float], value: float) -> int:
    return min(max(bisect_right(places, value) - 1, 0), len(places) - 2)


def _is_chart(page: Page, box: Box) -> bool:
    curves = [curve for curve in page.curves if box.holds((curve.x0 + curve.x1) / 2, (curve.top + curve.bottom) / 2)]
    return any(0.3 < (curve.x1 - curve.x0) / (box.x1 - box.x0) < 0.98 for curve in curves)


def _undrawn_rows(lines: list[Line], xs: list[float], ys: list[float]) -> list[_Rule]:
    """Between two rules, each line with figures in several columns is a row."""
    by_band: dict[int, list[Line]] = defaultdict(list)
    for line in lines:
        by_band[_index(ys, line.base - 0.3 * line.size)].append(line)
    rules = []
    for number, band in by_band.items():
        columns = []
        for line in band:
            texts: dict[int, list[str]] = defaultdict(list)
            for word in line.words:
                texts[_index(xs, word.centre[0])].append(word.text)
            columns.append(texts)
        is_data = [0 in texts and any(at and all(map(is_number, texts[at])) for at in texts) for texts in columns]
        is_body = len(by_band) <= 3 and number > 0 and len(band) >= 4 and sum(len(each) > 1 for each in columns) >= 3
        if sum(is_data) < 2 + (number == 0) and not is_body:
            continue
        for nth, (above, line) in enumerate(pairwise(band), 1):
            goes_on = line.text[0].islower() and not (is_data[nth] and is_data[nth - 1])
            if 0 in columns[nth] and not goes_on:
                rules.append(_Rule((above.bottom + line.top) / 2, xs[0], xs[-1]))
    return rules


def _undrawn_columns(lines: list[Line], xs: list[float], ys: list[float], down: list[_Rule]) -> list[_Rule]:
    """Between two rules, white space that parts figures in most lines parts columns."""
    gaps: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for line in lines:
        for word, following in pairwise(line.words):
            column = _index(xs, word.centre[0])
            is_wide = following.x0 - word.x1 > 0.7 * line.size and column == _index(xs, following.centre[0])
            if is_wide and is_number(following.text) and len(word.text) + word.text.isdigit() > 1:
                gaps[column].append((word.x1, following.x0))
    rules = []
    for found in gaps.values():
        while len(found) >= max(3, 0.4 * len(lines)):
            x = min(end for _, end in found) - 1
            if sum(start < x for start, _ in found) >= max(3, 0.4 * len(lines)):
                crossed = {
                    _index(ys, w.centre[1])
                    for line in lines
                    for w in line.words
                    if w.x0 - 2 < x < w.x1 + 2 and w.x0 < x
                }
                rules += [_Rule(x, top, bottom) for nth, (top, bottom) in enumerate(pairwise(ys)) if nth not in crossed]
            found = [gap for gap in found if gap[0] >= x and gap[1] - 1 > x]
    return rules


def _drawn(rules: list[_Rule], places: list[float], others: list[float]) -> set[tuple[int, int]]:
    """The sides of cells that the rules cover: the index of the place, and of the stretch along it."""
    middles = [(start + end) / 2 for start, end in pairwise(others)]
    return {
        (bisect_right(places, rule.at) - 1, nth)
        for rule in rules
        for nth in range(bisect_left(middles, rule.start), bisect_right(middles, rule.end))
    }


def _merged_cells(
    xs: list[float], ys: list[float], across: list[_Rule], down: list[_Rule], lines: list[Line]
) -> list[list[tuple[int, int]]]:
    """For each place in the grid, the first place of the cell that covers it."""
    tops, lefts = _drawn(across, ys, xs), _drawn(down, xs, ys)
    for line in lines:  # where a row lacks its upright rules, white space stands for them
        row = _index(ys, line.base - 0.3 * line.size)
        for word, following in pairwise(line.words):
            first, last = _index(xs, word.centre[0]), _index(xs, following.centre[0])
            is_parted = any((column, row) in lefts for column in range(first + 1, last + 1))
            if following.x0 - word.x1 > line.size and not is_parted:
                lefts.update((column, row) for column in range(first + 1, last + 1))
    owners: list[list[tuple[int, int]]] = []
    for row in range(len(ys) - 1):
        starts = [column for column in range(len(xs) - 1) if column == 0 or (column, row) in lefts]
        owners.append([])
        for start, end in pairwise([*starts, len(xs) - 1]):
            above = owners[row - 1][start:end] if row else []
            is_open = len(set(above)) == 1 and not any((row, column) in tops for column in range(start, end))
            owners[row] += above if is_open else [(row, start)] * (end - start)
    return owners
