"""A block's marks say what its text and kind do not: spans, containers, definitions, anchor, page and language.

They lie in the store, so this format can only grow. A document's `marks` is its base address, if it has one, and then a
record for each block. A record is a row of fields, each with a letter that says what it holds. native/blocks.c writes
them too.
"""

import re
from collections.abc import Iterable, Iterator

from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.parse.text.model import Block, Container, Span

RECORD, FIELD, ALT = "\x1e", "\x1f", "\x1d"
ANCHOR, PAGE, LANGUAGE, CONTAINERS, DEFINITIONS = "#", "P", "L", "^", "D"
NO_TEXT = "!"  # starts the record of a picture

_CONTROLS = re.compile("[\0-\x1c\x1e\x1f]")


def set_blocks(parsed: ParsedPage, blocks: Iterable[Block]) -> None:
    """Gives a page its content. Blocks with neither text nor picture are left out."""
    parsed.blocks, parsed.marks = [], []
    block_kinds, pictures = [], ""
    for block in blocks:
        if block.text.strip():
            parsed.blocks.append(block.text)
            parsed.marks.append(pictures + _record(block))
            block_kinds.append(block.kind)
            pictures = ""
        elif any(span.kind == kinds.IMAGE for span in block.spans):
            pictures += NO_TEXT + _record(block) + RECORD
    if pictures and parsed.marks:
        parsed.marks[-1] += RECORD + pictures[:-1]
    parsed.block_kinds = "".join(block_kinds)


def stored_blocks(text: str, outline: str | None, marks: str | None) -> Iterator[Block]:
    """The blocks of a stored document. One of format 1 has no marks."""
    records = iter(marks.split(RECORD)[1:] if marks else ())
    for kind, block in _pieces(text, outline or ""):
        while (record := next(records, "")).startswith(NO_TEXT):
            yield _block(kinds.PICTURE, "", record)
        yield _block(kind, block, record)
    for record in records:
        yield _block(kinds.PICTURE, "", record)


def base_of(marks: str | None) -> str | None:
    """What the addresses in a document's spans are relative to, unless that is its URL."""
    return (marks or "").partition(RECORD)[0] or None


def _pieces(text: str, outline: str) -> list[tuple[str, str]]:
    pieces = text.split("\n\n") if text else []
    blocks: list[tuple[str, list[str]]] = []
    for piece, kind in zip(pieces, outline.ljust(len(pieces), kinds.PARAGRAPH), strict=False):
        if kind == kinds.CONTINUED and blocks:
            blocks[-1][1].append(piece)
        else:
            blocks.append((kind, [piece]))
    return [(kind, "\n\n".join(parts)) for kind, parts in blocks]


def _block(kind: str, text: str, record: str) -> Block:
    block = Block(kind, text)
    for field in record.split(FIELD)[1:]:
        letter, value = field[0], field[1:]
        if letter == ANCHOR:
            block.anchor = value
        elif letter == PAGE:
            block.page = int(value)
        elif letter == DEFINITIONS:
            block.definitions = int(value)
        elif letter == LANGUAGE:
            block.language = value if kind == kinds.CODE else None
        elif letter == CONTAINERS:
            block.containers = tuple(Container(each.rstrip("*"), each[-1] == "*") for each in value.split())
        else:
            start, end, value = value.split(",", 2)
            block.spans.append(Span(int(start), int(end), letter, value))
    return block


def _record(block: Block) -> str:
    containers = " ".join(marker + "*" * starts for marker, starts in block.containers)
    named = {ANCHOR: block.anchor, PAGE: block.page, LANGUAGE: block.language, CONTAINERS: containers}
    named[DEFINITIONS] = block.definitions
    fields = [f"{span.kind}{span.start},{span.end},{span.value}" for span in block.spans]
    fields += [f"{letter}{value}" for letter, value in named.items() if value]
    return "".join(FIELD + _CONTROLS.sub("", field) for field in fields)
