"""PageRank's sums for a graph that is too large for one process. The links stay in files, and tasks read them.

The links are dealt once into stripes by their target. In each iteration the driver writes the ranks, and the task of
each stripe returns what its own pages receive. So the driver holds, sends and receives one vector at a time.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from crawlround.engines.base import Engine
from crawlround.rank.pagerank import LinkBlock, Vector
from crawlround.store.fs.base import Files
from crawlround.store.parquet import TableWriter, footer, read_batches

# A row for each page that links into the stripe. `degree` counts all its links; a target is its seq // stripes.
_STRIPE = pa.schema([("source", pa.int64()), ("degree", pa.int32()), ("targets", pa.list_(pa.int64()))])
_LINKS_IN_A_TASK = 50_000_000
_MOST_STRIPES = 64  # each one's task reads the whole vector
_ROWS_IN_A_BATCH = 1 << 16

RowGroup = tuple[str, int]


@dataclass(frozen=True)
class _Graph:
    files: Files
    folder: str
    size: int
    stripes: int

    def save(self, name: str, vector: NDArray) -> None:
        self.files.write(f"{self.folder}/{name}", vector.tobytes())

    def load(self, name: str, kind: type) -> NDArray:
        return np.frombuffer(self.files.read(f"{self.folder}/{name}"), kind)


def stored_links(files: Files, paths: list[str]) -> dict[RowGroup, int]:
    """How many links each piece of the `edges` files holds, those of replaced versions included."""
    counts: dict[RowGroup, int] = {}
    for path in paths:
        about = footer(files, path)
        column = next(n for n in range(about.num_columns) if about.schema.column(n).path.startswith("targets"))
        counts |= {(path, n): about.row_group(n).column(column).num_values for n in range(about.num_row_groups)}
    return counts


@contextmanager
def striped_spreader(
    engine: Engine, folder: str, links: dict[RowGroup, int], live: NDArray[np.int32], is_node: NDArray[np.bool_]
) -> Iterator[Callable[[Vector], Vector]]:
    """Gives the same function as `rank.pagerank.spreader`. `live` has each page's version."""
    count = max(engine.slots, math.ceil(sum(links.values()) / _LINKS_IN_A_TASK))
    graph = _Graph(engine.files, folder, len(live), min(count, _MOST_STRIPES))
    try:
        graph.save("live", np.where(is_node, live, -1).astype(np.int32))
        graph.save("is_node", is_node)
        dealt = engine.map(partial(_deal, graph), list(enumerate(_shared_out(links, count))))
        stripes = [(n, [paths[n] for paths in dealt if n in paths]) for n in range(graph.stripes)]

        def spread(ranks: Vector) -> Vector:
            graph.save("ranks", ranks)
            received = np.empty(graph.size)
            for stripe, sums in enumerate(engine.map(partial(_receive, graph), stripes)):
                received[stripe :: graph.stripes] = sums
            return received

        yield spread
    finally:
        with suppress(OSError):
            engine.files.remove(folder)


def _shared_out(links: dict[RowGroup, int], count: int) -> list[list[RowGroup]]:
    largest_first = sorted(links, key=lambda piece: -links[piece])
    return [sorted(largest_first[task::count]) for task in range(min(count, len(links)))]


def _deal(graph: _Graph, task: tuple[int, list[RowGroup]]) -> dict[int, str]:
    number, pieces = task
    paths = [f"{graph.folder}/{stripe}/{number}.parquet" for stripe in range(graph.stripes)]
    with ExitStack() as stack:
        writers = [stack.enter_context(TableWriter(graph.files, path, _STRIPE)) for path in paths]
        for block in _live_links(graph, pieces):
            degrees = np.diff(block.starts)
            rows = np.repeat(np.arange(len(degrees)), degrees)
            places, stripes = np.divmod(block.targets, graph.stripes)
            for stripe, writer in enumerate(writers):
                chosen = stripes == stripe
                linking, firsts = np.unique(rows[chosen], return_index=True)
                if len(linking):
                    targets = pa.ListArray.from_arrays(np.append(firsts, chosen.sum()), places[chosen])
                    writer.add_table(pa.table([block.sources[linking], degrees[linking], targets], _STRIPE.names))
    return {stripe: path for stripe, path in enumerate(paths) if writers[stripe].written}


def _live_links(graph: _Graph, pieces: list[RowGroup]) -> Iterator[LinkBlock]:
    live, is_node = graph.load("live", np.int32), graph.load("is_node", np.bool_)
    for path, group in pieces:
        with graph.files.open(path) as stream:
            for batch in pq.ParquetFile(stream, pre_buffer=False).iter_batches(
                _ROWS_IN_A_BATCH, [group], use_threads=False
            ):
                block = _as_block(batch)
                yield block.among(live[block.sources] == batch["version"].to_numpy(), is_node)


def _receive(graph: _Graph, task: tuple[int, list[str]]) -> Vector:
    stripe, paths = task
    ranks = graph.load("ranks", np.float64)
    received = np.zeros(len(range(stripe, graph.size, graph.stripes)))
    for batch in read_batches(graph.files, paths, size=_ROWS_IN_A_BATCH):
        block = _as_block(batch)
        shares = ranks[block.sources] / batch["degree"].to_numpy()
        np.add.at(received, block.targets, np.repeat(shares, np.diff(block.starts)))
    return received


def _as_block(batch: pa.RecordBatch) -> LinkBlock:
    starts = batch["targets"].offsets.to_numpy()
    targets = batch["targets"].values.to_numpy()[starts[0] : starts[-1]]
    return LinkBlock(batch["source"].to_numpy(), starts - starts[0], targets)
