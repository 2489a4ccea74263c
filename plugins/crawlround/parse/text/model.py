"""A page is a list of blocks. Its text, Markdown, chunks and terms are views of them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawlround.parse.text import kinds


class Span(NamedTuple):
    """A stretch of a block's text, such as a link. Spans nest; they do not overlap."""

    start: int
    end: int
    kind: str
    value: str = ""


class Container(NamedTuple):
    """A list item or a quotation around a block."""

    marker: str  # "-", ">", or the item's number
    starts: bool  # with this block


@dataclass(slots=True)
class Block:
    """A paragraph, heading, table row, piece of code or picture."""

    kind: str
    text: str
    spans: list[Span] = field(default_factory=list)
    containers: tuple[Container, ...] = ()  # outermost first
    anchor: str | None = None  # the fragment that leads to it
    page: int | None = None  # of a PDF, from 1
    language: str | None = None  # of code
    definitions: int = 0  # how many it lies in

    @property
    def level(self) -> int:
        """From 1 to 6 for a heading, else 0."""
        return kinds.HEADINGS.find(self.kind) + 1
