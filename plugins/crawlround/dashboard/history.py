"""What commits changed in the corpus, and how a page's versions differ."""

import json
from dataclasses import dataclass
from typing import Any

from crawlround.dashboard.reading import PAGE_SIZE
from crawlround.ids import text_id
from crawlround.reports.page import stored_page
from crawlround.store.commits import Store
from crawlround.store.views import connect, rows

OPS = ("added", "changed", "removed")
_COMMITS_LISTED = 12
_CHANGES = """
    FROM raw.changes c JOIN (SELECT "commit", committed_at FROM raw.history) h USING ("commit")
    WHERE "commit" = coalesce($1, "commit") AND committed_at >= $2 AND committed_at < $3
"""


@dataclass
class Changes:
    counts: dict[str, int]  # by op
    rows: list[dict[str, Any]]  # one page of them, the newest first


def changing_commits(store: Store) -> list[dict[str, Any]]:
    """The last few commits that changed a page, the newest first."""
    with connect(store) as database:
        return rows(
            database,
            """SELECT "commit", kind, committed_at FROM raw.history SEMI JOIN raw.changes USING ("commit")
            ORDER BY 1 DESC LIMIT ?""",
            _COMMITS_LISTED,
        )


def changes(store: Store, commit: int | None, since: float, until: float, op: str, skip: int) -> Changes:
    """Those of one commit, or of all in a span of time. With an `op`, the rows are only those."""
    with connect(store) as database:
        counts = rows(database, f"SELECT op, count(*) AS n {_CHANGES} GROUP BY op", commit, since, until)
        found = rows(
            database,
            f"""SELECT "commit", committed_at, op, url, reason {_CHANGES} AND $4 IN ('', op)
            ORDER BY "commit" DESC, url LIMIT {PAGE_SIZE} OFFSET $5""",
            *(commit, since, until, op, skip),
        )
    return Changes(dict.fromkeys(OPS, 0) | {row["op"]: row["n"] for row in counts}, found)


def changes_of(store: Store, url: str) -> list[dict[str, Any]]:
    """Every change of one page, the newest first."""
    with connect(store) as database:
        query = f'SELECT "commit", committed_at, op, reason {_CHANGES} AND hash = $4 ORDER BY "commit" DESC'
        return rows(database, query, None, 0, float("inf"), text_id(url))


def version_at(store: Store, url: str, changed_in: list[int], commit: int) -> str | None:
    """The page as of `commit`, as text to compare; "" if it was not in the corpus. None if the store no longer has it.

    Any commit that is still kept will do, from the page's last change up to its next.
    """
    since = max((number for number in changed_in if number <= commit), default=None)
    if since is None:
        return ""
    until = min((number for number in changed_in if number > commit), default=float("inf"))
    kept = max((number for number in store.numbers() if since <= number < until), default=None)
    if kept is None:
        return None
    page = stored_page(store, url, store.commit(kept), markdown=True)
    return _as_text(page) if page and page["url"] == url else ""


def _as_text(page: dict[str, Any]) -> str:
    named = {"title": page["title"]} | (page["fields"] or {})
    lines = [f"{name}: {value}" for name, value in named.items() if value is not None]
    for name, items in page.get("records", {}).items():
        lines += [f"{name}: {json.dumps(item, ensure_ascii=False)}" for item in items]
    if page["metadata"]:
        lines.append(f"metadata: {json.dumps(page['metadata'], ensure_ascii=False, sort_keys=True)}")
    return "\n".join([*lines, page["text"]])
