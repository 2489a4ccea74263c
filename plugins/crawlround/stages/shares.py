"""Cuts a round's answers into shares that take equally long to parse."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.store.files import Files
from crawlround.store.parquet import read_table
from crawlround.store.schemas import OUTCOMES

_BYTES_FOR_ANY_ANSWER = 2_000  # what it costs whatever its size, in bytes of WARC record that cost as much


class Piece(NamedTuple):
    path: str
    first_row: int
    rows: int


Share = list[Piece]


def share_out(files: Files, paths: list[str], slots: int, fewest: int, most: float) -> list[Share]:
    """In a number that keeps every slot busy to the end. On average, a share has from `fewest` to `most` answers."""
    lengths = [read_table(files, [path], OUTCOMES, ["warc_length"])[0].fill_null(0).to_numpy() for path in paths]
    total = sum(map(len, lengths))
    if not total:
        return []
    count = min(slots * max(1, math.ceil(total / most / slots)), max(1, total // fewest))
    whole_cost = sum(int(each.sum()) for each in lengths) + total * _BYTES_FOR_ANY_ANSWER
    shares: list[Share] = [[] for _ in range(count)]
    cost_so_far = 0
    for path, each in zip(paths, lengths, strict=True):
        costs = each + _BYTES_FOR_ANY_ANSWER
        numbers = (cost_so_far + np.cumsum(costs) - costs) * count // whole_cost
        for number, first_row, rows in zip(*np.unique(numbers, return_index=True, return_counts=True), strict=True):
            shares[number].append(Piece(path, int(first_row), int(rows)))
        cost_so_far += int(costs.sum())
    return [share for share in shares if share]


def read_share(files: Files, share: Share) -> pa.Table:
    return pa.concat_tables(read_table(files, [path], OUTCOMES).slice(first, rows) for path, first, rows in share)
