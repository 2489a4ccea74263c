"""Groups a column's lines into paragraphs, list items and code."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from crawlround.parse.pdf.lines import is_right_to_left
from crawlround.parse.pdf.model import BOLD, MONO, Line, Paragraph, Part, Table, Typography
from crawlround.parse.pdf.patterns import BULLET, ENUMERATOR, SECTION_NUMBER, SENTENCE_END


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
            last.is_code &= bool(item.style & MONO)
        else:
            is_code = bool(item.style & MONO) and not usual.is_typewritten and item.size < 1.12 * usual.size
            marker = None if is_code and item.words[0].style & MONO else _marker(item)
            is_code, is_entry = is_code and not marker, item in entries
            parts.append(Paragraph([item], page, left, right, is_code=is_code, is_entry=is_entry, marker=marker))
    for part in parts:
        if isinstance(part, Paragraph):
            part.indent = min(line.x0 for line in part.lines) - left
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


def is_full(paragraph: Paragraph, following: Line) -> bool:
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
        if line.style & MONO:
            return step < 2.7 * size and line.size < 1.12 * usual.size
        return step < 1.1 * usual.leading * size and len(paragraph.lines) == 1 and is_full(paragraph, line)
    if tags[0] and tags[1] and tags[0].element != tags[1].element:
        return False
    is_filled, is_ended = is_full(paragraph, line), SENTENCE_END.search(above.text) is not None
    is_mid_sentence = not is_ended and line.text[0].islower()
    leading = usual.leading if size < 1.12 * usual.size else max(usual.leading, 1.35)
    if len(paragraph.lines) > 1 and abs(size - usual.size) > 0.5:
        leading = max(1.1, (above.base - paragraph.lines[-2].base) / size)
    if step > (max(leading + 0.5, 2.1) if is_mid_sentence and is_filled else leading + 0.17) * size:
        return False
    if abs(above.size - line.size) > 0.08 * size and not (is_filled and (above.style | line.style) & MONO):
        return is_mid_sentence and is_filled and abs(above.size - line.size) < 0.15 * size
    if _starts_item(paragraph, line, is_filled and not is_ended):
        return False
    if above.style & line.style & BOLD or size > 1.15 * usual.size:  # headings wrap early
        is_numbered = SECTION_NUMBER.fullmatch(line.words[0].text) and not line.text[:2].strip().isdigit()
        return not is_numbered and (is_filled or is_mid_sentence or size > 1.15 * usual.size)
    if (above.style ^ line.style) & BOLD and not (is_mid_sentence and is_filled):
        return is_filled and not is_ended and not (above.style & BOLD and len(paragraph.lines) == 1)
    if not is_filled:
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
