"""Joins the paragraphs, code and tables that go on in the next column or on the next page."""

import re

from crawlround.parse.pdf.model import BOLD, Cell, Paragraph, Part, Table
from crawlround.parse.pdf.paragraphs import is_full
from crawlround.parse.pdf.patterns import CAPTION, SENTENCE_END
from crawlround.parse.pdf.rows import Row, Stretch, nearest, overlaps

_MOST_FLOATS = 40  # footnotes, captions and labels of figures between two halves of a paragraph
_CONTINUED = re.compile(r"continu|cont(?:'?d)?\.|fortsetzung|fortgesetzt|suite", re.I)


def joined_across_columns(columns: list[list[Part]]) -> list[Part]:
    """What stood between two halves follows them."""
    parts: list[Part] = []
    for column in columns:
        if column and parts and not _continue_table(parts, column):
            _continue_paragraph(parts, column)
        parts += column
    return parts


def _continue_paragraph(parts: list[Part], column: list[Part]) -> None:
    for nth, part in enumerate(column[:_MOST_FLOATS]):
        if isinstance(part, Table):
            continue
        if (nth == 0 or part.text[0].islower()) and (first_half := _first_half(parts, part)):
            first_half.lines += part.lines
            first_half.left, first_half.right, first_half.last_page = part.left, part.right, part.page
            del column[nth]
            return
        sizes = [each.size for each in parts[-6:] if isinstance(each, Paragraph) and len(each.lines) > 1]
        if part.level or not (_is_float(part) or part.size < 0.95 * max(sizes, default=0)):
            return


def _is_float(part: Part) -> bool:
    return isinstance(part, Table) or CAPTION.match(part.lines[0].text) is not None


def _first_half(parts: list[Part], second: Paragraph) -> Paragraph | None:
    if second.level or second.is_entry or _is_float(second):
        return None
    for part in parts[: -_MOST_FLOATS - 1 : -1]:
        if isinstance(part, Table) or _is_float(part):
            continue
        if second.page - (part.last_page or part.page) > 2 or part.level or part.is_entry:
            return None
        if part.is_code and second.is_code:
            return part if part is parts[-1] else None
        if part.size >= 0.95 * second.size:
            return part if not (part.is_code or second.is_code) and _breaks_off(part, second) else None
    return None


def _breaks_off(first: Paragraph, second: Paragraph) -> bool:
    last, line = first.lines[-1], second.lines[0]
    if abs(last.size - line.size) > 0.12 * line.size or second.marker:
        return False
    if SENTENCE_END.search(last.text):  # only justified text shows whether the paragraph ended too
        is_flush = last.x1 > first.right - 1 and abs((line.x0 - second.left) - (last.x0 - first.left)) < 2
        return is_flush and len(first.lines) > 1 and first.lines[-2].x1 > first.right - 1
    is_long = last.x1 > first.left + 0.6 * (first.right - first.left)
    return (line.text[0].islower() and is_long) or (is_full(first, line) and len(last.text) > 25)


def _says_continued(part: Part) -> bool:
    return isinstance(part, Paragraph) and len(part.lines) < 3 and _CONTINUED.search(part.text) is not None


def _continue_table(parts: list[Part], column: list[Part]) -> bool:
    """Notes that only say that the table goes on are dropped."""
    table, first = parts[-1], column[0]
    if len(parts) > 1 and _says_continued(table):
        table = parts[-2]
    skipped = len(column) > 1 and _says_continued(first)
    first = column[skipped]
    if not isinstance(table, Table):
        return False
    is_next_page = first.page == max(table.row_pages.values(), default=table.page) + 1
    if isinstance(first, Table):
        rows, used = _further_rows(table, first, is_next_page), 1
    else:
        rows, used = _stray_rows(table, column[skipped:]) if is_next_page else (None, 0)
    if rows is None:
        return False
    table.row_pages[len(table.rows)] = first.page
    table.rows += rows
    del column[: skipped + used]
    if parts[-1] is not table and len(getattr(parts[-1], "text", "")) < 40:
        parts.pop()
    return True


def _further_rows(table: Table, rest: Table, is_next_page: bool) -> list[list[Cell]] | None:
    """Less the head, if that is repeated. None if it is another table."""
    same = 0
    while same < min(len(rest.rows), len(table.rows), 4) and _texts(rest.rows[same]) == _texts(table.rows[same]):
        same += 1
    if same:
        return rest.rows[same:]
    if not is_next_page or all(word.style & BOLD for cell in rest.rows[0] for word in cell):
        return None
    own, others = _stretches(table), _stretches(rest)
    places = [nearest(stretch, own) for stretch in others]
    if len(own) == len(others) and abs((table.x1 - table.x0) / max(1, rest.x1 - rest.x0) - 1) < 0.3:
        return rest.rows
    if len(set(places)) < len(places) or not all(overlaps(stretch, own) == 1 for stretch in others):
        return None
    # Some column is empty on this page.
    return [[row[places.index(at)] if at in places else [] for at in range(len(own))] for row in rest.rows]


def _stray_rows(table: Table, column: list[Part]) -> tuple[list[list[Cell]] | None, int]:
    """Too few to have been seen as a table; and how many paragraphs they were taken for."""
    own, rows, used = _stretches(table), list[list[Cell]](), 0
    for part in column[:3]:
        found = [Row(line) for line in part.lines] if isinstance(part, Paragraph) and not part.level else []
        if not found or not all(_fits(row, own) for row in found):
            break
        for row in found:
            placed = {nearest(stretch, own): cell for stretch, cell in zip(row.stretches, row.cells, strict=True)}
            rows.append([placed.get(at, []) for at in range(len(own))])
        used += 1
    return [row for row in rows if _texts(row) != _texts(table.rows[0])] if used else None, used


def _fits(row: Row, columns: list[Stretch]) -> bool:
    places = {nearest(stretch, columns) for stretch in row.stretches if overlaps(stretch, columns) == 1}
    return len(places) == len(row.cells) >= max(2, len(columns) / 2)


def _stretches(table: Table) -> list[Stretch]:
    """Of its columns, by its last rows."""
    columns = zip(*table.rows[:1], *table.rows[1:][-20:], strict=True)
    words = [[word for cell in column[1:] for word in cell] or column[0] for column in columns]
    return [(min((w.x0 for w in some), default=0), max((w.x1 for w in some), default=0)) for some in words]


def _texts(row: list[Cell]) -> list[list[str]]:
    return [[word.text for word in cell] for cell in row]
