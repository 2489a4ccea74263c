"""What a page says: its headline, description, fields, records and blocks, less boilerplate and noise.

Duplicates (statements.py) and the change feed (changes.py) both compare pages in this form.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from crawlround.dedup.noise.links import quiet_address
from crawlround.dedup.noise.text import SENTENCE_ENDS, states_an_allowance, without_bare_builds, without_noise
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import ALT, stored_blocks
from crawlround.parse.text.model import Block, Span

Document = Mapping[str, Any]  # a row of `documents`

_LABEL = 40  # characters
_MARGIN = 3  # blocks at each end of a page, where what is left of its navigation stands
_ADDRESS = re.compile(r"(?:https?:)?/\S*|[\w.%/-]+\.\w{2,5}(?:\?\S*)?|\S*\?\S+=\S*")
_WRITTEN_ADDRESS = re.compile(r"https?://[^\s<>\"')]+")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg)\b", re.I)


def said_blocks(document: Document) -> Iterator[Block]:
    """A block that held noise has lost its spans' places, and one that held nothing else is left out."""
    blocks = list(stored_blocks(document["text"], document["outline"], document["marks"]))
    with_text = [number for number, block in enumerate(blocks) if block.text]
    margins = {*with_text[:_MARGIN], *with_text[-_MARGIN:]}
    first_heading = next((number for number in with_text[: _MARGIN + 1] if blocks[number].level), 0)
    label, titles = "", list[str]()
    for number, block in enumerate(blocks):
        written = block.text
        if block.kind == kinds.FIRST_ROW:
            titles = written.split("\t")
        is_of_plans = block.kind == kinds.ROW and bool(titles) and states_an_allowance(titles[0])
        if block.kind == kinds.ROW and written.count("\t") + 1 == len(titles) and not is_of_plans:
            written = "\t".join(map(_quiet_cell, written.split("\t"), titles))
        text = written if is_of_plans else _quiet_text(written, block, label, number in margins)
        text = without_bare_builds(text) if number < first_heading else text
        is_label = len(written) <= _LABEL and not written.endswith(SENTENCE_ENDS) and text == block.text
        label = written if is_label and block.level != 1 and written != document["headline"] else ""
        block.spans = [_quiet_span(span, has_moved=text != block.text) for span in block.spans]
        if text.strip() or not block.text:
            block.text = text
            yield block


def said_value(value: Any) -> Any:
    """A title, a description, or the value of a field, however nested."""
    if isinstance(value, dict):
        return {name: said_value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [said_value(item) for item in value]
    if not isinstance(value, str):
        return value
    if len(value) < 10_000 and _ADDRESS.fullmatch(value):
        return quiet_address(value, bool(_PICTURE.search(value)))
    return without_noise(value, label="value")


def said_headline(headline: str | None) -> str:
    return without_noise(headline or "", is_heading=True)


def _quiet_cell(cell: str, title: str) -> str:
    return without_noise(cell, label=title or "column")


def _quiet_text(text: str, block: Block, label: str, is_marginal: bool) -> str:
    if block.kind == kinds.CODE and "\n" in text:  # an example's times and tokens are what it shows
        return text
    if "://" in text:
        text = _WRITTEN_ADDRESS.sub(lambda address: quiet_address(address[0]), text)
    is_plain = block.kind == kinds.PARAGRAPH
    return without_noise(text, label or ("" if is_plain else "item"), bool(block.level), is_marginal)


def _quiet_span(span: Span, has_moved: bool) -> Span:
    start, end, kind, value = span
    if kind in (kinds.LINK, kinds.IMAGE):
        address, mark, alt = value.partition(ALT)
        value = quiet_address(address, is_picture=kind == kinds.IMAGE) + mark + alt
    return Span(0, 0, kind, value) if has_moved else Span(start, end, kind, value)
