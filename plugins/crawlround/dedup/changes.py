"""Tells a page that has changed from one that differs only in noise."""

import json
import re
from datetime import UTC, date, datetime
from itertools import zip_longest
from typing import Any

from crawlround.dedup.noise.links import quiet_address
from crawlround.dedup.noise.text import is_date_line
from crawlround.dedup.sayings import Document, said_blocks, said_headline, said_value
from crawlround.ids import text_id
from crawlround.parse.metadata.written_dates import dates_in
from crawlround.parse.text.marks import base_of
from crawlround.parse.text.model import Block

_PLAIN = ("content_type", "charset", "language", "opt_out", "rendered", "truncated")
_JSON = ("fields", "records", "structured", "metadata")
# The columns of `documents` that come from the page. The others tell of the fetch or of the crawl.
PAGE_COLUMNS = (
    *_PLAIN,
    *_JSON,
    "title",
    "headline",
    "description",
    "published",
    "canonical",
    "text",
    "outline",
    "marks",
)

_TIME_OF_A_CHANGE = re.compile(
    r".*(?:modified|modified_time|updated_time|save-date|moddate|metadatadate)|sdDatePublished", re.I
)
_COUNTER_OR_BUILD = re.compile(r"generator|userInteractionCount|interactionCount|.*(?:instance|document)ID", re.I)
_TIME_OF_DAY = re.compile(r"\d:\d\d")


def columns_id(document: Document) -> int:
    """Differs whenever a column that comes from the page does, if only by noise."""
    return text_id("\0".join([str(document[name] or "") for name in PAGE_COLUMNS]))


def says_the_same(stored: Document, new: Document) -> bool:
    """Whether all that differs between the two versions of a page is noise."""
    if any((stored[name] or None) != (new[name] or None) for name in _PLAIN):
        return False
    today = datetime.fromtimestamp(new["fetched_at"], UTC).date()
    forms = {"title": said_headline, "headline": said_headline, "description": said_value, "canonical": said_value}
    forms |= {"fields": _picked, "records": _picked, "structured": _declared, "metadata": _declared}
    return (
        all(stored[name] == new[name] or form(stored[name]) == form(new[name]) for name, form in forms.items())
        and quiet_address(base_of(stored["marks"]) or "") == quiet_address(base_of(new["marks"]) or "")
        and all(_is_same_block(*pair, today) for pair in zip_longest(said_blocks(stored), said_blocks(new)))
        and (stored["published"] == new["published"] or bool(stored["published"] and _is_dated_by_a_clock(new, today)))
    )


def _is_same_block(stored: Block | None, new: Block | None, today: date) -> bool:
    if stored is None or new is None:
        return False
    for block in (stored, new):
        # Many sites make up new ids for each request. Only a heading's counts, and only if it looks chosen.
        if not block.level or any(map(str.isdigit, block.anchor or "")):
            block.anchor = None
    return stored == new or (is_date_line(stored.text) and is_date_line(new.text) and _shows(new.text, today, 1))


def _is_dated_by_a_clock(document: Document, today: date) -> bool:
    """A page without a date of its own gets that of its last update, which may be the time of the request."""
    published = document["published"] or ""
    if not (day := next((day for _, day in dates_in(published)), None)):
        return False
    if abs((day - today).days) <= 1:  # if the date stays, a later visit reports it
        return True
    if json.loads(document["metadata"] or "{}").get("article:modified_time", "").startswith(published[:16]):
        return True
    said = "\n".join(block.text for block in said_blocks(document))
    return _shows(document["text"], day, 0) and not _shows(said, day, 0)


def _shows(text: str, day: date, days_off: int) -> bool:
    written = (found for month_first in (False, True) for _, found in dates_in(text, month_first))
    return any(abs((found - day).days) <= days_off for found in written)


def _picked(column: str | None) -> Any:
    return said_value(json.loads(column or "{}"))


def _declared(column: str | None) -> Any:
    def without_clocks(item: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in item.items()
            if not _COUNTER_OR_BUILD.fullmatch(name)
            and not (_TIME_OF_A_CHANGE.fullmatch(name) and _TIME_OF_DAY.search(str(value)))
        }

    return said_value(json.loads(column or "null", object_hook=without_clocks)) or None
