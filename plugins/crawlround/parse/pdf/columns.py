"""Cuts a page into columns, in reading order."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from crawlround.parse.pdf.lines import is_number, is_right_to_left, lines_of
from crawlround.parse.pdf.model import Line, Table

Item = Line | Table
_DEEPEST, _MOST_GUTTERS = 8, 8
_NARROWEST = 8  # a column's width, in font sizes


def columns_of(items: list[Item], size: float, depth: int = 0) -> list[list[Item]]:
    bands = _bands(items)
    edges = Counter(round(item.x0 / 2) * 2 for item in items)
    least = min((item.x0 for item in items), default=0) + _NARROWEST * size
    gutters = [x - 2.0 for x, count in edges.most_common() if x > least and count + edges[x + 2] > 1][:_MOST_GUTTERS]
    best = None
    for x in gutters if depth < _DEEPEST else ():
        for stretch in _clear_stretches(bands, x, 0.3 * size):
            for start, end in _with_parts(bands, *stretch, x, size):
                if best and end - start <= best[1] - best[0]:
                    break
                start, end = _trimmed(bands, start, end, x, size)
                inside = [item for band in bands[start:end] for item in band]
                left, right = [item for item in inside if item.x0 < x], [item for item in inside if item.x0 >= x]
                if (not best or end - start > best[1] - best[0]) and _are_columns(left, right, size):
                    best = start, end, left, right
                    break
    if not best:
        return [items] if items else []
    start, end, left, right = best
    if is_right_to_left(" ".join([item.text for item in right if isinstance(item, Line)])):
        left, right = right, left
    above, below = ([item for band in some for item in band] for some in (bands[:start], bands[end:]))
    return [column for part in (above, left, right, below) if part for column in columns_of(part, size, depth + 1)]


def _bands(items: list[Item]) -> list[list[Item]]:
    """Groups that a level cut can part."""
    bands: list[list[Item]] = []
    bottom = 0.0
    for item in sorted(items, key=lambda item: item.top):
        if not bands or item.top > bottom - 1:
            bands.append([])
            bottom = item.bottom
        bands[-1].append(item)
        bottom = max(bottom, item.bottom)
    return bands


def _clear_stretches(bands: list[list[Item]], x: float, width: float) -> list[tuple[int, int]]:
    crossed = [nth for nth, band in enumerate(bands) if any(item.x0 < x and item.x1 > x - width for item in band)]
    return [(before + 1, after) for before, after in pairwise([-1, *crossed, len(bands)]) if after > before + 1]


def _with_parts(bands: list[list[Item]], start: int, end: int, x: float, size: float) -> Iterator[tuple[int, int]]:
    """The stretch, and then its parts, the longest first: a table above or below may leave the same gutter free."""
    yield start, end
    if sum(item.x0 >= x and item.x1 - item.x0 > 15 * size for band in bands[start:end] for item in band) >= 4:
        cuts = [nth for nth in range(start + 1, end) if _gap(bands, nth) > 1.5 * size][:_MOST_GUTTERS]
        parts = [part for cut in cuts for part in ((start, cut), (cut, end))]
        yield from sorted(parts, key=lambda part: part[0] - part[1])


def _trimmed(bands: list[list[Item]], start: int, end: int, x: float, size: float) -> tuple[int, int]:
    """Less what only stands above or below the columns, as far as white space or the order of drawing tells."""
    right = [item for band in bands[start:end] for item in band if item.x0 >= x]
    if not right:
        return start, start
    last = max(item.order for item in right)
    while end > start and all(
        item.x0 < x and item.order > last and _gap(bands, end - 1) > size for item in bands[end - 1]
    ):
        end -= 1
    first_left = min((item.order for band in bands[start + 1 : end] for item in band if item.x0 < x), default=0)
    if (
        end - start > 3
        and _gap(bands, start + 1) > size
        and any(x <= item.x0 and item.order < first_left for item in bands[start])
    ):
        start += 1
    return start, end


def _gap(bands: list[list[Item]], nth: int) -> float:
    return bands[nth][0].top - max(item.bottom for item in bands[nth - 1]) if nth else 0


def _are_columns(left: list[Item], right: list[Item], size: float) -> bool:
    """And not the two halves of a table."""
    if len(left) < 2 or not right:
        return False
    widths = [max(item.x1 for item in side) - min(item.x0 for item in side) for side in (left, right)]
    overlap = min(max(item.bottom for item in side) for side in (left, right))
    overlap -= max(min(item.top for item in side) for side in (left, right))
    if min(widths) < _NARROWEST * size or overlap < size / 2:
        return False
    sides = [lines_of(item for item in side if isinstance(item, Line)) for side in (left, right)]
    flowing = [_flowing(lines, width) for lines, width in zip(sides, widths, strict=True)]
    is_even = min(widths) > 0.6 * max(widths)
    drawn = sorted([(item.order, False) for item in left] + [(item.order, True) for item in right])
    switches = sum(one[1] != other[1] for one, other in pairwise(drawn))
    if switches > 3 + min(map(len, sides)) / 8:  # drawn row by row
        is_prose = all(count >= max(3, 0.5 * len(lines)) for count, lines in zip(flowing, sides, strict=True))
        return is_prose and is_even
    if max(flowing) >= 3 and (min(flowing) >= 1 or is_even):
        return True
    bases = {round(line.base) for line in sides[0]}
    in_step = sum(round(line.base) in bases for line in sides[1]) > 0.8 * len(sides[1])
    numbers = max(sum(is_number(line.words[0].text) for line in lines) / max(1, len(lines)) for lines in sides)
    if in_step and numbers > 0.5:
        return False
    return min(map(len, sides)) >= (8 if in_step else 3) or (
        switches == 1 and (min(flowing) >= 1 or (max(flowing) >= 1 and is_even))
    )


def _flowing(lines: list[Line], width: float) -> int:
    """How many lines are full, and run on into the next."""
    return sum(
        line.x1 - line.x0 > 0.75 * width
        and following.base - line.base < 2.2 * line.size
        and not (following.text[0].isupper() or following.text[0].isdigit())
        and len(line.text) > 15
        and all(other.x0 - word.x1 < 2 * line.size for word, other in pairwise(line.words))
        for line, following in pairwise(lines)
    )
