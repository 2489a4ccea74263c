"""What takes a pass over all URLs: the top pages, the commonest reasons and the largest groups of duplicates."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlround.ids import text_id
from crawlround.reports.hosts import DECIDING, STANDINGS, standings
from crawlround.reports.snapshot import Row, Snapshot
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.selection import Condition, Mask, Wanted, is_one_of, is_set, numbers_of

TOP_PAGES = 25
GROUPS, COPIES = 15, 3
REASONS = 10  # for each status
_REASONS_TRACKED = 5000  # a reason may quote a URL, so there can be as many reasons as rows
_SLICE = 32 * 2**20  # bytes of `state` whose rows are in memory at once
_LONGEST_TEXT = 300
_KEY = ["seq", "host", "hash"]
_TELLING = ("kept", "reason", "duplicate_of")


def survey(snapshot: Snapshot) -> dict[str, Any]:
    """Memory grows with the duplicates, not with the URLs."""
    best, copies = [], []
    reasons: list[pa.Table] = []
    for hosts in snapshot.table("state").slices(Wanted(condition=Condition(_TELLING, _tells_something)), _SLICE):
        rows = snapshot.find("state", hosts, [*_KEY, "version", *_TELLING, *DECIDING]).sort_by("seq")
        is_kept = is_one_of(rows["kept"], True)
        best.append(_best(_ranked(snapshot, rows.select([*_KEY, "version"]).filter(is_kept))))
        reasons = [_commonest(pa.concat_tables([*reasons, _explained(rows.filter(~is_kept))]))]
        copies.append(rows.select([*_KEY, "duplicate_of"]).drop_null())
    top = _best(pa.concat_tables(best))
    titles = titled(snapshot, top)
    return {
        "pages": [titles[page["hash"]] | {"rank": page["rank"]} for page in top.to_pylist() if page["hash"] in titles],
        "reasons": _reasons(snapshot, reasons[0]),
        **_groups(snapshot, pa.concat_tables(copies)),
    }


def titled(snapshot: Snapshot, pages: pa.Table) -> dict[int, Row]:
    """The URL and title of these rows of `state`, by hash."""
    documents = snapshot.rows("documents", Wanted.live(pages), ["hash", "url", "title"])
    return {row["hash"]: {"url": row["url"], "title": short(row["title"])} for row in documents}


def short(text: str | None) -> str | None:
    return f"{text[: _LONGEST_TEXT - 1]}…" if text and len(text) > _LONGEST_TEXT else text


def _tells_something(rows: pa.Table) -> Mask:
    return is_one_of(rows["kept"], True) | is_set(rows["reason"]) | is_set(rows["duplicate_of"])


def _ranked(snapshot: Snapshot, pages: pa.Table) -> pa.Table:
    ranks = snapshot.find("ranks", Wanted.keys(pages, "seq"), ["seq", "rank"])
    return pages.append_column("rank", ranks["rank"].take(pc.index_in(pages["seq"], ranks["seq"])).fill_null(0))


def _best(pages: pa.Table) -> pa.Table:
    return pages.take(pc.sort_indices(pages, [("rank", "descending"), ("seq", "ascending")])[:TOP_PAGES])


def _explained(rows: pa.Table) -> pa.Table:
    standing = standings(rows)
    # Each redirect's reason names its own target.
    counts = is_set(rows["reason"]) & (standing >= 0) & (standing != STANDINGS.index("redirected"))
    rows = rows.select([*_KEY, "reason"]).append_column("status", pa.array(STANDINGS).take(standing.clip(0)))
    return rows.append_column("count", pa.array(np.ones(len(rows), np.int64))).filter(counts)


def _commonest(reasons: pa.Table) -> pa.Table:
    """One row for each status and reason, with its first URL."""
    firsts = [(name, "first") for name in _KEY]
    groups = reasons.sort_by("seq").group_by(["status", "reason"], use_threads=False)
    summed = groups.aggregate([*firsts, ("count", "sum")]).rename_columns(["status", "reason", *_KEY, "count"])
    order = pc.sort_indices(summed, [("count", "descending"), ("status", "ascending"), ("reason", "ascending")])
    return summed.take(order[:_REASONS_TRACKED]).select(reasons.column_names)


def _reasons(snapshot: Snapshot, reasons: pa.Table) -> list[Row]:
    listed, chosen = Counter[str](), []
    for row in reasons.to_pylist():
        listed[row["status"]] += 1
        chosen += [row] if listed[row["status"]] <= REASONS else []
    urls = _quoted(snapshot, chosen)
    return [
        {
            "status": row["status"],
            "reason": short(row["reason"]),
            "count": row["count"],
            "example": urls.get(row["hash"]),
        }
        for row in chosen
    ]


def _groups(snapshot: Snapshot, copies: pa.Table) -> dict[str, Any]:
    originals = numbers_of(copies["duplicate_of"])
    distinct, sizes = np.unique(originals, return_counts=True)
    groups = [
        (int(distinct[i]), int(sizes[i]), copies.filter(originals == distinct[i]).sort_by("seq")[:COPIES].to_pylist())
        for i in np.argsort(-sizes, kind="stable")[:GROUPS]
    ]
    examples = [row for *_, rows in groups for row in rows]
    kept = snapshot.near("urls", (key for key, *_ in groups), (row["host"] for row in examples), "url")
    names, urls = {row["hash"]: row["url"] for row in kept.to_pylist()}, _quoted(snapshot, examples)
    return {
        "group_count": len(distinct),
        "groups": [
            {"original": names.get(key), "size": size, "copies": [urls[r["hash"]] for r in rows if r["hash"] in urls]}
            for key, size, rows in groups
        ],
    }


def _quoted(snapshot: Snapshot, rows: list[Row]) -> dict[int, str]:
    """Their URLs, by hash. A purged host's URLs stay known, as blocked ones, but none is quoted as an example."""
    hosts = {row["host"] for row in rows}.difference(map(text_id, blocked_hosts(snapshot.store.files)))
    found = snapshot.rows("urls", Wanted.among("hash", (row["hash"] for row in rows), hosts), ["hash", "url"])
    return {row["hash"]: row["url"] for row in found}
