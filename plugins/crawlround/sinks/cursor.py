"""How far a destination has followed a store. It lies in the destination, so it cannot outlast the rows."""

import json
from dataclasses import asdict, dataclass, replace

from crawlround.errors import UsageError
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import read_rows

# These bring back older versions of pages, which may differ in more than the change feed tells of.
_GOING_BACK = ("rollback", "repair")


@dataclass(frozen=True)
class Cursor:
    store_id: str | None
    commit: int
    count: int | None  # of the rows; None while a sync is under way, and so after one that was cut off
    kind: list[str | None]  # `rows` and `embed`; no row of one kind is of use to another
    settings: int  # a hash of all else that shapes the rows

    def __str__(self) -> str:
        return json.dumps({"crawlround": asdict(self)})


def parse_cursor(text: str | None) -> Cursor | None:
    try:
        return Cursor(**json.loads(text or "")["crawlround"])
    except (ValueError, LookupError, TypeError):
        return None


def require_ours(found: Cursor | None, wanted: Cursor, count: int, name: str) -> None:
    """Rows that came from elsewhere are never touched."""
    if not count:
        return
    if found is None:
        problem = f"holds {count:,} rows and no cursor, so they are not crawlround's"
    elif found.store_id != wanted.store_id:
        problem = f"was filled from another store (its id is {found.store_id}, and this one's is {wanted.store_id})"
    elif found.commit > wanted.commit:
        problem = f"is at commit {found.commit}, but the store only at {wanted.commit}, as after restoring a backup"
    else:
        return
    raise UsageError(f"sinks.{name}: the destination {problem}. Name another, or empty it to have it filled afresh.")


def starting_commit(found: Cursor | None, wanted: Cursor, store: Store, latest: Commit) -> int:
    """The commit that the destination is known to equal. From 0, every page is compared."""
    if found is None or found != replace(wanted, commit=found.commit):
        return 0
    history = read_rows(store.files, latest.paths("history"), ["commit", "kind"])
    return 0 if any(row["commit"] > found.commit and row["kind"] in _GOING_BACK for row in history) else found.commit
