"""Decides which of a round's pages are duplicates, and of which kept page."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from crawlround.causes import Cause, Reason
from crawlround.config.model import Dedup
from crawlround.dedup.near import NearIndex
from crawlround.dedup.sketch import MIN_RESEMBLANCE, resemblances

_COLUMNS = ("hash", "exact", "simhash", "sketch", "canonical", "canonical_is_root", "variant")
_UNRELATED = 0.2  # resemblance
_BLANKET = 3  # different texts


def find_duplicates(standing: pa.Table, arriving: pa.Table, settings: Dedup) -> list[tuple[int, int, Cause, str]]:
    """(hash, its original's hash, cause, reason) for each duplicate in `arriving`, which is in order of precedence.

    An original is a standing page, or an arriving one that is kept. The order of `standing` does not matter.
    """
    if not settings.enabled or not arriving.num_rows:
        return []
    pages = _Pages(standing, arriving, settings)
    for row in range(pages.first_arriving):
        pages.keep(row)
    duplicates = {}
    for row in pages.in_order_of_decision():
        if found := pages.original_of(row):
            duplicates[row] = pages.hashes[row], pages.hashes[found[0]], *found[1]
        else:
            pages.keep(row)
    return [duplicates[row] for row in sorted(duplicates)]


def _rows(table: pa.Table) -> dict[int, tuple]:
    rows: dict[int, tuple] = {}
    if table.num_rows:
        for row in zip(*(table[name].to_pylist() for name in _COLUMNS), strict=True):
            rows.setdefault(row[0], row)
    return rows


def _mixed(key: int | None, variant: int | None) -> Any:
    return key and key ^ (variant or 0)


class _Pages:
    def __init__(self, standing: pa.Table, arriving: pa.Table, settings: Dedup) -> None:
        old, new = _rows(standing), _rows(arriving)
        # An arriving page replaces its own earlier version.
        rows = [old[page] for page in sorted(old.keys() - new.keys())] + list(new.values())
        self.first_arriving = len(rows) - len(new)
        columns = map(list, zip(*rows, strict=True))
        self.hashes, exact, simhashes, self._sketches, canonicals, to_root, variants = columns
        # Mixed into both keys, a variant keeps the distances among its own pages, and puts all others far away.
        self._exact, simhashes = (list(map(_mixed, keys, variants)) for keys in (exact, simhashes))
        self._kept: set[int] = set()
        self._by_exact: dict[int, int] = {}
        self._canonical: dict[int, int] = {}
        self._near = None
        if settings.exact_only:
            return
        self._near = NearIndex([simhash or 0 for simhash in simhashes], self._sketches, settings.max_distance)
        row_of = {page: row for row, page in enumerate(self.hashes)}
        for row in range(self.first_arriving, len(rows)):
            target = row_of.get(canonicals[row], row)
            # Many sites name their home page as canonical on every page, by mistake.
            if (
                target != row
                and variants[row] == variants[target]
                and (not to_root[row] or self._have_same_text(row, target))
            ):
                self._canonical[row] = target
        self._forget_blanket_canonicals()

    def _forget_blanket_canonicals(self) -> None:
        """A template that names one page for a whole section would cost all of the section's pages."""
        strangers: dict[int, list[int]] = defaultdict(list)
        for row, target in self._canonical.items():
            own, theirs = self._sketches[row], self._sketches[target]
            if own and (not theirs or resemblances(own, [theirs])[0] < _UNRELATED):
                strangers[target].append(row)
        for rows in strangers.values():
            if len({self._exact[row] for row in rows}) >= _BLANKET:
                for row in rows:
                    del self._canonical[row]

    def in_order_of_decision(self) -> Iterator[int]:
        """A canonical page takes the turn of the first page that names it. In a cycle, the earliest comes first."""
        seen = set(range(self.first_arriving))
        for first in range(self.first_arriving, len(self.hashes)):
            chain = []
            row: int | None = first
            while row is not None and row not in seen:
                seen.add(row)
                chain.append(row)
                row = self._canonical.get(row)
            if row is not None and row in chain:
                earliest = chain.index(min(chain[chain.index(row) :]))
                chain = chain[earliest + 1 :] + chain[: earliest + 1]
            yield from reversed(chain)

    def keep(self, row: int) -> None:
        self._kept.add(row)
        if self._exact[row] is not None:
            self._by_exact.setdefault(self._exact[row], row)
        if self._near:
            self._near.add(row)

    def original_of(self, row: int) -> tuple[int, Reason] | None:
        if self._canonical.get(row) in self._kept:
            return self._canonical[row], Reason(Cause.CANONICAL_ELSEWHERE, "rel=canonical")
        if self._exact[row] in self._by_exact:
            return self._by_exact[self._exact[row]], Reason(Cause.EXACT_COPY, "exact copy")
        if self._near and (near := self._near.find(row)):
            return near[0], Reason(Cause.NEAR_COPY, f"near-duplicate at distance {near[1]}")
        return None

    def _have_same_text(self, row: int, other: int) -> bool:
        own, theirs = self._sketches[row], self._sketches[other]
        if own and theirs:
            return bool(resemblances(own, [theirs])[0] >= MIN_RESEMBLANCE)
        return bool(self._exact[row] == self._exact[other])
