"""The part of a commit that a query about a few pages needs, so that DuckDB can run it without the whole tables."""

import pyarrow as pa

from crawlround.ids import text_id
from crawlround.reports.snapshot import Snapshot
from crawlround.store.checked_parquet import CheckedFile
from crawlround.store.commits import Commit
from crawlround.store.schemas import DOCUMENTS, LONG, columns
from crawlround.store.selection import Wanted, is_one_of
from crawlround.store.views import Excerpt
from crawlround.web.urls import host_of

KEYS = columns(host=LONG, hash=LONG)
MOST_PAGES = 200_000  # more lie in most row groups, and their rows of `state` would fill memory
_MOST_BYTES = 32 * 2**20  # of documents in memory; more are streamed from their files
_BUT_TERMS = [name for name in DOCUMENTS.names if name not in ("terms", "weights")]


def with_pages(snapshot: Snapshot, pages: Wanted, **found: pa.Table) -> Excerpt:
    """Enough for these pages' rows of `raw.live_documents`, less their terms. `found` has further tables."""
    state = snapshot.find("state", pages)
    kept = state.filter(is_one_of(state["kept"], True))
    hosts, similar_to = kept["host"].to_pylist(), kept["similar_to"].drop_null().to_pylist()
    similar = snapshot.near("state", similar_to, hosts, "host", "kept")
    others = similar.filter(~is_one_of(similar["hash"], *state["hash"].to_pylist()))
    found |= {
        "state": pa.concat_tables([state, others], promote_options="default"),
        "ranks": snapshot.find("ranks", Wanted.keys(kept, "seq")),
        "urls": snapshot.find("urls", Wanted.keys(similar)),
    }
    files = snapshot.only(documents=(documents := Wanted.live(kept)))
    if len(kept) * bytes_of_a_page(Snapshot(snapshot.store, files)) <= _MOST_BYTES:
        found["documents"], files = snapshot.find("documents", documents, _BUT_TERMS), snapshot.only()
    return Excerpt(**vars(files), found=found)


def with_changes(snapshot: Snapshot, since: int, more: pa.Table | None = None) -> Commit:
    """Enough for the changes after a commit, and their pages; also for the pages whose KEYS are in `more`.

    With too many pages, it is the whole commit.
    """
    later = snapshot.after(since)
    if not since or len(snapshot.find("changes", later, ["commit"])) + len(more or ()) > MOST_PAGES:
        return snapshot.commit
    changes = snapshot.find("changes", later)
    urls = changes["url"].drop_null().unique().to_pylist()
    keys = pa.table([[text_id(host_of(url)) for url in urls], list(map(text_id, urls))], schema=KEYS)
    return with_pages(snapshot, Wanted.keys(pa.concat_tables([keys, more or keys[:0]])), changes=changes)


def bytes_of_a_page(snapshot: Snapshot) -> int:
    """The mean in the row group of `documents` with the largest pages."""
    largest = 1
    for part in snapshot.table("documents").parts:
        with CheckedFile(snapshot.store.files, part) as file:
            groups = map(file.footer.metadata.row_group, range(file.footer.metadata.num_row_groups))
            largest = max([largest, *(group.total_byte_size // group.num_rows for group in groups if group.num_rows)])
    return largest
