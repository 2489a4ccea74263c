"""PageRank of a whole graph, worked out without the crawler."""

import numpy as np
from scipy.sparse import csc_array

DAMPING = 0.85


def true_rank(starts: np.ndarray, targets: np.ndarray, size: int, jump: np.ndarray | None = None) -> np.ndarray:
    """Page `i` links to `targets[starts[i]:starts[i + 1]]`. Pages past the end of `starts` have no links."""
    degrees = np.maximum(np.diff(starts), 1)
    links = csc_array((np.ones(len(targets)), targets, starts.astype(targets.dtype)), shape=(size, len(degrees)))
    jump = np.full(size, 1 / size) if jump is None else jump / jump.sum()
    ranks, change = jump, 1.0
    while change > 1e-7:
        following = DAMPING * (links @ (ranks[: len(degrees)] / degrees))
        following += (1 - following.sum()) * jump
        ranks, change = following, np.abs(following - ranks).sum()
    return ranks
