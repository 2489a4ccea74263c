"""Rounds of new hosts behind a slow name server, with `network.dns_prefetch` on and off."""

from benchmarks.support import report
from benchmarks.support.crawls import Crawl
from benchmarks.support.places import workspace
from benchmarks.support.web import Web, leaves

DNS_LATENCY, LATENCY = 0.2, 0.1
TARGET = 0.95


def main() -> None:
    parser = report.options(__doc__, ("on", "off"))
    parser.add_argument("--hosts", type=int, default=2000, help="new in each round, with one page each")
    parser.add_argument("--rounds", type=int, default=3, help="the first has no round ahead of it, and is not counted")
    args = parser.parse_args()
    if args.rounds < 2:
        parser.error("--rounds must be 2 or more")
    report.heading(f"DNS prefetch: {args.hosts:,} new hosts a round, and answers after {DNS_LATENCY:g} s")
    with workspace("dns_prefetch", args.keep) as folder, Web(LATENCY) as web:
        web.dns.latency = DNS_LATENCY
        seeds = [web.site(f"host{number}.test", leaves).pages(1)[0] for number in range(args.hosts * args.rounds)]
        columns, hit_rates, times = {}, {}, {}
        for name in args.only:
            web.forget()
            web.dns.log.clear()
            settings = {"network": {"dns_prefetch": name == "on"}, "round": {"size": args.hosts}}
            crawl = Crawl(folder / name, seeds, web.dns.address, **settings)
            cost = crawl.run()
            report.require_pages(f"With prefetch {name}, the crawl", web.served(), seeds)
            later = [commit.figures for commit in crawl.rounds()[1:]]
            hits, misses = (sum(figures[key] for figures in later) for key in ("dns_hits", "dns_misses"))
            hit_rates[name] = hits / (hits + misses)
            times[name] = sum(figures["seconds"]["fetch"] for figures in later) / len(later)
            columns[f"prefetch {name}"] = {
                "Cache hits after the first round": f"{hit_rates[name]:.1%}",
                "Fetch stage after the first round, mean s": f"{times[name]:.2f}",
                "Names asked of the server": f"{len(web.dns.log):,}",
                "Whole crawl, s": f"{cost.wall:.1f}",
            }
        print("Every crawl got the same pages, each once.")
        report.table(columns)
        if len(times) == 2:
            saved = times["off"] - times["on"]
            print(f"Prefetching saved {saved:.2f} s a round, {saved / times['off']:.0%} of the fetch stage.")
        if "on" in hit_rates:
            rate = hit_rates["on"]
            report.target(f"{TARGET:.0%} cache hits for hosts known a round ahead", f"{rate:.1%}", rate >= TARGET)


if __name__ == "__main__":
    main()
