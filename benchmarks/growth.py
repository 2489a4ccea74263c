"""One round of real pages on large stores: how the other stages compare with fetch and parse, and the memory used."""

from math import ceil

import numpy as np
import pyarrow.compute as pc

from benchmarks.support import report
from benchmarks.support.big_store import big_store
from benchmarks.support.corpus import corpus
from benchmarks.support.crawls import ENGINES, STAGES, Crawl
from benchmarks.support.graphs import true_rank
from benchmarks.support.nginx import nginx
from benchmarks.support.places import workspace
from benchmarks.support.web import Web

PAGES_FROM_A_HOST = 840  # half of its pages, so that the round also finds new URLs
TARGETS = {"embedded": (1, 4), "spark": (3, 8)}  # the other stages as a multiple of fetch and parse; GB


def rank_error(crawl: Crawl) -> float:
    """Against PageRank worked out here. No page of these stores has a second version."""
    edges, state = crawl.table("edges", "source", "targets").sort_by("source"), crawl.table("state", "seq", "rank")
    degrees = np.zeros(len(state), np.int64)
    degrees[edges["source"].to_numpy()] = pc.list_value_length(edges["targets"]).to_numpy()
    targets = pc.list_flatten(edges["targets"]).to_numpy().astype(np.int32)
    exact = true_rank(np.append(0, np.cumsum(degrees)), targets, len(state))
    return np.abs(exact[state["seq"].to_numpy()] - state["rank"].fill_null(0).to_numpy()).sum()


def main() -> None:
    parser = report.options(__doc__, ENGINES)
    parser.add_argument("--urls", type=int, nargs="+", default=[1_000_000, 10_000_000], help="the stores' sizes")
    parser.add_argument("--pages", type=int, default=50_000, help="in the round")
    parser.add_argument("--port", type=int, default=18477, help="nginx's; it is part of the stores' URLs")
    parser.add_argument("--prepare", action="store_true", help="only make the pages and stores")
    args = parser.parse_args()
    if min(args.urls) < max(2 * args.pages, 1000):
        parser.error("a store needs at least 1,000 URLs, and twice as many as the round has pages")
    pages = corpus(ceil(args.pages / PAGES_FROM_A_HOST))
    wanted = [f"http://{host}:{args.port}{path}" for path in pages.paths[::2] for host in pages.addresses][: args.pages]
    stores = {size: big_store(size, wanted) for size in args.urls}
    if args.prepare:
        return
    report.heading(f"Growth: a round of {len(wanted):,} pages")
    columns, largest = {}, {}
    with (
        workspace("growth", args.keep) as folder,
        Web() as web,
        nginx(folder, pages.root, pages.addresses, args.port) as server,
    ):
        for engine in args.only:
            for size, store in sorted(stores.items()):
                name, shape = f"{engine}, {size:,}", {"size": len(wanted)}
                crawl = Crawl(folder / f"{engine}-{size}", store.seeds, web.dns.address, engine=engine, round=shape)
                store.copy_to(crawl)
                cost = crawl.run("--rounds", 1)
                report.require_pages(f"{name}, by nginx's log,", server.take_served(), wanted)
                report.require_pages(name, crawl.fetched(), wanted)
                seconds, figures = crawl.seconds(), crawl.rounds()[-1].figures
                core = seconds["fetch"] + seconds["parse"]
                others = sum(seconds[stage] for stage in STAGES) - core
                largest[engine] = others / core, cost.memory / 2**30
                columns[name] = {
                    "Links in the store": f"{store.commit['figures']['links']:,}",
                    "New URLs": f"{figures['new_urls']:,}",
                    "PageRank iterations": str(figures.get("rank_iterations", 0)),
                    "Drift since a full ranking": f"{figures['rank_drift']:.4f}",
                    "Error of the ranks, summed over all URLs": f"{rank_error(crawl):.4f}",
                    "Wall time, s": f"{cost.wall:.1f}",
                    **crawl.stage_rows(cost),
                    "Fetch and parse, s": f"{core:.1f}",
                    "The other stages, s": f"{others:.1f}",
                    "Peak memory, GB": f"{cost.memory / 2**30:.2f}",
                }
                report.progress(f"{name}: {core:.1f} s for fetch and parse, {others:.1f} s for the other stages")
        print("Every round got the same pages, each once.")
        report.table(columns)
        for engine, (ratio, memory) in largest.items():
            (most, gigabytes), run = TARGETS[engine], f"{engine} on {max(stores):,} URLs"
            report.target(f"{run}, other stages at most {most} x fetch and parse", f"{ratio:.2f} x", ratio <= most)
            report.target(f"{run}, within {gigabytes} GB", f"{memory:.2f} GB", memory <= gigabytes)


if __name__ == "__main__":
    main()
