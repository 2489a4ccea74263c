"""A whole polite crawl, from the seeds to the last commit, against the least time that the delays allow."""

import random
from itertools import pairwise
from pathlib import Path

from benchmarks.support import report, toolbox
from benchmarks.support.crawls import Crawl
from benchmarks.support.places import workspace
from benchmarks.support.scheduled import through_the_scheduler
from benchmarks.support.web import Site, Web

CONTENDERS = ("embedded", "scrapy", "dag")
# By web: the delay, and the most that each contender may take, as a multiple of the limit.
WEBS = {"few": (0.3, {"embedded": 1.5, "scrapy": None}), "many": (1.0, {"embedded": 1.25, "dag": 2.0})}
_NO_PAGES = 4  # requests to each host: robots.txt, tdmrep.json, and two looks for a sitemap
Links = dict[str, list[str]]


def funnel(pages: int, depth: int) -> Links:
    """A site whose bulk lies `depth` links below its home page."""
    way = ["/", *(f"/part-{name}" for name in "abcdefgh"[: min(depth, pages) - 1])]
    bulk = [f"/item/{number}" for number in range(pages - len(way))]
    return {path: [below] for path, below in pairwise(way)} | {way[-1]: bulk} | {path: [] for path in bulk}


def archive(pages: int) -> Links:
    """Each list leads to nine articles, and to the next list."""
    paths = ["/", *(f"/item/{n}" if n % 10 else f"/list/{n // 10}" for n in range(1, pages))]
    return {path: [] if number % 10 else paths[number + 1 : number + 11] for number, path in enumerate(paths)}


def few_sites() -> list[tuple[Links, float]]:
    return [(links, 0.0) for links in (*(funnel(150, depth) for depth in range(1, 6)), archive(150))]


def many_sites(hosts: int, limit: float) -> list[tuple[Links, float]]:
    """A third have a Crawl-delay. Most are small, and one in twenty needs all of `limit`."""
    luck, sites = random.Random(0), []
    for number in range(hosts):
        crawl_delay = luck.choice([2.0, 5.0, 10.0, 30.0]) if number % 3 == 0 else 0.0
        share = 1.0 if number % 20 == 0 else luck.random() ** 3
        pages = max(2, round(share * limit / (crawl_delay or 1.0)) + 1 - _NO_PAGES)
        is_archive = luck.random() < 0.1
        sites.append((archive(min(pages, 300)) if is_archive else funnel(pages, luck.randint(1, 8)), crawl_delay))
    return sites


def run(name: str, seeds: list[str], delay: float, web: Web, folder: Path) -> tuple[float, list[str], str]:
    """Seconds, the pages written, and the rounds."""
    if name == "scrapy":
        cost, written = toolbox.scrapy("tuned", seeds, folder, delay)
        return cost.wall, written, ""
    settings = {"politeness": {"delay": delay}, "continue_for": "2h", "engine": "spark" if name == "dag" else name}
    crawl = Crawl(folder / "crawls", seeds, web.dns.address, **settings)
    seconds = through_the_scheduler(crawl) if name == "dag" else crawl.run().wall
    return seconds, crawl.fetched(), str(crawl.store.latest().rounds)


def early_requests(site: Site, delay: float) -> int:
    least = 0.98 * max(delay, site.crawl_delay)  # the server's clock is read a little after a request was sent
    return sum(later.began - earlier.began < least for earlier, later in pairwise(site.log))


def compare(name: str, shapes: list[tuple[Links, float]], only: list[str], keep: bool) -> None:
    delay, targets = WEBS[name]
    with workspace("whole_crawl", keep) as folder, Web() as web:
        for links, crawl_delay in shapes:
            web.site(None, links.get).crawl_delay = crawl_delay
        wanted = [site.origin + path for site, (links, _) in zip(web.sites, shapes, strict=True) for path in links]
        limit = max((len(links) + _NO_PAGES - 1) * max(delay, crawl_delay) for links, crawl_delay in shapes)
        report.heading(f"A whole polite crawl: {len(wanted):,} pages on {len(shapes)} hosts, at least {limit:.0f} s")
        columns, ratios = {}, {}
        for contender in (contender for contender in targets if contender in only):
            web.forget()
            seeds = [f"{site.origin}/" for site in web.sites]
            seconds, written, rounds = run(contender, seeds, delay, web, folder / contender)
            report.require_pages(f"{contender}, by the servers' logs,", web.served(), wanted)
            report.require_pages(contender, written, wanted)
            ratios[contender] = seconds / limit, sum(early_requests(site, delay) for site in web.sites)
            columns[contender] = {
                "Wall time, s": f"{seconds:.0f}",
                "Against the limit": f"{seconds / limit:.2f}",
                "Requests that came early": str(ratios[contender][1]),
                "Rounds": rounds,
            }
        print("Every crawler got the same pages, each once.")
        report.table(columns)
        for contender, (ratio, early) in ratios.items():
            if most := targets[contender]:
                wish = f"{contender} takes at most {most:g} times the limit, and sends no request early"
                report.target(wish, f"{ratio:.2f} times, {early} early", ratio <= most and not early)


def main() -> None:
    parser = report.options(__doc__, CONTENDERS)
    parser.add_argument("--webs", nargs="+", choices=list(WEBS), default=list(WEBS), help="six hosts, or --hosts")
    parser.add_argument("--hosts", type=int, default=200, help="of the web `many`")
    parser.add_argument("--limit", type=float, default=600, help="seconds that its slowest hosts need")
    args = parser.parse_args()
    for name in args.webs:
        compare(name, few_sites() if name == "few" else many_sites(args.hosts, args.limit), args.only, args.keep)


if __name__ == "__main__":
    main()
