"""How much true PageRank, spam and of one topic each strategy gathers from made-up graphs. Timing plays no part."""

import random
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.support import report, toolbox
from benchmarks.support.crawls import Crawl
from benchmarks.support.graphs import true_rank
from benchmarks.support.places import IMAGES, workspace
from benchmarks.support.spammy_web import Graph, spammy_graph
from benchmarks.support.topical_web import topical_wiki
from benchmarks.support.web import Web

CONTENDERS = {
    "pagerank": {"strategy": "pagerank"},
    "pagerank-seeds": {"strategy": "pagerank", "rank": {"teleport": "seeds"}},
    "opic": {"strategy": "opic"},
    "bfs": {"strategy": "bfs"},
    "dfs": {"strategy": "dfs"},
    "large-site": {"strategy": "large-site"},
}


def serve(graph: Graph, web: Web) -> list[str]:
    """Returns each page's URL."""
    urls: list[str] = []

    def links(paths: dict[str, int], path: str) -> list[str] | None:
        return [urls[target] for target in graph.links[paths[path]]] if path in paths else None

    for number, pages in enumerate(graph.sites):
        paths = {f"/page/{page:x}" if page != pages[0] else "/": page for page in pages}
        site = web.site(f"site{number}.test", partial(links, paths))
        urls += [site.origin + path for path in paths]
    return urls


def main() -> None:
    parser = report.options(__doc__, [*CONTENDERS, "focus"])
    parser.add_argument("--pages", type=int, default=6000, help="in the graph; each strategy fetches half")
    parser.add_argument("--round-size", type=int, default=100, help="round.size")
    parser.add_argument("--graph", type=int, default=0, help="the random seed of the graph")
    parser.add_argument("--plot", type=Path, default=IMAGES / "strategies.png", help="where to draw")
    args = parser.parse_args()
    compare_on_a_topic(args)
    if names := [name for name in args.only if name in CONTENDERS]:
        compare_on_rank(args, names)


def compare_on_a_topic(args: Namespace) -> None:
    wiki, budget = topical_wiki(args.pages, random.Random(args.graph)), args.pages // 15
    wanted, figures = sum(wiki.is_on_topic), {}
    report.heading(f"Strategies: a topic of {wanted:,} pages among {args.pages:,}, with a budget of {budget:,}")
    with workspace("strategies-topic", args.keep) as folder, Web() as web:
        bodies = {f"/page/{number}": body for number, body in enumerate(wiki.pages)}
        site = web.site("wiki.test", lambda path: () if path in bodies else None)
        site.bodies = bodies
        for name in args.only:
            own = {"focus": {"about": wiki.about}} if name == "focus" else CONTENDERS[name] | {"round": {"size": 25}}
            crawl = Crawl(folder / name, site.pages(1), web.dns.address, budget={"pages": budget}, **own)
            crawl.run()
            found = sum(wiki.is_on_topic[int(url.rpartition("/")[2])] for url in crawl.fetched())
            figures[name] = {"Of the topic's pages, found": f"{found / wanted:.1%}"}
    report.table(figures)


def compare_on_rank(args: Namespace, names: list[str]) -> None:
    graph, budget = spammy_graph(args.pages, random.Random(args.graph)), args.pages // 2
    size = len(graph.links)
    rank = true_rank(np.cumsum([0, *map(len, graph.links)]), np.concatenate(graph.links), size)
    is_spam = np.arange(size) >= graph.honest
    report.heading(f"Strategies: {size:,} pages on {len(graph.sites)} sites, in rounds of {args.round_size}")
    print(f"Spam is {is_spam.mean():.0%} of the pages, and has {rank[is_spam].sum():.0%} of the true rank.")
    orders = {}
    with workspace("strategies", args.keep) as folder, Web() as web:
        urls = serve(graph, web)
        numbers, seeds = {url: page for page, url in enumerate(urls)}, [urls[page] for page in graph.seeds]
        for name in names:
            web.forget()
            settings = {"scope": {"follow": "any"}, "round": {"size": args.round_size}, **CONTENDERS[name]}
            crawl = Crawl(folder / name, seeds, web.dns.address, **settings)
            crawl.run("--max-pages", budget)
            fetched = crawl.fetched()
            report.require_pages(f"{name}, by the servers' logs,", web.served(), fetched)
            if len(fetched) != budget:
                raise SystemExit(f"{name} fetched {len(fetched):,} pages, not {budget:,}.")
            orders[name] = np.array([numbers[url] for url in fetched])
            report.progress(f"{name} has finished")
    print(f"Every strategy fetched {budget:,} distinct pages.")
    orders["true ranks known"] = np.argsort(-rank, kind="stable")[:budget]  # the ceiling for true PageRank

    counts = np.arange(1, budget + 1)
    honest_rank = np.where(is_spam, 0, rank) / rank[~is_spam].sum()
    measures = {
        "True PageRank gathered": lambda order: rank[order].cumsum(),
        "Honest pages' rank gathered": lambda order: honest_rank[order].cumsum(),
        "Spam among the pages fetched": lambda order: is_spam[order].cumsum() / counts,
    }
    marks = [budget // 5, budget // 2, budget]
    report.table(
        {
            name: {
                f"{title}, at {n:,}": f"{share(order)[n - 1]:.1%}" for title, share in measures.items() for n in marks
            }
            for name, order in orders.items()
        }
    )
    panels = []
    for title, share in measures.items():
        lines = {name: (counts.tolist(), (100 * share(order)).tolist()) for name, order in orders.items()}
        panels.append({"title": title, "x": f"pages fetched, of {size:,}", "y": "%", "lines": lines})
    toolbox.plot(args.plot, panels)


if __name__ == "__main__":
    main()
