"""The CPU time that a focus adds, without a model. Both crawls run at once, so a busy machine slows them alike."""

import argparse
from concurrent.futures import ThreadPoolExecutor

from benchmarks.support import report
from benchmarks.support.corpus import corpus
from benchmarks.support.crawls import Crawl
from benchmarks.support.nginx import nginx
from benchmarks.support.places import workspace
from benchmarks.support.web import Web

SETTINGS = {"plain": {}, "focused": {"focus": {"about": "dates, times and time zones"}}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=20, help="each has about 1,700 pages")
    parser.add_argument("--keep", action="store_true", help="keep the stores and logs")
    args = parser.parse_args()
    pages = corpus(args.hosts)
    report.heading(f"A focus: {args.hosts} hosts of {len(pages.paths):,} pages")
    with (
        workspace("focus", args.keep) as folder,
        Web() as web,
        nginx(folder, pages.root, pages.addresses) as server,
        ThreadPoolExecutor() as pool,
    ):
        seeds, wanted = pages.seeds(server.port, args.hosts), pages.urls(server.port, args.hosts)
        crawls = {name: Crawl(folder / name, seeds, web.dns.address, **more) for name, more in SETTINGS.items()}
        cpu = {name: cost.cpu for name, cost in zip(crawls, pool.map(Crawl.run, crawls.values()), strict=True)}
        for name, crawl in crawls.items():
            report.require_pages(name, crawl.fetched(), wanted)
    report.table({name: {"CPU a page, ms": f"{1000 * cpu[name] / len(wanted):.2f}"} for name in cpu})
    added = cpu["focused"] / cpu["plain"] - 1
    report.target("a focus adds at most 25% to the CPU time", f"{added:.0%}", added <= 0.25)


if __name__ == "__main__":
    main()
