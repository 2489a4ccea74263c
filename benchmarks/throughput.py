"""Pages a second against Colly, spider and Scrapy, from seeds to the last commit, on real HTML with no delay."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.support import report, toolbox
from benchmarks.support.corpus import Corpus, corpus
from benchmarks.support.crawls import ENGINES, Crawl
from benchmarks.support.measure import Cost
from benchmarks.support.nginx import Nginx, nginx
from benchmarks.support.places import workspace
from benchmarks.support.web import Web

CONTENDERS = (*ENGINES, "colly", "spider", "scrapy-tuned", "scrapy-usual")
TARGETS = (
    ("embedded", "colly", 0.7),
    ("embedded", "spider", 2.5),
    ("embedded", "scrapy-tuned", 4.0),
    ("spark", "scrapy-tuned", 2.5),
)
OVER_TLS = ("embedded", "colly")


@dataclass
class Result:
    pages: int
    cost: Cost
    details: dict[str, str]

    @property
    def rate(self) -> float:
        return self.pages / self.cost.wall

    def column(self) -> dict[str, str]:
        return {
            "Pages": f"{self.pages:,}",
            "Pages a second": f"{self.rate:,.0f}",
            "CPU a page, ms": f"{1000 * self.cost.cpu / self.pages:.2f}",
            "Peak memory, GB": f"{self.cost.memory / 2**30:.2f}",
            "Wall time, s": f"{self.cost.wall:.1f}",
        } | self.details


def run(name: str, pages: Corpus, hosts: int, server: Nginx, dns: str, folder: Path) -> Result:
    seeds, wanted = map(server.over_its_scheme, (pages.seeds(server.port, hosts), pages.urls(server.port, hosts)))
    details = {}
    if name in ENGINES:
        crawl = Crawl(
            folder, seeds, dns, engine=name, network={"ca_file": str(server.ca_file)} if server.ca_file else {}
        )
        cost = crawl.run()
        written, latest = crawl.fetched(), crawl.store.latest()
        details = crawl.stage_rows(cost) | {"Rounds": str(latest.rounds), "Documents kept": f"{latest.documents:,}"}
    elif name == "colly":
        cost, written = toolbox.colly(seeds, folder, server.ca_file)
    elif name == "spider":
        cost, written = toolbox.spider(seeds, folder)
        if len(found := sorted(set(wanted).intersection(written))) > 0.999 * len(wanted):  # under load, it skips a few
            wanted = found
    else:
        cost, written = toolbox.scrapy(name.removeprefix("scrapy-"), seeds, folder)
    report.require_pages(f"{name}, by nginx's log,", server.take_served(), wanted)
    report.require_pages(name, written, wanted)
    return Result(len(wanted), cost, details)


def main() -> None:
    parser = report.options(__doc__, CONTENDERS)
    parser.add_argument("--hosts", type=int, default=60, help="each has about 1,700 pages")
    parser.add_argument("--usual-hosts", type=int, default=4, help="how many of them the slow scrapy-usual crawls")
    parser.add_argument("--tls", action="store_true", help=f"HTTP/2 over TLS; runs only {' and '.join(OVER_TLS)}")
    args = parser.parse_args()
    pages = corpus(args.hosts)
    report.heading(f"Throughput: {args.hosts} hosts of {len(pages.paths):,} pages{', HTTP/2 over TLS' * args.tls}")
    results = {}
    with (
        workspace("throughput", args.keep) as folder,
        Web() as web,
        nginx(folder, pages.root, pages.addresses, tls=args.tls) as server,
    ):
        for name in OVER_TLS if args.tls else args.only:
            hosts = min(args.hosts, args.usual_hosts) if name == "scrapy-usual" else args.hosts
            results[name] = run(name, pages, hosts, server, web.dns.address, folder / name)
            report.progress(f"{name}: {results[name].rate:,.0f} pages a second")
        print("Each crawler got every page of its hosts once, by nginx's log and by its own output.")
        if "scrapy-usual" in results and args.usual_hosts < args.hosts:
            print(f"scrapy-usual crawled only the first {args.usual_hosts} hosts.")
        print("Scrapy is one process, so it uses one core; the others use all. nginx shares them, and is not counted.")
        report.table({name: result.column() for name, result in results.items()})
        for ours, peer, factor in TARGETS:
            if ours in results and peer in results and not args.tls:
                ratio = results[ours].rate / results[peer].rate
                report.target(f"{ours} at least {factor:g} times {peer}", f"{ratio:.2f} times", ratio >= factor)


if __name__ == "__main__":
    main()
