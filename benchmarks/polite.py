"""How close fetching comes to what the delays allow, on hosts of skewed sizes of which some are dead or trickle."""

from itertools import pairwise
from math import ceil

from benchmarks.support import report
from benchmarks.support.crawls import ENGINES, Crawl
from benchmarks.support.places import workspace
from benchmarks.support.web import Site, Web, leaves

DELAY, LATENCY = 1.0, 0.1
ONE_BAD_IN = 50
SKEW = 0.6  # the nth largest host has 1 / n ** SKEW of the largest's pages
TARGET = 0.9
_NOTICING = 0.05  # seconds that a stalling server may take to see that the client has left


def least_time(site: Site) -> float:
    return len(site.log) * (LATENCY + DELAY) - DELAY


def pauses(site: Site) -> list[float]:
    slack = 0 if site.manner == "healthy" else _NOTICING
    return [later.began - earlier.ended + slack if earlier.ended else 0 for earlier, later in pairwise(site.log)]


def main() -> None:
    parser = report.options(__doc__, ENGINES)
    parser.set_defaults(only=["embedded"])  # both engines run the same fetcher
    parser.add_argument("--hosts", type=int, default=500, help="in all")
    parser.add_argument("--largest", type=int, default=200, help="pages on the largest host; each takes 1.1 s")
    parser.add_argument("--timeout", type=float, help="fetch.timeout, to shorten in step with --largest")
    args = parser.parse_args()
    settings = {"politeness": {"delay": DELAY}, "fetch": {"timeout": args.timeout} if args.timeout else {}}
    with workspace("polite", args.keep) as folder, Web(LATENCY) as web:
        seeds, wanted = [], []
        for number in range(args.hosts):
            site = web.site(f"host{number}.test", leaves)
            pages = site.pages(ceil(args.largest / (number + 1) ** SKEW))
            seeds += pages
            if number % ONE_BAD_IN == 5:
                site.manner = "silent" if number // ONE_BAD_IN % 2 else "trickling"
            else:
                wanted += pages
        healthy = [site for site in web.sites if site.manner == "healthy"]
        report.heading(f"Polite crawl: {len(seeds):,} pages on {args.hosts} hosts, {args.hosts - len(healthy)} bad")
        columns, reached = {}, {}
        for engine in args.only:
            web.forget()
            crawl = Crawl(folder / engine, seeds, web.dns.address, engine=engine, **settings)
            crawl.run("--rounds", 1)
            report.require_pages(f"{engine}, by the servers' logs,", web.served(), wanted)
            took, allowed = crawl.seconds()["fetch"], max(map(least_time, healthy))
            began = min(site.log[0].began for site in web.sites)
            # The largest host alone sets the stage's time, so this asks whether the others kept pace as well.
            pace = sum(map(least_time, healthy)) / sum(site.log[-1].ended - began for site in healthy)
            gaps = [pause for site in web.sites for pause in pauses(site)]
            bad_until = max((site.log[-1].ended for site in web.sites if site.manner != "healthy"), default=began)
            reached[engine] = allowed / took, sum(gap < DELAY for gap in gaps)
            columns[engine] = {
                "Requests": f"{sum(len(site.log) for site in web.sites):,}",
                "Fetch stage, s": f"{took:.1f}",
                "Least that the delays allow, s": f"{allowed:.1f}",
                "Pages a second": f"{len(wanted) / took:.1f}",
                "Most that the delays allow": f"{len(wanted) / allowed:.1f}",
                "Pace of all healthy hosts, against the most allowed": f"{pace:.1%}",
                "Last bad host left after, s": f"{bad_until - began:.1f}",
                "Shortest pause, s": f"{min(gaps):.4f}",
            }
        print("Every page of the healthy hosts was fetched once.")
        report.table(columns)
        for engine, (share, early) in reached.items():
            report.target(f"{engine} reaches {TARGET:.0%} of the rate allowed", f"{share:.1%}", share >= TARGET)
            report.target(f"{engine} sends no request early", f"{early} early", not early)


if __name__ == "__main__":
    main()
