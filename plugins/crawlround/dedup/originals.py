"""Decides which of a round's pages are duplicates, and of which kept page. Dropping a page needs proof."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pyarrow as pa

from crawlround.causes import Cause
from crawlround.config.model import Dedup
from crawlround.dedup.near import CROWD, NearIndex
from crawlround.dedup.statements import Statements

# From the hashes of pages to their statements. A page that it leaves out is no copy, and has none.
ReadStatements = Callable[[list[int]], Mapping[int, Statements]]


class Comparison(NamedTuple):
    duplicates: list[tuple[int, int, Cause, str]]  # hash, its original's hash, cause, reason
    similar: list[tuple[int, int]]  # hash, that of a kept page which is close


class _Page(NamedTuple):
    hash: int
    exact: int
    simhash: int | None
    sketch: bytes | None
    canonical: int | None
    variant: int | None  # of its fields and its structured identity
    preference: int | None  # None: it keeps its place, whatever address arrives
    was_kept: bool | None
    unchanged: bool | None
    similar_to: int | None


def compare(standing: pa.Table, arriving: pa.Table, settings: Dedup, read: ReadStatements) -> Comparison:
    """`arriving` is in order of precedence. The order of `standing`, the pages kept so far, does not matter.

    A standing page is among the duplicates too if a copy of it arrives under a better address.
    """
    if not settings.enabled or not arriving.num_rows:
        return Comparison([], [])
    old, new = _pages(standing), _pages(arriving)
    pages = [old[page] for page in sorted(old.keys() - new.keys())]  # an arriving page replaces its earlier version
    first_arriving = len(pages)
    named = {page.canonical for page in new.values() if page.canonical != page.hash}
    pages += sorted(new.values(), key=lambda page: (not page.was_kept, not page.was_kept and page.hash not in named))
    corpus = _Corpus(pages, first_arriving, settings, read)
    for row in range(first_arriving, len(pages)):
        corpus.admit(row)
    return corpus.result()


def _pages(table: pa.Table) -> dict[int, _Page]:
    pages: dict[int, _Page] = {}
    if table.num_rows:
        for row in zip(*(table[name].to_pylist() for name in _Page._fields), strict=True):
            pages.setdefault(row[0], _Page(*row))
    return pages


def _has_better_address(page: _Page, other: _Page) -> bool:
    """One that names another as canonical displaces none, so no ring of pages can take turns."""
    if page.canonical is not None:
        return False
    return other.canonical == page.hash or (other.preference is not None and (page.preference or 0) > other.preference)


def _catches_up(page: _Page, other: _Page) -> bool:
    """When an original and its mirror change alike, the mirror may be read first. It then gives way again."""
    has_changed = bool(page.was_kept) and not page.unchanged
    return (
        has_changed
        and other.similar_to == page.hash
        and other.preference is not None
        and not _has_better_address(other, page)
    )


class _Corpus:
    """The kept pages, as the arriving ones join them one by one. Pages are known by their row."""

    def __init__(self, pages: list[_Page], first_arriving: int, settings: Dedup, read: ReadStatements) -> None:
        self._pages, self._settings = pages, settings
        self._row_of = {page.hash: row for row, page in enumerate(pages)}
        # Mixed into both keys, a variant keeps the distances among its own pages, and puts all others far away.
        self._exact = [page.exact ^ (page.variant or 0) for page in pages]
        simhashes = [(page.simhash or 0) ^ (page.variant or 0) for page in pages]
        self._near = NearIndex(simhashes, [page.sketch for page in pages], settings.max_distance)
        self._statements = read([pages[row].hash for row in self._comparable()])
        self._kept: set[int] = set()
        self._by_key: dict[object, list[int]] = defaultdict(list)
        self._named_as_similar = {page.similar_to for page in pages[:first_arriving]}
        self._originals: dict[int, int] = {}
        self._close: dict[int, int] = {}
        for row in range(first_arriving):
            self._keep(row)

    def admit(self, row: int) -> None:
        page, pages = self._pages[row], self._pages
        others = self._candidates(row)
        close = self._near.close_among(row, others) if others and not self._settings.exact_only else []
        drops_close = self._settings.similar == "drop"
        worse = [
            other for other in others if _has_better_address(page, pages[other]) or _catches_up(page, pages[other])
        ]
        for other in others:
            if other not in worse and (self._is_copy(row, other) or (drops_close and other in close)):
                self._originals[row] = other
                return
        self._keep(row)
        for other in worse:
            if self._says_all(row, other) or (drops_close and other in close):
                self._kept.remove(other)
                self._originals[other] = row
        # Of two similar pages only one names the other, and the same one at each visit.
        if page.hash not in self._named_as_similar and (close := [other for other in close if other in self._kept]):
            self._close[row] = min(close, key=lambda other: (pages[other].hash != page.similar_to, self._names(other)))

    def result(self) -> Comparison:
        hashes = [page.hash for page in self._pages]
        duplicates = [
            (hashes[row], hashes[self._kept_for(row)], *self._reason(row, self._kept_for(row)))
            for row in sorted(self._originals)
        ]
        close = [(row, self._kept_for(other)) for row, other in self._close.items() if row in self._kept]
        return Comparison(duplicates, [(hashes[row], hashes[other]) for row, other in close if row != other])

    def _comparable(self) -> list[int]:
        """The few pages that have anything in common with another."""
        counts = Counter(self._exact)
        linked = {end for page in self._pages if page.canonical in self._row_of for end in (page.hash, page.canonical)}
        return [
            row
            for row, page in enumerate(self._pages)
            if counts[self._exact[row]] > 1
            or (not self._settings.exact_only and (page.hash in linked or self._near.may_have_neighbours(row)))
        ]

    def _keys(self, row: int) -> list[object]:
        """Identical pages find each other by the first, however many others are close."""
        page = self._pages[row]
        if (statements := self._statements.get(page.hash)) is None:
            return []
        return [(statements.id, self._exact[row]), self._exact[row]]

    def _keep(self, row: int) -> None:
        self._kept.add(row)
        self._near.add(row)
        canonical = self._pages[row].canonical
        for key in self._keys(row) + ([("names", canonical)] if canonical is not None else []):
            if len(rows := self._by_key[key]) < CROWD:
                rows.append(row)

    def _candidates(self, row: int) -> list[int]:
        """The kept pages that it might be a copy of, the likeliest first."""
        page = self._pages[row]
        linked = [self._row_of[page.canonical]] if page.canonical in self._row_of else []
        linked += self._by_key.get(("names", page.hash), ())
        rows = [other for other in linked if self._is_comparable_by_a_link(row, other)]
        rows += [other for key in self._keys(row) for other in self._by_key.get(key, ())]
        rows += [] if self._settings.exact_only else self._worth_a_proof(row, self._near.within_distance(row))
        return [other for other in dict.fromkeys(rows) if other in self._kept]

    def _worth_a_proof(self, row: int, others: list[int]) -> list[int]:
        """The proof is slow for long pages, and there noise is too small a part to make a copy's sketch differ much."""
        statements = self._statements.get(self._pages[row].hash)
        return self._near.close_among(row, others) if statements and statements.is_long else others

    def _is_comparable_by_a_link(self, row: int, other: int) -> bool:
        page, linked = self._pages[row], self._pages[other]
        if page.sketch and linked.sketch and not self._settings.exact_only:
            return page.variant == linked.variant
        return self._exact[row] == self._exact[other]

    def _says_all(self, row: int, other: int) -> bool:
        own, theirs = (self._statements.get(self._pages[each].hash) for each in (row, other))
        return own is not None and theirs is not None and own.cover(theirs)

    def _is_copy(self, row: int, other: int) -> bool:
        """A kept page does not leave for one that says more, or a visit would remove it though nothing changed."""
        page = self._pages[row]
        may_say_less = not page.was_kept or _has_better_address(self._pages[other], page)
        return self._says_all(other, row) and (may_say_less or self._says_all(row, other))

    def _names(self, row: int) -> bool:
        return row in self._close or self._pages[row].similar_to is not None

    def _kept_for(self, row: int) -> int:
        while row in self._originals:
            row = self._originals[row]
        return row

    def _reason(self, row: int, original: int) -> tuple[Cause, str]:
        if self._pages[row].canonical == self._pages[original].hash:
            return Cause.CANONICAL_ELSEWHERE, "rel=canonical"
        if self._exact[row] == self._exact[original]:
            return Cause.EXACT_COPY, "exact copy"
        return Cause.NEAR_COPY, f"near-duplicate at distance {self._near.distance(row, original)}"
