"""Loading a crawled corpus into real PostgreSQL and OpenSearch, against the time that crawling it took; and search."""

import os
import sys
from pathlib import Path

import psycopg
import yaml

from benchmarks.support import report
from benchmarks.support.corpus import corpus
from benchmarks.support.crawls import Crawl
from benchmarks.support.measure import Cost, measure
from benchmarks.support.nginx import nginx
from benchmarks.support.places import workspace
from benchmarks.support.web import Web
from tests.support.opensearch import opensearch
from tests.support.postgres import postgres

CONTENDERS = ("postgres", "opensearch", "search")
QUERIES = ("the", "sql index", "how to read a csv file")  # short words, which are the same on every host


def call(crawl: Crawl, command: str, *arguments: str, **variables: str) -> Cost:
    line = [Path(sys.executable).with_name("crawlround"), command, crawl.file, *arguments]
    return measure(line, crawl.folder / f"{command}.log", os.environ | variables)


def load(crawl: Crawl, kind: str, rows: str) -> Cost:
    """Into a new server with its default settings, so its time to warm up counts."""
    sink = {"type": kind, "connection": "out", "table" if kind == "postgres" else "index": "docs", "rows": rows}
    crawl.file.write_text(yaml.safe_dump(yaml.safe_load(crawl.file.read_text()) | {"sinks": {"out": sink}}))
    with postgres() if kind == "postgres" else opensearch(heap="2g", java_options="") as server:
        uri = server.new_database() if kind == "postgres" else server.uri
        cost = call(crawl, "sync", AIRFLOW_CONN_OUT=uri)
        report.progress((crawl.folder / "sync.log").read_text().splitlines()[-1])
        if kind == "postgres":
            with psycopg.connect(uri) as database:
                (count,) = database.execute("SELECT count(*) FROM docs").fetchone()
        else:
            count = server.client.count(index="docs")["count"]
    if rows == "documents" and count != crawl.store.latest().documents:
        raise SystemExit(f"{kind} holds {count:,} rows, and the store {crawl.store.latest().documents:,} documents.")
    return cost


def column(cost: Cost) -> dict[str, str]:
    return {
        "Wall time, s": f"{cost.wall:.2f}",
        "CPU of the command, s": f"{cost.cpu:.2f}",
        "Peak memory of the command, GB": f"{cost.memory / 2**30:.2f}",
    }


def main() -> None:
    parser = report.options(__doc__, CONTENDERS)
    parser.add_argument("--hosts", type=int, default=60, help="each has about 1,700 pages")
    parser.add_argument("--rows", choices=("documents", "chunks"), default="documents")
    args = parser.parse_args()
    pages = corpus(args.hosts)
    report.heading(f"Outputs: {args.hosts} hosts of {len(pages.paths):,} pages, loaded as {args.rows}")
    with workspace("outputs", args.keep) as folder:
        with Web() as web, nginx(folder, pages.root, pages.addresses) as server:
            crawl = Crawl(folder / "crawl", pages.seeds(server.port), web.dns.address, engine="embedded")
            costs = {"crawl": crawl.run()}
        print(f"{crawl.store.latest().documents:,} documents. Each server shares the cores with the command.")
        costs |= {kind: load(crawl, kind, args.rows) for kind in args.only if kind != "search"}
        if "search" in args.only:
            costs["first search"] = call(crawl, "search", QUERIES[0])
            costs["slowest later search"] = max((call(crawl, "search", q) for q in QUERIES), key=lambda c: c.wall)
    report.table({name: column(cost) for name, cost in costs.items()})
    for kind in (kind for kind in args.only if kind != "search"):
        share = costs[kind].wall / costs["crawl"].wall
        report.target(f"{kind} loaded in no more time than the crawl took", f"{share:.2f} of it", share <= 1)
    if later := costs.get("slowest later search"):
        report.target("search in under a second, once indexed", f"{later.wall:.2f} s", later.wall < 1)


if __name__ == "__main__":
    main()
