"""Narrows a commit to the files that hold some pages, so that a reader need check no others."""

from collections.abc import Iterator

import numpy as np

from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import read_batches
from crawlround.store.views import connect

_MOST_PAGES = 100_000  # more are likely to lie in every file


def with_only_pages(store: Store, commit: Commit, pages: str) -> Commit:
    """The commit without the files of `documents` and `urls` that are of no use for these kept pages.

    `pages` is a condition on `raw.state`. If one of them is not found, every file stays, for its checksum to tell why.
    """
    query = f"SELECT hash, version, similar_to IS NOT NULL FROM raw.state WHERE kept AND ({pages}) LIMIT {_MOST_PAGES}"
    with connect(store, commit) as database:
        rows = database.execute(query).fetchall()
    if len(rows) == _MOST_PAGES:
        return commit
    missing = {(key, version) for key, version, _ in rows}
    versions = np.unique([version for _, version in missing])
    needless = [] if any(is_similar for *_, is_similar in rows) else commit.paths("urls")
    for path in sorted(commit.paths("documents"), reverse=True):  # changed pages lie in the newest
        found = missing.intersection(_keys(store, path, versions)) if missing else set()
        missing -= found
        needless += [] if found else [path]
    return commit if missing else commit.without(needless)


def _keys(store: Store, path: str, versions: np.ndarray) -> Iterator[tuple[int, int]]:
    try:
        for batch in read_batches(store.files, [path], ["hash", "version"], 1 << 16):
            hashes, own = (column.to_numpy(zero_copy_only=False) for column in batch.columns)
            wanted = np.isin(own, versions)
            yield from zip(hashes[wanted].tolist(), own[wanted].tolist(), strict=True)
    except (OSError, ValueError):  # its pages count as not found
        return
