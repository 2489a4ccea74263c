"""Which rows of a table a reader wants."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

Mask = NDArray[np.bool_]

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MOST_SLOT_BITS = 26


class Numbers:
    """A set of 64-bit numbers."""

    def __init__(self, values: ArrayLike) -> None:
        self.sorted: NDArray[np.int64] = np.unique(np.asarray(values, np.int64))

    def __len__(self) -> int:
        return len(self.sorted)

    def __reduce__(self) -> tuple[type, tuple[NDArray[np.int64]]]:
        return Numbers, (self.sorted,)

    def any_between(self, lowest: ArrayLike, highest: ArrayLike) -> Mask:
        """For each range, with both its ends."""
        return np.searchsorted(self.sorted, highest, "right") > np.searchsorted(self.sorted, lowest, "left")

    def among(self, values: NDArray[np.int64]) -> Mask:
        # Most values are absent, and a table of slots rules those out ten times as fast as a search.
        found = self._is_taken[self._slots(values)]
        found[found] = self.any_between(values[found], values[found])
        return found

    @cached_property
    def _bits(self) -> int:
        return min(len(self).bit_length() + 5, _MOST_SLOT_BITS)

    @cached_property
    def _is_taken(self) -> Mask:
        taken = np.zeros(1 << self._bits, bool)
        taken[self._slots(self.sorted)] = True
        return taken

    def _slots(self, values: NDArray[np.int64]) -> NDArray[np.int64]:
        return ((values.view(np.uint64) * _MIXER) >> np.uint64(64 - self._bits)).view(np.int64)


@dataclass(frozen=True)
class Condition:
    """`test` is given rows with these columns. It must be picklable."""

    columns: tuple[str, ...]
    test: Callable[[pa.Table], Mask]


class Span(NamedTuple):
    """A range of a column's values, with both its ends."""

    column: str
    lowest: int = -(2**63)
    highest: int = 2**63 - 1


@dataclass(frozen=True)
class Wanted:
    """The rows that meet all that is given. Sorted tables are read only where these hosts lie."""

    hosts: Numbers | None = None
    column: str | None = None  # which has one of `values`
    values: Numbers | None = None
    condition: Condition | None = None
    span: Span | None = None
    # By the id of a file's path, the only ones in which it can have a wanted row; see store/pointers.py
    row_groups: Mapping[int, Collection[int]] | None = None

    @classmethod
    def keys(cls, rows: pa.Table, column: str = "hash") -> "Wanted":
        """Those with the host and `column` of one of these rows."""
        rows = rows.select(["host", column]).drop_null()
        return cls(Numbers(rows["host"].to_numpy()), column, Numbers(rows[column].to_numpy()))

    @classmethod
    def among(cls, column: str, values: Iterable[int], hosts: Iterable[int] | None = None) -> "Wanted":
        return cls(None if hosts is None else Numbers(list(hosts)), column, Numbers(list(values)))

    @classmethod
    def versions(cls, hashes: ArrayLike, versions: ArrayLike) -> "Wanted":
        """One version of each of these pages. Files lie in the order of commits, so the versions narrow them."""
        is_one = Condition(("hash", "version"), partial(_is_one_version, Numbers(_version_ids(hashes, versions))))
        return cls(column="version", values=Numbers(versions), condition=is_one)

    @classmethod
    def live(cls, state: pa.Table) -> "Wanted":
        """The versions that these rows of `state` name."""
        return cls.versions(numbers_of(state["hash"]), numbers_of(state["version"]))

    @property
    def is_nothing(self) -> bool:
        return any(numbers is not None and not len(numbers) for numbers in (self.hosts, self.values))

    @property
    def narrowing(self) -> list[str]:
        """The columns whose ranges can rule rows out."""
        return [name for name in (self.hosts is not None and "host", self.column, self.span and self.span[0]) if name]

    @property
    def columns(self) -> list[str]:
        """Those that decide."""
        return list(dict.fromkeys([*self.narrowing, *(self.condition.columns if self.condition else ())]))

    def may_lie_in(self, column: str, lowest: ArrayLike, highest: ArrayLike) -> Mask:
        """For each range of a column's values, whether a wanted row can be there."""
        possible = np.ones(np.shape(lowest), bool)
        if self.span and column == self.span.column:
            possible &= (np.asarray(highest) >= self.span.lowest) & (np.asarray(lowest) <= self.span.highest)
        if column == "host" and self.hosts is not None:
            possible &= self.hosts.any_between(lowest, highest)
        if column == self.column and self.values is not None:
            possible &= self.values.any_between(lowest, highest)
        return possible

    def mask(self, rows: pa.Table) -> Mask:
        """`rows` has `columns`."""
        mask = np.ones(len(rows), bool)
        if self.span:
            values = numbers_of(rows[self.span.column])
            mask &= (values >= self.span.lowest) & (values <= self.span.highest)
        for name, numbers in (("host", self.hosts), (self.column, self.values)):
            if numbers is not None and mask.any():
                mask &= has_one_of(rows[name], numbers)
        return mask & self.condition.test(rows) if self.condition and mask.any() else mask


def _version_ids(hashes: ArrayLike, versions: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(hashes, np.int64) ^ (np.asarray(versions, np.uint64) * _MIXER).view(np.int64)


def _is_one_version(ids: Numbers, rows: pa.Table) -> Mask:
    return ids.among(_version_ids(numbers_of(rows["hash"]), numbers_of(rows["version"])))


def numbers_of(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """With 0 for null."""
    return (column.fill_null(0) if column.null_count else column).to_numpy().astype(np.int64, copy=False)


def has_one_of(column: pa.ChunkedArray, numbers: Numbers) -> Mask:
    if column.null_count == len(column):
        return np.zeros(len(column), bool)
    found = numbers.among(numbers_of(column))
    return found & is_set(column) if column.null_count else found


def is_set(column: pa.ChunkedArray) -> Mask:
    if column.null_count in (0, len(column)):
        return np.full(len(column), not column.null_count)
    return column.is_valid().to_numpy()


def is_one_of(column: pa.ChunkedArray, *values: str | bool) -> Mask:
    import pyarrow.compute as pc

    return pc.is_in(column, pa.array(values, column.type)).to_numpy()
