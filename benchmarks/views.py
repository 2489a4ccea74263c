"""What each view of the dashboard costs on a store, and on two that are ten times as large. Linux only."""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
from fastapi.testclient import TestClient

from benchmarks.support import report
from benchmarks.support.places import workspace
from crawlround.dashboard.app import create_app
from crawlround.dashboard.dags import Dag
from crawlround.store import checked_parquet
from crawlround.store.commits import Store
from tests.support.crawls import Crawl
from tests.support.web import Request, Site, Web, html, prose, response

HOSTS, NEW_LINKS, MISSING_EVERY = 20, 100, 50
ROUNDS = 10  # a view's cost rises with the deltas, and falls with each compaction
PARAGRAPHS = [prose(number, 80) for number in range(4_000)]
FEW_FAILURES = "A host with few failing URLs"  # it lists more of them on a larger store, so it has no target

Costs = dict[str, tuple[float, float]]  # a view's CPU milliseconds, and megabytes read


def page(missing_every: int, request: Request) -> bytes:
    chance = random.Random(f"{request.headers['host']}{request.path}")
    if request.path != "/" and (not request.path.startswith("/a/") or not chance.randrange(missing_every)):
        return response(status=404)
    links = [f"/a/{chance.getrandbits(48):x}" for _ in range(NEW_LINKS)]
    return response(html("<p>".join(chance.sample(PARAGRAPHS, 10)), links, title=request.path))


def views_of(site: Site, other: Site) -> dict[str, tuple[str, dict[str, str]]]:
    first, last = site.url(), site.url(site.asked[-1])
    return {
        "The overview": ("", {}),
        "A URL": ("why", {"url": last}),
        "An unknown URL": ("why", {"url": site.url("/unknown")}),
        "A page and its history": ("page", {"url": first}),
        "A page's difference": ("diff", {"url": first, "commit": "1"}),
        "The last run's changes": ("changes", {}),
        "Hosts": ("hosts", {}),
        "A page of failing URLs": ("failing", {"host": site.address}),
        FEW_FAILURES: ("failing", {"host": other.address}),
    }


def cost_of(action: Callable[[], object]) -> tuple[float, float]:
    """With nothing of the store in memory, as for a URL that nobody has asked about."""
    checked_parquet.recent.clear()
    process = psutil.Process()
    cpu, read = time.process_time(), process.io_counters().read_chars
    action()
    return (time.process_time() - cpu) * 1e3, (process.io_counters().read_chars - read) / 1e6


def measure(folder: Path, web: Web, pages: int, hosts: int) -> Costs:
    sites = [web.site() for _ in range(hosts)]
    for site in sites:
        site.fallback = partial(page, MISSING_EVERY)
    sites[0].fallback = partial(page, 2)  # so that its failing URLs fill a page in each store
    crawl = Crawl(folder, web, [site.url() for site in sites], recrawl={"after": "never"}).run(max_pages=pages)
    crawl.configure(round={"size": 10})
    dag = Dag("crawl", {crawl.settings.name: crawl.settings})
    client, costs = TestClient(create_app(lambda: None, lambda: [dag], lambda _: dag, Store.of)), defaultdict(list)
    for number in range(ROUNDS + 1):
        crawl.run(1)
        for name, (path, query) in views_of(*sites[:2]).items():
            cost = cost_of(lambda: client.get(f"/dags/crawl/{path}", params=query).raise_for_status())  # noqa: B023
            if number:  # the first request imports modules
                costs[name].append(cost)
    return {name: tuple(map(statistics.mean, zip(*measured, strict=True))) for name, measured in costs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3_000, help="in the smaller store")
    parser.add_argument("--keep", action="store_true", help="keep the stores")
    args = parser.parse_args()
    report.heading(f"The dashboard's views, from {args.pages:,} pages on {HOSTS} hosts: CPU ms / MB read")
    with workspace("views", args.keep) as folder, Web() as web:
        small = measure(folder / "small", web, args.pages, HOSTS)
        large = {
            name: measure(folder / str(hosts), web, 10 * args.pages, hosts)
            for name, hosts in {"Ten times the hosts": 10 * HOSTS, "Hosts ten times as large": HOSTS}.items()
        }
    report.table(
        {
            name: {view: f"{cpu:.0f} / {read:.2f}" for view, (cpu, read) in costs.items()}
            for name, costs in ({"The small store": small} | large).items()
        }
    )
    for name, costs in large.items():
        alike = small.keys() - {FEW_FAILURES}
        ratio, worst = max((costs[view][unit] / small[view][unit], view) for view in alike for unit in (0, 1))
        report.target(f"no view costs over twice as much ({name})", f"{ratio:.1f} times ({worst})", ratio <= 2)


if __name__ == "__main__":
    main()
