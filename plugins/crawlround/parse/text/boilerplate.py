"""Learns which blocks repeat across a site's pages.

Repetition alone proves nothing, as one article may stand under many URLs. So a page is a witness against its repeated
blocks only if it also has something of its own to say.
"""

import re
from collections import Counter
from itertools import chain

from xxhash import xxh3_64_intdigest

from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import FIELD
from crawlround.parse.text.prices import is_price

SAMPLE = 48
EDGE = 100  # boilerplate is looked for in this many blocks at each end of a page

_MIN_WITNESSES = 3
_MIN_SHARE = 0.4  # of the site's distinct pages
_MIN_SHARE_OF_A_LINE = 0.75
_MIN_SHARE_IF_MARGINAL = 0.2
_OWN_TEXT = 80  # characters
_LINE = 100
_END = 12
_END_BITS = 24
_END_MASK = (1 << _END_BITS) - 1
_MAY_REPEAT = re.compile(f"[^{chr(kinds.CHOSEN)}-\uffff]")
_LINK = FIELD + kinds.LINK
_TIMESTAMP = re.compile(
    r"[0-9](?::\d\d|\d\d\d[-/.年]\d|[-/.]\d\d?[-/.]\d\d|\d{8}|.{0,12}\b(?:ago|20\d\d|ms|seconds)\b)"
)


def layout(parsed: ParsedPage) -> tuple[list[int], list[int]]:
    """Ids of the page's blocks, and for each how many characters of content it stands for.

    An id's high bits hash the block. Its low bits hash only the block's two ends, and so outlast a small edit.
    """
    sizes = {}
    blocks, block_kinds = parsed.blocks, parsed.block_kinds.ljust(len(parsed.blocks), kinds.PARAGRAPH)
    for index in _edges(len(blocks)):
        block, kind = blocks[index], block_kinds[index]
        if (flag := kinds.flag_of(kind)) == kinds.CHOSEN:
            break
        size = len(block)
        identity = xxh3_64_intdigest(block.encode(errors="replace"))
        if size > _LINE:
            ends = xxh3_64_intdigest((block[:_END] + block[-_END:]).encode(errors="replace"))
            identity = identity & ~_END_MASK | ends & _END_MASK
        if flag in (kinds.MARGINAL, kinds.LAST_RESORT) or (size <= _LINE and _TIMESTAMP.search(block)):
            size = 0
        elif chr(ord(kind) - flag) == kinds.HEADINGS[0]:
            size += _OWN_TEXT  # a headline of its own makes a page of its own
        sizes[identity - 2**63] = size
    return list(sizes), list(sizes.values())


def learn(layouts: list[tuple[list[int], list[int]]]) -> frozenset[int]:
    """The boilerplate of the site that these pages are from, for `repeated_blocks`."""
    pages: dict[frozenset[tuple[int, int]], set[int]] = {}  # content -> marginal blocks; copies become one page
    for blocks, sizes in layouts:
        content = frozenset((block, size) for block, size in zip(blocks, sizes, strict=True) if size)
        marginal = {block for block, size in zip(blocks, sizes, strict=True) if not size}
        pages.setdefault(content, set()).update(marginal)
    if len(pages) < _MIN_WITNESSES:
        return frozenset()
    spread = Counter(chain.from_iterable({block & _END_MASK for block, _ in content} for content in pages))
    witnesses: Counter[int] = Counter()
    for content in pages:
        own = sum(size for block, size in content if spread[block & _END_MASK] < _MIN_WITNESSES)
        if own >= min(_OWN_TEXT, sum(size for _, size in content) / 10):
            witnesses.update(block for block, _ in content)
    # A line that only some pages have is a fact that they share, like a price.
    lines = {block for content in pages for block, size in content if size < _OWN_TEXT}
    boilerplate = [block for block in _common(witnesses, _MIN_SHARE * len(pages)) if block not in lines]
    boilerplate += _common(witnesses, _MIN_SHARE_OF_A_LINE * len(pages))
    boilerplate += _common(Counter(chain.from_iterable(pages.values())), _MIN_SHARE_IF_MARGINAL * len(pages))
    return frozenset(block >> _END_BITS for block in boilerplate)


def has_boilerplate(blocks: list[int], boilerplate: frozenset[int]) -> bool:
    """`blocks` are the ids of a page's layout."""
    return any(block >> _END_BITS in boilerplate for block in blocks)


def repeated_blocks(parsed: ParsedPage, boilerplate: frozenset[int]) -> list[int]:
    """The indexes of the blocks to drop; all of them if nothing but a timestamp would remain."""
    blocks, block_kinds = parsed.blocks, parsed.block_kinds.ljust(len(parsed.blocks), kinds.PARAGRAPH)
    if not boilerplate or not blocks:
        return []
    open_to_doubt = (found.start() for found in _MAY_REPEAT.finditer(block_kinds, 0, len(blocks)))
    repeated = {
        index
        for index in open_to_doubt
        if not EDGE <= index < len(blocks) - EDGE and _identity(blocks[index]) >> _END_BITS in boilerplate
    }
    if not (repeated := repeated - _prices(parsed, repeated)):
        return []
    first, last = (_first_own(order, blocks, block_kinds, repeated) for order in _both_ways(len(blocks)))
    dropped: set[int] = set()
    for index in sorted(repeated, reverse=True):
        leads_content = index + 1 < len(blocks) and index + 1 not in dropped
        is_marginal = kinds.flag_of(block_kinds[index]) == kinds.MARGINAL
        is_amid_content = first < index < last and not is_marginal
        if not (is_amid_content or _belongs_to_content(block_kinds[index : index + 2], leads_content)):
            dropped.add(index)
    if len(dropped) == len(blocks) - 1:
        (only,) = (block for index, block in enumerate(blocks) if index not in dropped)
        if len(only) <= _LINE // 2 and _TIMESTAMP.search(only):
            return list(range(len(blocks)))
    return sorted(dropped)


def _prices(parsed: ParsedPage, repeated: set[int]) -> set[int]:
    """A price that all pages share is content, with its table and the heading above. A teaser's has a link."""
    found = set[int]()
    block_kinds = ""
    for index in repeated:
        if index in found or not is_price(parsed.blocks[index]) or (parsed.marks and _LINK in parsed.marks[index]):
            continue
        block_kinds = block_kinds or kinds.plain(parsed.block_kinds).ljust(len(parsed.blocks), kinds.PARAGRAPH)
        first, end = index, index + 1
        while first and block_kinds[first] == kinds.ROW:
            first -= 1
        while block_kinds[end : end + 1] == kinds.ROW:
            end += 1
        has_heading = first > 0 and block_kinds[first - 1] in kinds.HEADINGS[1:]
        found.update(range(first - has_heading, end))
    return found


def _both_ways(count: int) -> tuple[range, range]:
    return range(count), range(count - 1, -1, -1)


def _first_own(order: range, blocks: list[str], block_kinds: str, repeated: set[int]) -> int:
    """Where the page has a headline or a paragraph of its own. Between two such, all is its main part."""
    for index in order:
        kind = block_kinds[index]
        is_telling = kind == kinds.HEADINGS[0] or (kind.isascii() and len(blocks[index]) >= _OWN_TEXT)
        if is_telling and index not in repeated:
            return index
    return order[-1]


def _identity(block: str) -> int:
    return xxh3_64_intdigest(block.encode(errors="replace")) - 2**63


def _belongs_to_content(this_and_next: str, leads_content: bool) -> bool:
    """Code, a table's rows, and subheadings over content repeat on many pages without being boilerplate."""
    if this_and_next[0] in (kinds.CODE, kinds.ROW) or this_and_next == kinds.FIRST_ROW + kinds.ROW:
        return True
    return leads_content and this_and_next[0] in kinds.HEADINGS[1:]


def _common(counts: Counter[int], least: float) -> list[int]:
    return [block for block, count in counts.items() if count >= least and count >= _MIN_WITNESSES]


def _edges(count: int) -> list[int]:
    return [*range(min(count, EDGE)), *range(max(EDGE, count - EDGE), count)]
