"""PageRank for a graph that one task can hold. Where most URLs are fetched, it is several times as fast as blocks."""

from collections.abc import Iterator

import numpy as np

from crawlround.config.model import Rank
from crawlround.rank.pagerank import DAMPING, LinkBlock, iterate, spreader
from crawlround.stages.pagerank.graph import Nodes, Ranked, read_links, starting_ranks
from crawlround.store.fs.base import Files


def rank_in_memory(files: Files, facts: list[str], edges: list[str], size: int, settings: Rank, folder: str) -> Ranked:
    nodes = Nodes.read(files, facts, size)
    if not nodes.is_node.any():
        return Ranked({})
    jump = nodes.is_seed if settings.teleport == "seeds" and nodes.is_seed.any() else nodes.is_node
    start = starting_ranks(nodes.previous, int(nodes.is_node.sum())) * nodes.is_node
    links = LinkBlock.joined(list(_live_links(files, edges, nodes)))
    ranking = iterate(
        spreader(links, size), jump.astype(np.float64), start, settings.tolerance, settings.max_iterations
    )
    written = nodes.write_ranks(files, f"{folder}/0.parquet", ranking.ranks)
    passed_on = ranking.ranks[links.sources].sum()
    return Ranked(written, ranking.iterations, float(ranking.change), float((1 - DAMPING * passed_on) / jump.sum()))


def _live_links(files: Files, edges: list[str], nodes: Nodes) -> Iterator[LinkBlock]:
    for links, versions in read_links(files, [(path, None) for path in edges]):
        links.targets = links.targets.astype(np.int32)
        yield links.among(nodes.live[links.sources] == versions, nodes.is_node)
