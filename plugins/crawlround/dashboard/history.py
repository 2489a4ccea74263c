"""What commits changed in the corpus, and how a page's versions differ."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from crawlround.dashboard.reading import PAGE_SIZE
from crawlround.ids import text_id
from crawlround.parse.text.markdown import to_markdown
from crawlround.parse.text.marks import stored_blocks
from crawlround.reports.excerpts import with_pages
from crawlround.reports.snapshot import Snapshot, of_urls
from crawlround.store.commits import Store
from crawlround.store.pointers import CHANGE_BY_URL
from crawlround.store.selection import Wanted, is_one_of, numbers_of
from crawlround.store.views import connect, rows

OPS = ("added", "changed", "removed")
_PAGE = "SELECT * FROM raw.live_documents WHERE hash = ?"
_NEWEST_FIRST = [("commit", "descending")]
_PLAIN_COLUMNS = ("title", "headline", "description", "language", "published", "canonical", "content_type", "charset")


@dataclass(frozen=True)
class Span:
    """Some commits, by their numbers and their times."""

    first: int = 0
    last: int = 2**31 - 1
    since: float = 0
    until: float = math.inf


@dataclass
class Changes:
    counts: dict[str, int]  # by op
    rows: list[dict[str, Any]]  # one page of them, the newest first


def changes(store: Store, span: Span, op: str, skip: int) -> Changes:
    """With an `op`, the rows are only those."""
    with Snapshot(store) as snapshot:
        times = {
            row["commit"]: row["committed_at"]
            for row in snapshot.rows("history", snapshot.after(span.first - 1), ["commit", "committed_at"])
            if row["commit"] <= span.last and span.since <= row["committed_at"] < span.until
        }
        ops = snapshot.find("changes", Wanted.among("commit", times), ["commit", "op"])
        commits = np.sort(numbers_of(_with_op(ops, op)["commit"]))[::-1]
        shown = commits[skip : skip + PAGE_SIZE]  # only these commits have their URLs read
        found = snapshot.find("changes", Wanted.among("commit", shown), ["commit", "op", "url", "reason"])
    passed = int(np.count_nonzero(commits[:skip] == shown[0])) if len(shown) else 0
    listed = _with_op(found, op).sort_by([*_NEWEST_FIRST, ("url", "ascending")])[passed : passed + PAGE_SIZE]
    counts = {name: int(is_one_of(ops["op"], name).sum()) for name in OPS}
    return Changes(counts, [row | {"committed_at": times[row["commit"]]} for row in listed.to_pylist()])


def _with_op(found: pa.Table, op: str) -> pa.Table:
    return found.filter(is_one_of(found["op"], op)) if op else found


def changes_of(store: Store, url: str) -> list[dict[str, Any]]:
    """Every change of one page, the newest first."""
    with Snapshot(store) as snapshot:
        hashes = [text_id(url)]
        found = snapshot.find_by(CHANGE_BY_URL, hashes, Wanted.among("hash", hashes), ["commit", "op", "reason"])
        commits = Wanted.among("commit", found["commit"].to_pylist())
        times = {row["commit"]: row for row in snapshot.rows("history", commits, ["commit", "committed_at"])}
    return [row | times[row["commit"]] for row in found.sort_by(_NEWEST_FIRST).to_pylist() if row["commit"] in times]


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
    with Snapshot(store, store.commit(kept)) as snapshot:
        excerpt = with_pages(snapshot, of_urls(url))
    with connect(store, excerpt, query=_PAGE) as database:
        pages = rows(database, _PAGE, text_id(url))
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
