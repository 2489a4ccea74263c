"""From HTML to a row of `documents`, as the stage `parse` makes it."""

import json
from datetime import UTC, datetime

from crawlround.dedup.changes import PAGE_COLUMNS
from crawlround.parse.text.assembly import finish
from tests.support.pages import URL, draft_of
from tests.support.web import prose

TODAY = datetime(2027, 5, 14, 9, tzinfo=UTC)
TEXT = prose("text", 120)


def document(body, head="", text=TEXT, **columns):
    parsed = draft_of(f"<title>Guide</title>{head}<main><article><h1>Guide</h1><p>{text}</p>{body}</article></main>")
    stored = finish(parsed, frozenset())
    row = {name: getattr(parsed, name, None) for name in PAGE_COLUMNS}
    row |= {name: json.dumps(row[name]) for name in ("fields", "records", "structured", "metadata")}
    row |= {"text": stored.text, "outline": stored.outline, "marks": stored.marks}
    return row | {"url": URL, "fetched_at": TODAY.timestamp()} | columns
