"""Cuts a page's tree into blocks: paragraphs, headings, list items, table rows and code.

Python visits only the elements that can hold blocks. The inside of a paragraph, where most nodes are, is read in C.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.parse.html.elements import tag_ids
from crawlround.parse.html.landmarks import Landmarks, Sign, sign_of
from crawlround.parse.html.marks import BREAK, END, MARK
from crawlround.parse.text import kinds

MAX_DEPTH = 250  # what lies deeper is read as one paragraph
_MAX_CELL = 600  # characters; a table with longer cells lays out the page

_TEXT = LexborHTMLParser("x").css("body")[0].first_child.tag_id  # type: ignore[union-attr]
(_LINK,), (_ITEM,), (_ROW,), (_TABLE,), (_QUOTE,), (_NUMBERED_LIST,) = map(
    tag_ids, ("a", "li", "tr", "table", "blockquote", "ol")
)
_LISTS = tag_ids("ul ol menu dir")
_CELLS = tag_ids("td th")
_LEAVES = {
    tag: kind
    for names, kind in [
        ("p dt", ""),
        ("pre xmp listing plaintext", kinds.CODE),
        *((f"h{n}", n) for n in kinds.HEADINGS),
    ]
    for tag in tag_ids(names)
}
_PHRASES = tag_ids("code kbd samp var sub sup abbr img input wbr") | {_TEXT}
_CONTAINERS = tag_ids(
    "address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup hr legend li main menu nav noscript ol search section summary table tbody td "
    "tfoot th thead tr ul"
)
_BLOCKS = _CONTAINERS | set(_LEAVES)
_NEVER_MARKED = tag_ids("dt dd dl tbody thead th")
(_TERM,) = tag_ids("dt")
_SHAPING = _LISTS | {_ITEM, _ROW, _TABLE, _QUOTE}


def _one_line(text: str) -> str:
    text = text.strip().replace("\n", " ")
    if "\t" in text or "\xa0" in text:
        return " ".join(text.split())
    if "  " not in text:
        return text
    # Cutting only at the doubled spaces spares making a string of every word.
    return " ".join(filter(None, map(str.strip, text.split("  "))) if text.isascii() else text.split())


def _starts_inline(node: LexborNode) -> bool:
    child = node.first_child
    while child is not None and child.tag_id == _TEXT:
        child = child.next
    return child is None or child.tag_id not in _BLOCKS


class BlockReader:
    """Without `landmarks`, nothing is left out as boilerplate."""

    def __init__(self, landmarks: Landmarks | None) -> None:
        self.blocks: list[str] = []
        self.kinds: list[str] = []
        self.emphasis: list[tuple[int, int, str]] = []
        self._landmarks = landmarks
        self._main = landmarks.main.mem_id if landmarks and landmarks.main else None
        self._in_main = False
        self._run: list[str] = []  # inline text since the last block
        self._linked = 0  # how much of it lies in links
        self._weights: list[int] = []  # of the emphasis now open
        self._kind = kinds.PARAGRAPH
        self._item_kinds: list[str] = []  # one for each open list
        self._last_row = -2

    def read(self, node: LexborNode) -> None:
        if node.tag_id in _LEAVES:
            self._add(node.text(), _LEAVES[node.tag_id])
        else:
            self._enter(node, node.tag_id, 0)

    def _visit_children(self, parent: LexborNode, depth: int) -> None:
        run = self._run
        if depth > MAX_DEPTH:
            run.append(parent.text(separator=" "))
            return
        following = parent.first_child
        while (node := following) is not None:
            following, tag = node.next, node.tag_id
            if tag == _TEXT:
                if run or not node.is_empty_text_node:
                    run.append(node.text_lexbor())
            elif tag in _BLOCKS:
                if run:
                    self._end_run()
                if tag not in _NEVER_MARKED and (sign := sign_of(tag, node.attributes)) and self._skips(node, sign):
                    continue
                if tag in _LEAVES and (tag != _TERM or _starts_inline(node)):
                    self._add(node.text_lexbor(), _LEAVES[tag])
                elif tag in _SHAPING or node.mem_id == self._main:
                    self._enter(node, tag, depth + 1)
                else:
                    self._visit_children(node, depth + 1)
                    if run:
                        self._end_run()
            elif tag in _PHRASES:
                run.append(node.text_lexbor())
            elif (child := node.first_child) is None:
                continue
            elif child.next is None and child.tag_id in _PHRASES:
                run.append(text := child.text_lexbor())
                if tag == _LINK and "href" in node.attrs:
                    self._linked += len(text.strip())
            elif node.mem_id == self._main:
                self._enter(node, tag, depth + 1)
            elif not ((sign := sign_of(tag, node.attributes)) and self._skips(node, sign)):
                start, linked = len(run), self._linked
                self._visit_children(node, depth + 1)
                if tag == _LINK and "href" in node.attrs:
                    self._linked = linked + len("".join(run[start:]).strip())

    def _skips(self, node: LexborNode, sign: Sign) -> bool:
        return self._landmarks is not None and self._landmarks.is_boilerplate(node, sign, self._in_main)

    def _enter(self, node: LexborNode, tag: int, depth: int) -> None:
        if tag == _ROW:
            self._read_row(node, depth)
            return
        outer_kind, is_main = self._kind, node.mem_id == self._main
        if is_main:
            self._in_main = True
        if tag == _ITEM:
            self._kind = self._item_kinds[-1] if self._item_kinds else kinds.BULLETS[0]
        elif tag in _LISTS:
            by_depth = kinds.NUMBERED if tag == _NUMBERED_LIST else kinds.BULLETS
            self._item_kinds.append(by_depth[min(len(self._item_kinds), len(by_depth) - 1)])
        elif tag == _QUOTE:
            self._kind = kinds.QUOTE
        elif tag == _TABLE:
            self._last_row = -2
        self._visit_children(node, depth)
        if self._run:
            self._end_run()
        if tag in _LISTS:
            self._item_kinds.pop()
        if is_main:
            self._in_main = False
        if tag in (_ITEM, _QUOTE):
            self._kind = outer_kind

    def _read_row(self, row: LexborNode, depth: int) -> None:
        """A row of data becomes one block. A row that lays out the page stays the blocks that are in it."""
        blocks = self.blocks
        first, first_emphasis = len(blocks), len(self.emphasis)
        cells = []
        for cell in row.iter():
            tag = cell.tag_id
            if tag in _CELLS and not ((sign := sign_of(tag, cell.attributes)) and self._skips(cell, sign)):
                start = len(blocks)
                if cell.mem_id == self._main:
                    self._enter(cell, tag, depth + 1)
                else:
                    self._visit_children(cell, depth + 1)
                if self._run:
                    self._end_run()
                cells.append(" ".join(blocks[start:]))
        inner = set(self.kinds[first:])
        text = "\t".join(cells)
        if len(cells) < 2 or not inner or max(map(len, cells)) > _MAX_CELL or text.count("\n") > 2:
            return
        if len(blocks) - first > 2 * len(cells) + 3 or kinds.plain("".join(inner)).strip(kinds.PARAGRAPH):
            return
        kind = kinds.ROW if self._last_row == first - 1 else kinds.FIRST_ROW
        blocks[first:] = [text.replace("\n", " ")]
        self.kinds[first:] = [kind if kinds.PARAGRAPH in inner else kinds.flagged(kind, kinds.MARGINAL)]
        self.emphasis[first_emphasis:] = [(first, weight, words) for _, weight, words in self.emphasis[first_emphasis:]]
        self._last_row = first

    def _end_run(self) -> None:
        text, linked = "".join(self._run), self._linked
        self._run.clear()
        self._linked = 0
        only_links = linked > 0 and linked >= 0.6 * len(text.strip())
        # Outside the main content, a run of links is a menu.
        if not only_links or self._main is None or self._in_main:
            self._add(text, "", only_links)

    def _add(self, text: str, kind: str, only_links: bool = False) -> None:
        if MARK in text or self._weights:
            self._add_marked(text, kind, only_links)
        else:
            self._append(text.rstrip().lstrip("\n") if kind == kinds.CODE else _one_line(text), kind, only_links)

    def _add_marked(self, text: str, kind: str, only_links: bool) -> None:
        """Two line breaks in a row end a paragraph."""
        weights = self._weights
        lines: list[str] = []
        line: list[str] = []
        for piece in (" " + text).split(MARK):
            mark, words = piece[0], piece[1:]
            if mark == BREAK:
                lines.append("".join(line))
                line = []
                if kind != kinds.CODE and not lines[-1].strip():
                    self._append_lines(lines, kind, only_links)
                    lines = []
            elif mark == END:
                del weights[-1:]
            elif mark != " ":
                weights.append(max([int(mark), *weights[-1:]]))
            line.append(words)
            if weights and words.strip():
                self.emphasis.append((len(self.blocks), weights[-1], words))
        self._append_lines([*lines, "".join(line)], kind, only_links)

    def _append_lines(self, lines: list[str], kind: str, only_links: bool) -> None:
        if kind == kinds.CODE:
            self._append("\n".join(lines).rstrip().lstrip("\n"), kind, only_links)
        else:
            self._append((" " if kind else "\n").join(filter(None, map(_one_line, lines))), kind, only_links)

    def _append(self, block: str, kind: str, only_links: bool) -> None:
        if not block:
            return
        kind = kind or self._kind
        if self._kind != kinds.PARAGRAPH and self._kind != kinds.QUOTE:
            self._kind = kinds.PARAGRAPH  # an item's later blocks get no bullet of their own
        if only_links or (self._main is not None and not self._in_main):
            kind = chr(ord(kind) + kinds.MARGINAL)
        self.blocks.append(block)
        self.kinds.append(kind)
