import numpy as np
import pytest

from crawlround.rank import pagerank
from crawlround.rank.pagerank import DAMPING, LinkBlock, iterate, spreader


def block(links):
    starts = np.cumsum([0, *map(len, links.values())])
    return LinkBlock(np.array(list(links), int), starts, np.array([t for ts in links.values() for t in ts], np.int32))


def solved(links, size, jump):
    """The exact answer, from the linear system."""
    moves = np.tile(jump / jump.sum(), (size, 1))
    for source, targets in links.items():
        if targets:
            moves[source] = np.isin(np.arange(size), targets) / len(targets)
    return np.linalg.solve(np.eye(size) - DAMPING * moves.T, (1 - DAMPING) * jump / jump.sum())


@pytest.mark.parametrize("scipy_from", [0, 10**9])
@pytest.mark.parametrize("seed", range(4))
def test_iteration_reaches_the_exact_ranks(monkeypatch, seed, scipy_from):
    monkeypatch.setattr(pagerank, "_SCIPY_FROM", scipy_from)
    chance, size = np.random.default_rng(seed), 60
    links = {source: chance.choice(size, chance.integers(0, 6), replace=False).tolist() for source in range(50)}
    jump = np.ones(size) if seed % 2 else (np.arange(size) < 3).astype(float)
    halves = [block(dict(list(links.items())[start : start + 25])) for start in (0, 25)]
    blocks = [half.among(np.ones(25, bool), np.ones(size, bool)) for half in halves]
    ranking = iterate(spreader(LinkBlock.joined(blocks), size), jump, chance.random(size), 1e-12, 500)
    assert ranking.ranks == pytest.approx(solved(links, size, jump), abs=1e-10)


def test_among_drops_old_rows_and_links_to_outsiders():
    kept = block({0: [1, 2], 1: [2], 2: [0], 3: [0, 1]}).among(
        np.array([1, 1, 0, 1], bool), np.array([1, 1, 0, 1], bool)
    )
    assert (kept.sources.tolist(), kept.starts.tolist(), kept.targets.tolist()) == ([0, 3], [0, 1, 3], [1, 0, 1])


def test_the_cap_on_iterations():
    ranking = iterate(spreader(block({0: [1], 1: [0]}), 2), np.ones(2), np.array([1.0, 0.0]), 1e-9, 3)
    assert ranking.iterations == 3 and ranking.change > 1e-9
