"""PageRank by power iteration, for a graph that one process can hold."""

from collections.abc import Callable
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
        if not blocks:
            return LinkBlock(np.zeros(0, int), np.zeros(1, int), np.zeros(0, int))
        degrees = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)])
        sources = np.concatenate([block.sources for block in blocks])
        return LinkBlock(sources, np.cumsum(degrees), np.concatenate([block.targets for block in blocks]))


@dataclass
class Ranking:
    ranks: Vector
    iterations: int
    change: float  # in the last iteration, summed over all pages


def spreader(links: LinkBlock, size: int) -> Callable[[Vector], Vector]:
    """Returns the function that gives what each page receives when all divide their rank among their links."""
    sources, targets, degrees = links.sources, links.targets, np.diff(links.starts)
    if len(targets) < _SCIPY_FROM:
        return lambda ranks: np.bincount(targets, np.repeat(ranks[sources] / degrees, degrees), size).astype(np.float64)
    from scipy.sparse import csc_array

    matrix = csc_array((np.ones(len(targets)), targets, links.starts.astype(targets.dtype)), shape=(size, len(sources)))
    return lambda ranks: matrix @ (ranks[sources] / degrees)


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
