"""What lies on a page, and what is made of it. Places are in points from the top left of the upright page."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawlround.parse.text.model import Block

MAX_PAGES, MAX_WORDS, MAX_MEMORY = 5_000, 2_000_000, 2 * 2**30
BOLD, ITALIC, MONO = 1, 2, 4  # the bits of a style
ASCENT, DESCENT = 0.75, 0.2  # of a font's size
ARTIFACT = "Artifact"  # the role of what a tagged PDF says is no content


class Box(NamedTuple):
    x0: float
    top: float
    x1: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.top <= y <= self.bottom


class Tag(NamedTuple):
    """The element of a tagged PDF that holds a word."""

    role: str  # "H2", "P", ...
    element: int
    cell: tuple[int, int, int] | None = None  # table, row and column


@dataclass(slots=True, eq=False)
class Word:
    text: str
    x0: float
    x1: float
    base: float  # the baseline
    size: float
    style: int = 0
    order: int = 0  # in which the page draws its words
    is_glued: bool = False  # no space parts it from the word drawn before
    tag: Tag | None = None
    link: str | None = None

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, self.base - 0.3 * self.size


class Line:
    """Words on one baseline, from left to right."""

    __slots__ = ("base", "bottom", "order", "size", "style", "text", "top", "words", "x0", "x1")

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.x0, self.x1, self.order = words[0].x0, max([word.x1 for word in words]), words[0].order
        self.text = " ".join([word.text for word in words])
        lengths: dict[float, int] = {}
        self.style = BOLD | ITALIC | MONO  # what all of its words share, but for lone signs
        for word in words:
            lengths[word.size] = lengths.get(word.size, 0) + len(word.text)
            if len(word.text) > 1 or word.text.isalpha():
                self.style &= word.style
        if self.style == BOLD | ITALIC | MONO:
            self.style = words[0].style
        self.size: float = max(lengths, key=lambda size: lengths[size] * size**3)
        self.base: float = next(word.base for word in words if word.size == self.size)
        self.top, self.bottom = self.base - ASCENT * self.size, self.base + DESCENT * self.size


Cell = list[Word]  # in reading order


@dataclass(slots=True, eq=False)
class Table:
    rows: list[list[Cell]]  # a cell that spans rows or columns stands in each of them
    x0: float
    top: float
    x1: float
    bottom: float
    order: int
    page: int = 0
    row_pages: dict[int, int] = field(default_factory=dict)  # the rows with which later pages begin


@dataclass(slots=True, eq=False)
class Paragraph:
    lines: list[Line]
    page: int
    left: float  # of its column
    right: float
    is_code: bool = False
    is_entry: bool = False  # of a table of contents or an index
    is_note: bool = False  # a footnote
    marker: str | None = None  # of a list item
    level: int = 0  # of a heading
    last_page: int | None = None  # if it goes on from another column
    indent: float = 0.0  # of its leftmost line

    @property
    def text(self) -> str:
        return " ".join([line.text for line in self.lines])

    @property
    def size(self) -> float:
        return self.lines[0].size


Part = Paragraph | Table


@dataclass(slots=True)
class Page:
    number: int  # from 1
    width: float
    height: float
    words: list[Word] = field(default_factory=list)
    asides: list[Word] = field(default_factory=list)  # runs of text that is turned, and comments
    rules: list[Box] = field(default_factory=list)  # level and upright lines
    dots: list[Box] = field(default_factory=list)  # small shapes, which may be bullets
    curves: list[Box] = field(default_factory=list)  # other shapes, as in a chart
    links: list[tuple[str, str]] = field(default_factory=list)  # address and anchor
    has_attachment: bool = False
    needs_ocr: bool = False
    is_scan: bool = False  # its words come from OCR, so their sizes are guesses


class Typography(NamedTuple):
    """What is usual in a document."""

    size: float
    leading: float  # from one baseline to the next, in font sizes
    is_typewritten: bool  # so that a fixed pitch does not mean code


class Bookmark(NamedTuple):
    title: str
    level: int  # from 1
    page: int


class Scans(NamedTuple):
    """How to read a document's scanned pages."""

    installed: list[str]  # the engine's languages; without any, the pages are left out
    language: str | None  # that the server declares
    seconds: float


@dataclass
class Reading:
    """What the child process makes of a PDF."""

    failure: str | None = None
    blocks: list[Block] = field(default_factory=list)
    title: str | None = None  # as its first page shows it
    running_text: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    links: list[tuple[str, str]] = field(default_factory=list)
    cut: str | None = None  # which limit it met
    has_attachments: bool = False
    pages_with_text: int = 0
    unread_scans: int = 0
