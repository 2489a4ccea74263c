"""The rate of fetching with 1, 2 and 4 standalone Spark workers, on a slow web with connections capped for each."""

from pathlib import Path

import numpy as np

from benchmarks.support import report, toolbox
from benchmarks.support.crawls import Crawl
from benchmarks.support.places import IMAGES, workspace
from benchmarks.support.web import Web, leaves
from tests.support.standalone import Standalone

LATENCY = 0.25
TARGET = 3


def main() -> None:
    parser = report.options(__doc__, ("1", "2", "4"))
    parser.add_argument("--hosts", type=int, default=400, help="with no delay")
    parser.add_argument("--pages", type=int, default=5, help="on each host")
    parser.add_argument("--connections", type=int, default=10, help="fetch.max_connections")
    parser.add_argument("--plot", type=Path, default=IMAGES / "workers.png", help="where to draw")
    args = parser.parse_args()
    report.heading(
        f"Workers: {args.hosts} hosts that answer after {LATENCY} s, {args.connections} connections a worker"
    )
    with workspace("workers", args.keep) as folder, Web(LATENCY) as web:
        seeds = [
            url for number in range(args.hosts) for url in web.site(f"host{number}.test", leaves).pages(args.pages)
        ]
        columns, rates, lines = {}, {}, {}
        for workers in map(int, args.only):
            web.forget()
            with Standalone(workers, cores=1, folder=folder / f"cluster-{workers}") as cluster:
                spark = {"shared_store": True, "conf": cluster.conf | {"spark.master": cluster.master}}
                settings = {"engine": "spark", "spark": spark, "fetch": {"max_connections": args.connections}}
                crawl = Crawl(folder / f"crawl-{workers}", seeds, web.dns.address, **settings)
                cost = crawl.run("--rounds", 1)
            name = f"{workers} worker{'s' * (workers > 1)}"
            report.require_pages(name, web.served(), seeds)
            began = min(site.log[0].began for site in web.sites)
            ends = np.array([request.ended - began for site in web.sites for request in site.log])
            each_second = np.bincount(ends.astype(int))
            low, middle, high = np.percentile(each_second[: max(1, len(each_second) - 1)], [10, 50, 90])
            rates[workers] = len(ends) / ends.max()
            lines[name] = list(range(len(each_second) + 2)), [0, *each_second.tolist(), 0]
            columns[name] = {
                "Responses": f"{len(ends):,}",
                "First request to last response, s": f"{ends.max():.1f}",
                "Responses a second": f"{rates[workers]:.1f}",
                "  in the median second": f"{middle:.0f}",
                "  10th to 90th percentile": f"{low:.0f} to {high:.0f}",
                "  most that the connections allow": f"{workers * args.connections / LATENCY:.0f}",
                "Fetch stage, s": f"{crawl.seconds()['fetch']:.1f}",
                "Whole round, s": f"{cost.wall:.1f}",
            }
            report.progress(f"{name}: {rates[workers]:.1f} responses a second")
        print("Every crawl got the same pages, each once. Responses include robots.txt and the probes for sitemaps.")
        print(f"The workers share this machine's {report.cores()} cores, so only the waiting can scale.")
        report.table(columns)
        if {1, 4} <= rates.keys():
            ratio = rates[4] / rates[1]
            report.target(f"4 workers at least {TARGET} times one", f"{ratio:.2f} times", ratio >= TARGET)
        title = f"Standalone workers that share {report.cores()} cores, {args.connections} connections each"
        axes = {"x": "seconds since the first request", "y": "responses a second"}
        toolbox.plot(args.plot, [{"title": title, **axes, "lines": lines}])


if __name__ == "__main__":
    main()
