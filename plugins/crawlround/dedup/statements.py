"""Cuts what a page says into statements, so that one page can be shown to say all that another does.

A statement is a sentence, a table row, a piece of code, or the target of a link or picture. Their order does not count,
so each is hashed together with what gives it its meaning: its headings, its table's first row, the label before it.
"""

import marshal
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from crawlround.dedup.noise.text import SENTENCE_ENDS
from crawlround.dedup.sayings import Document, said_blocks, said_headline, said_value
from crawlround.ids import text_id
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import ALT
from crawlround.parse.text.model import Block

COLUMNS = ("url", "title", "headline", "description", "text", "outline", "marks")  # of `documents`, which this reads

_CODEC = pa.Codec("zstd", 1)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_PLAIN_SIGNS = str.maketrans("‘’“”", "''\"\"", "\xad\u200b")
_NUMBERED_FOLDER = re.compile(r"/(\d+)/[^/]+/?$")
_FOLDER_OF_A_DOWNLOAD = re.compile(r"/([^/]+)/[^/]+\.(?:zip|gz|xz|exe|msi|dmg|pkg|deb|rpm|iso|apk)$")
_SHORT_BLOCK = 80  # characters
_SHORT_ANSWER = 200
_LONG_PAGE = 3_000


class Statements:
    """Of one page. Most copies are identical, so its text is kept packed, and cut up only when that is needed."""

    def __init__(self, document: Document) -> None:
        values = [document[name] for name in COLUMNS]
        compared = (document["headline"] or document["title"], *values[3:], _name_in(document["url"]))
        self.id = text_id("\0".join([value or "" for value in compared]))  # equal only for pages that say the same
        self.is_long = len(document["text"] or "") > _LONG_PAGE
        packed = marshal.dumps(values)
        self._size, self._packed = len(packed), _CODEC.compress(packed, asbytes=True)

    def cover(self, other: "Statements") -> bool:
        """Whether this page says all that the other does."""
        if self.id == other.id or not len(other.ids):
            return True
        if len(other.ids) > len(self.ids):
            return False
        return bool((self.ids.take(self.ids.searchsorted(other.ids), mode="clip") == other.ids).all())

    @cached_property
    def ids(self) -> np.ndarray:
        """Sorted and distinct."""
        values, self._packed = marshal.loads(_CODEC.decompress(self._packed, self._size)), b""
        return np.unique(np.fromiter(map(text_id, _statements(dict(zip(COLUMNS, values, strict=True)))), np.int64))


def _statements(document: Document) -> Iterator[str]:
    headline = _plain(said_headline(document["headline"] or document["title"]))
    if headline:
        yield f"\0\0{headline}"
    if document["description"]:
        yield f"description\0{_plain(said_value(document['description']))}"
    own_name = _name_in(document["url"])
    heading = term = previous = lead_in = ""
    above: list[tuple[int, str]] = []  # the levels and texts of the headings that a block stands under
    said: Counter[str] = Counter()
    for block in said_blocks(document):
        for span in block.spans:
            if span.kind in (kinds.LINK, kinds.IMAGE) and (name := _name_in(span.value)) not in ("", own_name):
                yield f"target\0{_owner_of(span.value, document['url'])}/{name}"
        if not (text := block.text if block.kind == kinds.CODE else _plain(block.text)):
            continue
        if block.level or text == headline:
            yield f"\0\0{text}"
            above = (
                [] if text == headline else [*(each for each in above if each[0] < block.level), (block.level, text)]
            )
            heading, previous, lead_in = "\n".join(title for _, title in above), "", ""
            continue
        is_item = block.kind == kinds.ROW or block.kind == kinds.BULLETS[0]
        under = lead_in if is_item else previous if _depends_on(previous, block, text) else ""
        term = text if block.kind == kinds.TERM else term if block.definitions else ""
        under, parts = under or term, _parts(block, text)
        for statement in (f"{heading}\0{under}\0{part}" for part in parts):
            said[statement] += 1  # "The default is 5." says more the second time, of another setting
            yield f"{statement}\0{said[statement]}"
        # Of a paragraph, any sentence may come last.
        previous = text if len(text) <= _SHORT_ANSWER else max(parts)
        if not is_item and block.kind not in kinds.BULLETS:
            lead_in = previous


def _depends_on(previous: str, block: Block, text: str) -> bool:
    """As a value does on its label, an answer on its question, and a step on the one before."""
    if block.kind in kinds.NUMBERED + kinds.BULLETS + kinds.CODE or previous.endswith((":", "?", "：", "？")):
        return True
    return _is_fragment(text) or (_is_fragment(previous) and len(text) <= _SHORT_ANSWER)


def _is_fragment(text: str) -> bool:
    return 0 < len(text) <= _SHORT_BLOCK and not text.endswith(SENTENCE_ENDS)


def _parts(block: Block, text: str) -> list[str]:
    if block.kind in (kinds.CODE, kinds.FIRST_ROW, kinds.ROW):
        return [text]
    sentences: list[list[str]] = []
    is_open = False
    for piece in filter(None, map(str.strip, _BETWEEN_SENTENCES.split(text))):
        if sentences and (is_open or piece[0].islower() or piece[0].isdigit()):
            sentences[-1].append(piece)
        else:
            sentences.append([piece])
        is_open = piece.endswith(("?", "？"))
    return [" ".join(pieces) for pieces in sentences]


def _plain(text: str) -> str:
    text = text if text.isascii() else text.translate(_PLAIN_SIGNS)
    return "\t".join([" ".join(cell.split()) for cell in text.split("\t")])


def _owner_of(address: str, page: str) -> str:
    """The folder that alone tells /jobs/17/apply or /linux/setup.zip from another, unless it is the page's own."""
    path = address.partition(ALT)[0].partition("#")[0].partition("?")[0]
    folder = _NUMBERED_FOLDER.search(path) or _FOLDER_OF_A_DOWNLOAD.search(path)
    return folder[1] if folder and folder[1] not in re.split("[/?&=]", page) else ""


def _name_in(address: str) -> str:
    """The end of an address. What comes before it differs between mirrors, releases and translations."""
    path, mark, query = address.partition(ALT)[0].partition("#")[0].partition("?")
    folders, _, name = path.removesuffix("index.html").rstrip("/").rpartition("/")
    return ("" if folders.endswith("/") or name in (".", "..") else name) + mark + query
