"""Decides which of a round's pages are duplicates, and of which kept page."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from crawlround.causes import Cause, Reason
from crawlround.config.model import Dedup
from crawlround.dedup.near import NearIndex
from crawlround.dedup.sketch import MIN_RESEMBLANCE, resemblances


class _Row(NamedTuple):
    hash: int
    exact: int
    simhash: int | None
    sketch: bytes | None
    canonical: int | None
    variant: int | None  # of its fields and its structured identity


def find_duplicates(standing: pa.Table, arriving: pa.Table, settings: Dedup) -> list[tuple[int, int, Cause, str]]:
    """(hash, its original's hash, cause, reason) for each duplicate in `arriving`, which is in order of precedence.

    An original is a standing page, or an arriving one that is kept. The order of `standing` does not matter.
    A standing page is among the duplicates too if its canonical URL arrives with the same text.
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


def _rows(table: pa.Table) -> dict[int, _Row]:
    rows: dict[int, _Row] = {}
    if table.num_rows:
        for row in zip(*(table[name].to_pylist() for name in _Row._fields), strict=True):
            rows.setdefault(row[0], _Row(*row))
    return rows


def _have_same_text(page: _Row, other: _Row) -> bool:
    if page.sketch and other.sketch:
        return bool(resemblances(page.sketch, [other.sketch])[0] >= MIN_RESEMBLANCE)
    return page.exact == other.exact


class _Pages:
    def __init__(self, standing: pa.Table, arriving: pa.Table, settings: Dedup) -> None:
        old, new = _rows(standing), _rows(arriving)
        known = old | new  # an arriving page replaces its own earlier version

        def defers_to_canonical(page: _Row) -> bool:
            """Sites name a canonical on pages that are no copies: the later pages of a thread, or all by mistake."""
            target = known.get(page.canonical or page.hash, page)
            is_copy = page.exact == target.exact if settings.exact_only else _have_same_text(page, target)
            return target is not page and is_copy and page.variant == target.variant

        rows = [old[page] for page in sorted(old.keys() - new.keys())]
        # A kept page whose canonical URL has now come is decided again, with the first turn.
        yielding = {page.hash: page for page in rows if page.canonical in new and defers_to_canonical(page)}
        rows = [page for page in rows if page.hash not in yielding]
        self.first_arriving = len(rows)
        rows += [*yielding.values(), *new.values()]
        self.hashes = [page.hash for page in rows]
        # Mixed into both keys, a variant keeps the distances among its own pages, and puts all others far away.
        self._exact = [page.exact and page.exact ^ (page.variant or 0) for page in rows]
        self._kept: set[int] = set()
        self._by_exact: dict[int, int] = {}
        self._near = None
        if not settings.exact_only:
            simhashes = [(page.simhash or 0) ^ (page.variant or 0) for page in rows]
            self._near = NearIndex(simhashes, [page.sketch for page in rows], settings.max_distance)
        row_of = {page: row for row, page in enumerate(self.hashes)}
        self._canonical = {
            row_of[page.hash]: row_of[page.canonical]
            for page in rows[self.first_arriving :]
            if page.canonical in known and defers_to_canonical(page)
        }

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
