"""Groups a column's lines into paragraphs, list items and code, and joins those that go on in the next column."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from crawlround.parse.pdf.lines import is_right_to_left
from crawlround.parse.pdf.model import BOLD, MONO, Line, Paragraph, Part, Table
from crawlround.parse.pdf.patterns import BULLET, CAPTION, ENUMERATOR, SECTION_NUMBER, SENTENCE_END

_MOST_FLOATS = 40  # footnotes, captions and labels of figures between two halves of a paragraph


@dataclass
class Typography:
    """What is usual in a document."""

    size: float
    leading: float  # from one baseline to the next, in font sizes
    is_typewritten: bool  # so that a fixed pitch does not mean code


def usual_leading(columns: Iterable[list[Line]], size: float) -> float:
    steps = Counter[float]()
    for lines in columns:
        for above, line in pairwise(lines):
            step = (line.base - above.base) / size
            if above.size == line.size == size and 0.9 < step < 2.6 and len(above.text) > 25:
                steps[round(step * 20) / 20] += 1 + 3 * (line.text[0].islower() and not SENTENCE_END.search(above.text))
    return steps.most_common(1)[0][0] if steps else 1.2


def paragraphs_of(items: list[Line | Table], page: int, usual: Typography, entries: set[Line]) -> list[Part]:
    lines = [item for item in items if isinstance(item, Line)]
    left, right = min(item.x0 for item in items), _right_margin(lines)
    parts: list[Part] = []
    for item in items:
        last = parts[-1] if parts and isinstance(parts[-1], Paragraph) else None
        if isinstance(item, Table):
            item.page = page
            parts.append(item)
        elif last and not last.is_entry and _goes_on(last, item, usual):
            last.lines.append(item)
            last.is_entry = item in entries
            last.is_code &= bool(item.style & MONO) or _is_remark(item)
        else:
            is_code = bool(item.style & MONO) and not usual.is_typewritten and item.size < 1.12 * usual.size
            marker = None if is_code and not BULLET.fullmatch(item.words[0].text.strip("*-")) else _marker(item)
            parts.append(Paragraph([item], page, left, right, is_code and not marker, item in entries, marker))
    for part in parts:
        if isinstance(part, Paragraph):
            part.indent = min(line.x0 for line in part.lines) - left
    return parts


def joined_across_columns(columns: list[list[Part]]) -> list[Part]:
    """What stood between two halves of a paragraph follows it."""
    parts: list[Part] = []
    for column in columns:
        rest = list(column)
        for nth, part in enumerate(rest[:_MOST_FLOATS]):
            if isinstance(part, Table):
                if nth == 0 and (table := _table_before(parts, part)):
                    table.row_pages[len(table.rows)] = part.page
                    table.rows += _without_head(part, table)
                    del rest[0]
                    break
                continue
            if (first_half := _first_half(parts, part)) and (nth == 0 or part.text[0].islower()):
                first_half.lines += part.lines
                first_half.left, first_half.right = part.left, part.right
                del rest[nth]
                break
            if part.level or not (_is_float(part) or _is_smaller_than_text(part, parts)):
                break
        parts += rest
    return parts


def _right_margin(lines: list[Line]) -> float:
    """A few lines may stick out of it."""
    ends = sorted((line.x1 for line in lines), reverse=True)
    agreed = (end for end, third in zip(ends, ends[2:], strict=False) if end - third < 1.5)
    margin = next(agreed, ends[0] if ends else 0)
    return margin if sum(end > margin + 2 for end in ends) <= 0.2 * len(ends) else ends[0]


def _marker(line: Line) -> str | None:
    first = line.words[0].text
    if len(line.words) > 1 and (BULLET.fullmatch(first) or ENUMERATOR.fullmatch(first)):
        return first
    return None


def _is_remark(line: Line) -> bool:
    return bool(line.words[0].style & MONO)


def _is_full(paragraph: Paragraph, following: Line) -> bool:
    """Whether the first word of the following line had no room in the paragraph's last."""
    line = paragraph.lines[-1]
    if is_right_to_left(line.text):
        return line.x0 - paragraph.left < 5 * line.size
    width, previous = 0.0, None
    for word in following.words:
        if previous and not word.is_glued:
            break
        width, previous = width + word.x1 - word.x0, word
    if not following.text[0].isascii() and ord(following.text[0]) > 0x2E80:  # any of these letters may begin a line
        width = 2 * line.size
    right = paragraph.right
    if len(paragraph.lines) > 1:  # a quotation or a box is narrower than its column
        right = min(right, max(each.x1 for each in paragraph.lines[-4:]) + line.size)
    return line.x1 + width + 1.2 * line.size > right


def _goes_on(paragraph: Paragraph, line: Line, usual: Typography) -> bool:
    above = paragraph.lines[-1]
    step, size = line.base - above.base, max(above.size, line.size)
    tags = above.words[-1].tag, line.words[0].tag
    if paragraph.is_code:
        if line.style & MONO or (_is_remark(line) and step < 1.35 * size and not _is_full(paragraph, line)):
            return step < 2.7 * size and line.size < 1.12 * usual.size
        return step < 1.1 * usual.leading * size and len(paragraph.lines) == 1 and _is_full(paragraph, line)
    if tags[0] and tags[1] and tags[0].element != tags[1].element:
        return False
    is_full, is_ended = _is_full(paragraph, line), SENTENCE_END.search(above.text) is not None
    is_mid_sentence = not is_ended and line.text[0].islower()
    leading = usual.leading if size < 1.12 * usual.size else max(usual.leading, 1.35)
    if len(paragraph.lines) > 1 and abs(size - usual.size) > 0.5:
        leading = max(1.1, (above.base - paragraph.lines[-2].base) / size)
    if step > (max(leading + 0.5, 2.1) if is_mid_sentence and is_full else leading + 0.17) * size:
        return False
    if abs(above.size - line.size) > 0.08 * size and not (is_full and (above.style | line.style) & MONO):
        return is_mid_sentence and is_full and abs(above.size - line.size) < 0.15 * size
    if _starts_item(paragraph, line, is_full and not is_ended):
        return False
    if above.style & line.style & BOLD or size > 1.15 * usual.size:  # headings wrap early
        is_numbered = SECTION_NUMBER.fullmatch(line.words[0].text) and not line.text[:2].strip().isdigit()
        return not is_numbered and (is_full or is_mid_sentence or size > 1.15 * usual.size)
    if (above.style ^ line.style) & BOLD and not (is_mid_sentence and is_full):
        return is_full and not is_ended and not (above.style & BOLD and len(paragraph.lines) == 1)
    if not is_full:
        is_wide = above.x1 - above.x0 > 0.5 * (paragraph.right - paragraph.left) or abs(line.x0 - above.x0) < size
        return (
            is_mid_sentence
            and is_wide
            and not (line.style & MONO and not usual.is_typewritten)
            and len(above.words) > 2
        )
    return not (is_ended and len(paragraph.lines) > 1 and abs(line.x0 - above.x0) > 0.7 * size)


def _starts_item(paragraph: Paragraph, line: Line, may_be_wrapped: bool) -> bool:
    first = line.words[0]
    if len(line.words) > 1 and first.size < 0.85 * line.size and first.base < line.base - 1 and not may_be_wrapped:
        return True  # a footnote
    if not (marker := _marker(line)):
        return False
    if paragraph.marker and abs(paragraph.lines[0].words[0].x1 - first.x1) < line.size:
        return True
    return not may_be_wrapped or (BULLET.fullmatch(marker) is not None and marker not in "*–—−-")


def _is_float(part: Part) -> bool:
    return isinstance(part, Table) or CAPTION.match(part.lines[0].text) is not None


def _is_smaller_than_text(part: Paragraph, before: list[Part]) -> bool:
    sizes = [each.size for each in before[-6:] if isinstance(each, Paragraph) and len(each.lines) > 1]
    return part.size < 0.95 * max(sizes, default=0)


def _first_half(parts: list[Part], second: Paragraph) -> Paragraph | None:
    if second.level or second.is_entry or _is_float(second):
        return None
    line = second.lines[0]
    for part in parts[: -_MOST_FLOATS - 1 : -1]:
        if second.page - part.page > 1 and part is not parts[-1] and second.page - parts[-1].page > 1:
            return None
        if isinstance(part, Table) or _is_float(part) or (part.size < 0.95 * second.size and not part.is_code):
            continue
        if part.level or part.is_entry:
            return None
        if part.is_code or second.is_code:
            if part.is_code and not second.is_code and part is not parts[-1] and part.size < 0.95 * second.size:
                continue
            return part if part.is_code and second.is_code and part is parts[-1] else None
        last = part.lines[-1]
        if abs(last.size - line.size) > 0.12 * line.size or (second.marker and part.marker):
            return None
        if SENTENCE_END.search(last.text) or second.marker:
            is_flush = last.x1 > part.right - 1 and abs((line.x0 - second.left) - (last.x0 - part.left)) < 2
            return part if is_flush and len(part.lines) > 1 and not second.marker else None
        is_long = last.x1 > part.left + 0.6 * (part.right - part.left)
        return part if (line.text[0].islower() and is_long) or (_is_full(part, line) and len(last.text) > 25) else None
    return None


def _table_before(parts: list[Part], rest: Table) -> Table | None:
    """The table that ended the page before, if this is more of it."""
    table = parts[-1] if parts else None
    if not isinstance(table, Table) or len(table.rows[0]) != len(rest.rows[0]):
        return None
    is_alike = _texts(table.rows[0]) == _texts(rest.rows[0])
    has_own_head = all(word.style & BOLD for cell in rest.rows[0] for word in cell)
    return (
        table
        if is_alike or (abs((table.x1 - table.x0) / max(1, rest.x1 - rest.x0) - 1) < 0.3 and not has_own_head)
        else None
    )


def _without_head(rest: Table, table: Table) -> list:
    same = 0
    while same < min(len(rest.rows), len(table.rows), 4) and _texts(rest.rows[same]) == _texts(table.rows[same]):
        same += 1
    return rest.rows[same:]


def _texts(row: list) -> list[list[str]]:
    return [[word.text for word in cell] for cell in row]
