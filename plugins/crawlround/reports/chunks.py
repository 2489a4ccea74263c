"""Cuts a stored page's Markdown into chunks that follow its sections."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from crawlround.ids import row_id
from crawlround.parse.text.markdown import Piece, markdown_blocks
from crawlround.reports.chunk_text import cut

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


@dataclass
class _Section:
    path: list[Piece]  # of headings, outermost first
    pieces: list[Piece] = field(default_factory=list)


def in_chunks(pages: pa.RecordBatchReader, size: int, links: bool = True) -> pa.RecordBatchReader:
    """From rows with the PAGE_COLUMNS to the table `chunks`."""
    rows = ([chunk for page in batch.to_pylist() for chunk in chunks_of(page, size, links)] for batch in pages)
    return pa.RecordBatchReader.from_batches(CHUNKS, (pa.RecordBatch.from_pylist(some, CHUNKS) for some in rows))


def chunks_of(page: dict[str, Any], size: int, links: bool = True) -> list[dict[str, Any]]:
    """`page` has the PAGE_COLUMNS. A chunk never spans two sections, so an edit to one cannot touch another's."""
    url, seen, namesakes = page["url"], Counter[str](), Counter[str]()
    rows: list[dict[str, Any]] = []
    shared = {name: page[name] for name in ("url", "title", "language", "opt_out")}
    for section in _sections(markdown_blocks(page["text"] or "", page["outline"], page["marks"], url, links)):
        headings = [" ".join(piece.block.text.split())[:_MAX_HEADING] for piece in section.path]
        anchor = next((piece.block.anchor for piece in reversed(section.path) if piece.block.anchor), None)
        namesakes[name := row_id(url, *headings)] += 1
        for number, pieces in groupby(section.pieces, lambda piece: piece.block.page):
            for text in cut(list(pieces), size):
                key = row_id(name, str(namesakes[name]), text)
                seen[key] += 1
                identity = key if seen[key] == 1 else row_id(key, str(seen[key]))
                own = {"link": _link(url, anchor, number), "position": len(rows), "headings": headings, "text": text}
                rows.append({"id": identity, **shared, **own})
    return rows


def _sections(pieces: Iterable[Piece]) -> Iterator[_Section]:
    """A heading with nothing but subsections under it makes none: they name it among their headings."""
    section = _Section([])
    for piece in pieces:
        if level := piece.block.level:
            is_only_a_parent = len(section.pieces) == 1 and 0 < section.pieces[0].block.level < level
            if not is_only_a_parent:
                yield section
            section = _Section([*(outer for outer in section.path if outer.block.level < level), piece])
        section.pieces.append(piece)
    yield section


def _link(url: str, anchor: str | None, page: int | None) -> str:
    if page:
        return f"{url}#page={page}"
    if anchor and "#" not in url:  # a URL that ends in a route has no room for an anchor
        return f"""{url}#{quote(anchor, safe="/?:@!$&'()*+,;=")}"""
    return url
