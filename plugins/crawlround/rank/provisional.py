"""Brings a large graph's ranks up to date with a few pages' links, without iterating over all of it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crawlround.rank.pagerank import DAMPING, Vector


def drift_of(previous: Vector, is_node: NDArray[np.bool_], relinked: NDArray[np.integer]) -> float:
    """How much of a graph has changed: the rank of the pages whose links were read anew, plus the share of new URLs."""
    return float(previous[relinked].sum() + np.count_nonzero(is_node & (previous == 0)) / np.count_nonzero(is_node))


def provisional_ranks(
    spread: Callable[[Vector], Vector], jump: Vector, previous: Vector, was_read: NDArray[np.bool_]
) -> Vector:
    """`spread` follows the new links only. `was_read` marks the pages whose links `previous` has counted already.

    New URLs get the share of a random jump, and rank goes one step along the new links. Left out is what the pages that
    gain would pass on in turn, and what a page takes back when it drops a link.
    """
    is_new = previous == 0
    landing = jump[~is_new].sum() or jump.sum()
    ranks = np.where(is_new, jump * ((1 - DAMPING * previous[was_read].sum()) / landing), previous)
    gained = spread(np.where(was_read, 0, ranks))
    if (passed_on_before := np.where(was_read, ranks, 0)).any():
        gained += spread(passed_on_before) * is_new
    ranks += DAMPING * gained
    return ranks / ranks.sum()
