"""What commits changed in the corpus, and how a page's versions differ."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crawlround.dashboard.reading import PAGE_SIZE
from crawlround.ids import text_id
from crawlround.parse.text.markdown import to_markdown
from crawlround.parse.text.marks import stored_blocks
from crawlround.store.commits import Store
from crawlround.store.views import connect, rows

OPS = ("added", "changed", "removed")
_CHANGES = """
    FROM raw.changes c JOIN (SELECT "commit", committed_at FROM raw.history) h USING ("commit")
    WHERE "commit" BETWEEN $1 AND $2 AND committed_at >= $3 AND committed_at < $4
"""
_PLAIN_COLUMNS = ("title", "headline", "description", "language", "published", "canonical", "content_type", "charset")


@dataclass(frozen=True)
class Span:
    """Some commits, by their numbers and their times."""

    first: int = 0
    last: int = 2**31 - 1
    since: float = 0
    until: float = math.inf

    @property
    def parameters(self) -> tuple[float, ...]:
        return self.first, self.last, self.since, self.until


@dataclass
class Changes:
    counts: dict[str, int]  # by op
    rows: list[dict[str, Any]]  # one page of them, the newest first


def changes(store: Store, span: Span, op: str, skip: int) -> Changes:
    """With an `op`, the rows are only those."""
    query = f"""SELECT "commit", committed_at, op, url, reason {_CHANGES} AND $5 IN ('', op)
        ORDER BY "commit" DESC, url LIMIT {PAGE_SIZE} OFFSET $6"""
    with connect(store) as database:
        counts = rows(database, f"SELECT op, count(*) AS n {_CHANGES} GROUP BY op", *span.parameters)
        found = rows(database, query, *span.parameters, op, skip)
    return Changes(dict.fromkeys(OPS, 0) | {row["op"]: row["n"] for row in counts}, found)


def changes_of(store: Store, url: str) -> list[dict[str, Any]]:
    """Every change of one page, the newest first."""
    with connect(store) as database:
        query = f'SELECT "commit", committed_at, op, reason {_CHANGES} AND hash = $5 ORDER BY "commit" DESC'
        return rows(database, query, *Span().parameters, text_id(url))


def version_at(store: Store, url: str, changed_in: list[int], commit: int) -> str | None:
    """The page as of `commit`, as text to compare; "" if it was not in the corpus. None if the store no longer has it.

    Any commit that is still kept will do, from the page's last change up to its next.
    """
    since = max((number for number in changed_in if number <= commit), default=None)
    if since is None:
        return ""
    until = min((number for number in changed_in if number > commit), default=math.inf)
    kept = max((number for number in store.numbers() if since <= number < until), default=None)
    if kept is None:
        return None
    with connect(store, store.commit(kept)) as database:
        pages = rows(database, "SELECT * FROM raw.live_documents WHERE hash = ?", text_id(url))
    return "\n".join(_lines(pages[0])) if pages else ""


def _lines(page: dict[str, Any]) -> Iterator[str]:
    """All of a page whose change can put it into the change feed."""
    named = [(name, page[name]) for name in _PLAIN_COLUMNS]
    named += [("opts out of", ", ".join(page["opt_out"] or ())), ("cut short", page["truncated"] or None)]
    named += json.loads(page["fields"] or "{}").items()
    named += [(f"metadata {name}", value) for name, value in json.loads(page["metadata"] or "{}").items()]
    named += [("structured", item) for item in json.loads(page["structured"] or "[]")]
    named += [(name, row) for name, listed in json.loads(page.get("records") or "{}").items() for row in listed]
    for name, value in named:
        if value not in (None, ""):
            yield f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
    yield to_markdown(page["text"], page["outline"], page["marks"], page["url"], True)
    for block in stored_blocks(page["text"], page["outline"], page["marks"]):
        if block.anchor:
            yield f"anchor #{block.anchor}: {block.text[:80]}"
