"""What a round of ten pages costs with a million unchanged seeds, against a hundred."""

from statistics import median

from benchmarks.support import report
from benchmarks.support.crawls import Crawl
from benchmarks.support.places import workspace
from benchmarks.support.web import Web, leaves

FEW, ROUND, REPEATS, TARGET = 100, 10, 3, 3


def main() -> None:
    parser = report.options(__doc__, ["embedded"])
    parser.add_argument("--seeds", type=int, default=1_000_000, help="in the long list")
    parser.add_argument("--hosts", type=int, default=10_000, help="that the long list is spread over")
    args = parser.parse_args()
    report.heading(f"Many seeds: rounds of {ROUND} pages")
    with workspace("many_seeds", args.keep) as folder, Web() as web:
        served = web.site(None, leaves).pages(FEW)
        others = [f"http://host{n % args.hosts}.test/page/{n}" for n in range(args.seeds - FEW)]  # never reached
        columns, walls = {}, []
        for seeds in (served, served + others):
            crawl = Crawl(folder / str(len(seeds)), seeds, web.dns.address, round={"size": ROUND})
            first, *later = (crawl.run("--rounds", 1) for _ in range(1 + REPEATS))
            report.require_pages("crawlround", crawl.fetched(), served[: ROUND * (1 + REPEATS)])
            walls.append(median(cost.wall for cost in later))
            columns[f"{len(seeds):,} seeds"] = {
                "First round, s": f"{first.wall:.1f}",
                f"A later round (median of {REPEATS}), s": f"{walls[-1]:.2f}",
                "Its CPU time, s": f"{median(cost.cpu for cost in later):.2f}",
            } | {f"  {stage}, s": f"{seconds:.2f}" for stage, seconds in crawl.rounds()[-1].figures["seconds"].items()}
        print("Both crawls got the same pages, each once.")
        report.table(columns)
        report.target(
            f"at most {TARGET} times as long", f"{walls[1] / walls[0]:.1f} times", walls[1] <= TARGET * walls[0]
        )


if __name__ == "__main__":
    main()
