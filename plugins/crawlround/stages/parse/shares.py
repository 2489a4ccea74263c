"""Cuts a round's answers into shares for the tasks that parse them."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_table
from crawlround.store.schemas import OUTCOMES

_BYTES_FOR_ANY_ANSWER = 2_000  # what it costs whatever its size, in bytes of WARC record that cost as much


class Piece(NamedTuple):
    path: str
    first_row: int
    rows: int


Share = list[Piece]


def share_out(files: Files, paths: list[str], slots: int, fewest: int, most: float) -> list[Share]:
    """A full share has from `fewest` to `most` answers of average size."""
    lengths = [read_table(files, [path], OUTCOMES, ["warc_length"])[0].fill_null(0).to_numpy() for path in paths]
    total = sum(map(len, lengths))
    if not total:
        return []
    count = min(slots * max(1, math.ceil(total / most / slots)), max(1, total // fewest))
    # Where slots take several turns, the last shares are small, so that no slot idles for long at the end.
    sizes = [4] * count if count <= slots else [4] * (count - slots) + [2] * slots + [1] * (2 * slots)
    whole_cost = sum(int(each.sum()) for each in lengths) + total * _BYTES_FOR_ANY_ANSWER
    ends = np.cumsum(sizes) * whole_cost / sum(sizes)
    shares: list[Share] = [[] for _ in sizes]
    cost_so_far = 0
    for path, each in zip(paths, lengths, strict=True):
        costs = each + _BYTES_FOR_ANY_ANSWER
        numbers = ends.searchsorted(cost_so_far + np.cumsum(costs) - costs, "right")
        for number, first_row, rows in zip(*np.unique(numbers, return_index=True, return_counts=True), strict=True):
            shares[number].append(Piece(path, int(first_row), int(rows)))
        cost_so_far += int(costs.sum())
    return [share for share in shares if share]


def read_share(files: Files, share: Share) -> pa.Table:
    return pa.concat_tables(read_table(files, [path], OUTCOMES).slice(first, rows) for path, first, rows in share)
