"""Ranks the link graph, with the round's links in it, starting from the previous ranks."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlround.rank.pagerank import DAMPING, LinkBlock, Vector, iterate, spreader
from crawlround.stages.pagerank.stripes import stored_links, striped_spreader
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_batches, write_table
from crawlround.work.context import StageContext
from crawlround.work.tables import SCHEMAS

# A small graph is cheap to settle fully, and then pages that are alike tie exactly, whatever their earlier ranks.
_SMALL_GRAPH, _SMALL_GRAPH_TOLERANCE = 10_000, 1e-13
_LINKS_IN_A_BLOCK = 1 << 24

_OUTSIDE = """
    SELECT seq FROM state WHERE status = 'source' OR cause = {Cause.OUT_OF_SCOPE}
    UNION ALL
    SELECT n.seq FROM page_outcomes v
    JOIN (SELECT hash, seq FROM state UNION ALL SELECT hash, seq FROM discovered) n ON v.hash = n.hash
    WHERE v.outcome IN ('sitemap', 'feed') OR v.cause = {Cause.OUT_OF_SCOPE}
"""


def pagerank(context: StageContext) -> None:
    if context.plan.kind == "replay" or (context.plan.round - 1) % context.settings.rank.every == 0:
        rank_graph(context, context.plan.next_seq + context.markers["parse"].figures["new_urls"])


def rank_graph(context: StageContext, size: int) -> None:
    """Writes `ranks` for a graph of `size` URLs."""
    settings, files = context.settings.rank, context.files
    live, previous, is_seed = np.full(size, -1, np.int32), np.zeros(size), np.zeros(size, bool)
    for batch in read_batches(files, context.paths("state"), ["seq", "version", "rank", "seed"], 1 << 20):
        seq = batch["seq"].to_numpy()
        live[seq] = np.nan_to_num(batch["version"].to_numpy(zero_copy_only=False), nan=-1)
        previous[seq] = np.nan_to_num(batch["rank"].to_numpy(zero_copy_only=False))
        is_seed[seq] = batch["seed"].to_numpy(zero_copy_only=False)
    for batch in read_batches(files, context.paths("new_edges"), ["source"]):
        live[batch["source"].to_numpy()] = context.work.commit
    is_node = np.ones(size, bool)
    for batch in read_batches(files, context.write("outside", _OUTSIDE)):
        is_node[batch["seq"].to_numpy()] = False
    nodes = int(is_node.sum())
    if not nodes:
        return
    jump = is_seed & is_node if settings.teleport == "seeds" and (is_seed & is_node).any() else is_node
    start = np.where(previous > 0, previous, (1 - DAMPING) / nodes) * is_node
    tolerance = min(settings.tolerance, _SMALL_GRAPH_TOLERANCE) if size < _SMALL_GRAPH else settings.tolerance
    with _spreading(context, live, is_node) as spread:
        ranking = iterate(spread, jump.astype(np.float64), start, tolerance, settings.max_iterations)
    context.figures["rank_iterations"] = ranking.iterations
    if ranking.change > settings.tolerance:
        context.warnings.append(f"PageRank had not converged after rank.max_iterations ({settings.max_iterations}).")
    ranks = pa.table([np.flatnonzero(is_node), ranking.ranks[is_node].astype(np.float32)], SCHEMAS["ranks"])
    context.put("ranks", write_table(files, context.attempt.path("ranks", 0), ranks))


def _spreading(
    context: StageContext, live: NDArray[np.int32], is_node: NDArray[np.bool_]
) -> AbstractContextManager[Callable[[Vector], Vector]]:
    paths, limit = context.paths("edges") + context.paths("new_edges"), context.settings.rank.driver_edges
    if len(live) ** 2 > limit and sum((links := stored_links(context.files, paths)).values()) > limit:
        return striped_spreader(context.engine, context.attempt.folder("stripes"), links, live, is_node)
    return nullcontext(spreader(link_blocks(context.files, paths, live, is_node), len(live)))


def link_blocks(
    files: Files, paths: list[str], live: NDArray[np.int32], is_node: NDArray[np.bool_]
) -> Iterator[LinkBlock]:
    """The live links between nodes. `live` has each page's version."""
    index_type = np.int32 if len(live) < 2**31 else np.int64
    waiting: list[LinkBlock] = []
    for batch in read_batches(files, paths, size=1 << 15):
        sources, lists = batch["source"].to_numpy(), batch["targets"]
        starts = lists.offsets.to_numpy()
        targets = lists.values.to_numpy()[starts[0] : starts[-1]].astype(index_type)
        is_live = (live[sources] == batch["version"].to_numpy()) & is_node[sources]
        waiting.append(LinkBlock(sources, starts - starts[0], targets).among(is_live, is_node))
        if sum(len(block.targets) for block in waiting) > _LINKS_IN_A_BLOCK:
            yield LinkBlock.joined(waiting)
            waiting = []
    if waiting:
        yield LinkBlock.joined(waiting)
