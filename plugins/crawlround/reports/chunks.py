"""Cuts a stored page's Markdown into chunks that follow its sections."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import quote

import pyarrow as pa

from crawlround.ids import row_id
from crawlround.parse.text import kinds
from crawlround.parse.text.markdown import Piece, markdown_blocks
from crawlround.parse.text.model import Block
from crawlround.reports.chunk_text import cut, introduces, is_label

PAGE_COLUMNS = "url, title, language, opt_out, text, outline, marks"
CHUNKS = pa.schema(
    {
        "id": pa.string(),
        "url": pa.string(),
        "link": pa.string(),
        "position": pa.int32(),
        "title": pa.string(),
        "headings": pa.list_(pa.string()),
        "text": pa.string(),
        "language": pa.string(),
        "opt_out": pa.list_(pa.string()),
    }
)
_MAX_HEADING = 300  # characters; each chunk below it repeats it
_A_BANNER = 200  # characters
_MOST_CARRIED = 5  # blocks


class _Heading(NamedTuple):
    level: int
    name: str
    anchor: str | None


@dataclass
class _Section:
    path: list[_Heading]  # outermost first
    pieces: list[Piece] = field(default_factory=list)


def in_chunks(pages: pa.RecordBatchReader, size: int, links: bool = True) -> pa.RecordBatchReader:
    """From rows with the PAGE_COLUMNS to the table `chunks`."""
    rows = ([chunk for page in batch.to_pylist() for chunk in chunks_of(page, size, links)] for batch in pages)
    return pa.RecordBatchReader.from_batches(CHUNKS, (pa.RecordBatch.from_pylist(some, CHUNKS) for some in rows))


def chunks_of(page: dict[str, Any], size: int, links: bool = True) -> list[dict[str, Any]]:
    """`page` has the PAGE_COLUMNS. No chunk has text of two sections, so an edit to one leaves the others alone."""
    url, seen, namesakes = page["url"], Counter[str](), Counter[str]()
    rows: list[dict[str, Any]] = []
    shared = {name: page[name] for name in ("url", "title", "language", "opt_out")}
    pieces = markdown_blocks(page["text"] or "", page["outline"], page["marks"], url, links)
    for section in _with_content(_sections(pieces), size):
        headings = [heading.name for heading in section.path]
        anchor = next((heading.anchor for heading in reversed(section.path) if heading.anchor), None)
        namesakes[name := row_id(url, *headings)] += 1
        for number, on_page in _by_page(section.pieces):
            for text in cut(on_page, size):
                key = row_id(name, str(namesakes[name]), text)
                seen[key] += 1
                identity = key if seen[key] == 1 else row_id(key, str(seen[key]))
                own = {"link": _link(url, anchor, number), "position": len(rows), "headings": headings, "text": text}
                rows.append({"id": identity, **shared, **own})
    return rows


def _sections(pieces: Iterable[Piece]) -> Iterator[_Section]:
    """Each begins with its heading, but the first."""
    section = _Section([])
    for piece in pieces:
        if level := piece.block.level:
            yield section
            heading = _Heading(level, " ".join(piece.block.text.split())[:_MAX_HEADING], piece.block.anchor)
            section = _Section([*(outer for outer in section.path if outer.level < level), heading])
        section.pieces.append(piece)
    yield section


def _with_content(sections: Iterable[_Section], size: int) -> list[_Section]:
    """A section that is only a heading or a banner joins the next one, or at the page's end the one before.

    A heading that has only subsections needs no place in the text, because they name it among their headings.
    """
    kept: list[_Section] = []
    bare: list[_Section] = []
    for section in sections:
        if _is_bare(section):
            bare += [section] if section.pieces else []
            continue
        named = set(map(id, section.path))
        bare = [each for each in bare if not (each.path and id(each.path[-1]) in named)]
        if sum(len(piece.markdown) for each in bare for piece in each.pieces) > size // 2:
            kept.append(_joined(bare))  # a list of headlines
        elif bare:
            section.pieces[:0] = _joined(bare).pieces
        kept.append(section)
        bare = []
    if bare and kept and sum(len(each.pieces[0].markdown) for each in bare) <= size // 2:
        kept[-1].pieces += _joined(bare).pieces
    elif bare:
        kept.append(_joined(bare))
    return kept


def _is_bare(section: _Section) -> bool:
    blocks = [piece.block for piece in section.pieces]
    if section.path:
        return len(blocks) == 1 and len(blocks[0].text) <= _MAX_HEADING
    return sum(len(block.text) for block in blocks) <= _A_BANNER and (not blocks or any(map(_is_banner, blocks)))


def _is_banner(block: Block) -> bool:
    return is_label(block) or (block.kind in kinds.BULLETS and not block.text.endswith("."))


def _joined(sections: list[_Section]) -> _Section:
    """Under the headings that all of them share."""
    path = sections[0].path
    for section in sections:
        path = [ours for ours, theirs in zip(path, section.path, strict=False) if ours is theirs]
    return _Section(path, [piece for section in sections for piece in section.pieces])


def _by_page(pieces: list[Piece]) -> Iterator[tuple[int | None, list[Piece]]]:
    """A heading or a lead-in at the foot of a PDF's page goes with the next page."""
    pages = [(number, list(group)) for number, group in groupby(pieces, lambda piece: piece.block.page)]
    carried: list[Piece] = []
    for index, (number, own) in enumerate(pages):
        on_page, carried = carried + own, []
        while index + 1 < len(pages) and on_page and len(carried) < _MOST_CARRIED and introduces(on_page[-1].block):
            carried.insert(0, on_page.pop())
        if on_page:
            yield number, on_page


def _link(url: str, anchor: str | None, page: int | None) -> str:
    if page:
        return f"{url}#page={page}"
    if anchor and "#" not in url:  # a URL that ends in a route has no room for an anchor
        return f"""{url}#{quote(anchor, safe="/?:@!$&'()*+,;=")}"""
    return url
