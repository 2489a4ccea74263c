"""Writes a document's text as Markdown, by its outline."""

import re
from collections.abc import Iterator

from crawlround.parse.text import kinds

_INLINE_SIGN = re.compile(r"[\\`*\[<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_LINE_START_SIGN = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=|-]))", re.M)
_ITEMS = kinds.BULLETS + kinds.NUMBERED


def to_markdown(text: str, outline: str) -> str:
    out = []
    previous = kinds.PARAGRAPH
    lists: list[tuple[int, int]] = []  # for each open list: its last number (0 for bullets), and its items' indent
    for kind, block in _blocks(text, outline):
        if kind == kinds.ROW and previous not in (kinds.FIRST_ROW, kinds.ROW):
            kind = kinds.FIRST_ROW
        is_tight = kind == kinds.ROW or (kind in _ITEMS and bool(lists))
        if kind not in _ITEMS:
            lists.clear()
        out += ["\n" if is_tight else "\n\n", _item(kind, block, lists) if kind in _ITEMS else _block(kind, block)]
        previous = kind
    return "".join(out[1:])


def _blocks(text: str, outline: str) -> Iterator[tuple[str, str]]:
    """A table's first row is widened to its widest, because Markdown drops the cells beyond it."""
    pieces = text.split("\n\n") if text else []
    blocks: list[tuple[str, list[str]]] = []
    first_row = None
    for piece, kind in zip(pieces, (outline or "").ljust(len(pieces), kinds.PARAGRAPH), strict=False):
        if kind == kinds.CONTINUED and blocks:
            blocks[-1][1].append(piece)
            continue
        blocks.append((kind, [piece]))
        if kind == kinds.ROW and first_row:
            first_row[0] += "\t" * (piece.count("\t") - first_row[0].count("\t"))
        else:
            first_row = blocks[-1][1] if kind in (kinds.FIRST_ROW, kinds.ROW) else None
    return ((kind, "\n\n".join(parts)) for kind, parts in blocks)


def _block(kind: str, block: str) -> str:
    if kind == kinds.CODE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block))])
        return f"{fence}\n{block}\n{fence}"
    if kind in (kinds.FIRST_ROW, kinds.ROW):
        cells = [_INLINE_SIGN.sub(r"\\\g<0>", cell).replace("|", r"\|") for cell in block.split("\t")]
        rule = "\n|" + " --- |" * len(cells) if kind == kinds.FIRST_ROW else ""
        return f"| {' | '.join(cells)} |{rule}"
    if kind in kinds.HEADINGS:
        return f"{'#' * int(kind)} {_escape(block)}"
    if kind == kinds.QUOTE:
        return "> " + _escape(block).replace("\n", "\n> ")
    return _escape(block)


def _item(kind: str, block: str, lists: list[tuple[int, int]]) -> str:
    depth = min(_ITEMS.index(kind) % len(kinds.BULLETS), len(lists))
    number = (lists[depth][0] if depth < len(lists) else 0) + 1 if kind in kinds.NUMBERED else 0
    marker = " " * (lists[depth - 1][1] if depth else 0) + (f"{number}. " if number else "- ")
    lists[depth:] = [(number, len(marker))]
    return marker + _escape(block).replace("\n", "\n" + " " * len(marker))


def _escape(block: str) -> str:
    return _LINE_START_SIGN.sub(r"\1\\", _INLINE_SIGN.sub(r"\\\g<0>", block))
