"""PageRank by power iteration, over blocks of out-links that may lie in one process or many."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85
Vector = NDArray[np.float64]

_SCIPY_FROM = 200_000  # edges; below it, importing SciPy takes longer than it saves


@dataclass
class LinkBlock:
    """Page `sources[i]` links to `targets[starts[i]:starts[i + 1]]`. A page stands in one block only."""

    sources: NDArray[np.integer]
    starts: NDArray[np.integer]
    targets: NDArray[np.integer]

    def among(self, is_source: NDArray[np.bool_], is_node: NDArray[np.bool_]) -> "LinkBlock":
        """Without the rows not marked in `is_source`, links to what is no node, and rows left without links."""
        kept = np.repeat(is_source, np.diff(self.starts)) & is_node[self.targets]
        ends = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        has_links = np.diff(ends) > 0
        return LinkBlock(self.sources[has_links], np.append(ends[:-1][has_links], ends[-1]), self.targets[kept])

    @staticmethod
    def joined(blocks: list["LinkBlock"]) -> "LinkBlock":
        degrees = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)])
        sources = np.concatenate([block.sources for block in blocks])
        return LinkBlock(sources, np.cumsum(degrees), np.concatenate([block.targets for block in blocks]))


@dataclass
class Ranking:
    ranks: Vector
    iterations: int
    change: float  # in the last iteration, summed over all pages


def spreader(blocks: Iterable[LinkBlock], size: int) -> Callable[[Vector], Vector]:
    """Returns the function that gives what each page receives when all divide their rank among their links."""
    filled = [block for block in blocks if len(block.targets)]
    longest = max((len(block.targets) for block in filled), default=0)
    ones = np.ones(longest)  # shared, or the matrices' values would take twice the memory of the links
    parts = [(block.sources, np.diff(block.starts), _summer(block, size, ones)) for block in filled]

    def spread(ranks: Vector) -> Vector:
        received = np.zeros(size)
        for sources, degrees, summed in parts:
            received += summed(ranks[sources] / degrees)
        return received

    return spread


def _summer(block: LinkBlock, size: int, ones: Vector) -> Callable[[Vector], Vector]:
    if len(block.targets) < _SCIPY_FROM:
        degrees = np.diff(block.starts)
        return lambda shares: np.bincount(block.targets, np.repeat(shares, degrees), size).astype(np.float64)
    from scipy.sparse import csc_array

    arrays = ones[: len(block.targets)], block.targets, block.starts.astype(block.targets.dtype)
    return csc_array(arrays, shape=(size, len(block.sources))).dot


def iterate(
    spread: Callable[[Vector], Vector], jump: Vector, start: Vector, tolerance: float, max_iterations: int
) -> Ranking:
    """`jump` weighs where a random jump lands, and where pages without links send their rank."""
    jump = jump / jump.sum()
    ranks, change = start / start.sum(), 1.0
    for iteration in range(1, max_iterations + 1):
        following = DAMPING * spread(ranks)
        following += (1 - following.sum()) * jump
        change = np.abs(following - ranks).sum()
        ranks = following
        if change < tolerance:
            return Ranking(ranks, iteration, change)
    return Ranking(ranks, max_iterations, change)
