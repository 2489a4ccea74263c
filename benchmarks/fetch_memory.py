"""The peak memory of one fetch task, for a short list and a long one over the same hosts."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support import report
from benchmarks.support.corpus import write_page
from benchmarks.support.crawls import LOOPBACK, address
from benchmarks.support.measure import measure
from benchmarks.support.nginx import nginx
from benchmarks.support.places import ROOT, workspace
from benchmarks.support.web import Web

HOSTS = [address(number) for number in range(50)]
TARGET = 1.2


def urls(length: int, port: int) -> Iterator[str]:
    return (f"http://{HOSTS[number % len(HOSTS)]}:{port}/page.html?number={number}" for number in range(length))


def task(length: int, port: int, dns: str) -> None:
    """The fetcher alone, since in a whole round the later stages would set the peak."""
    from crawlround.config.model import Settings
    from crawlround.fetch.fetcher import fetch
    from crawlround.fetch.model import FetchJob, Item, Segment

    def discard(segment: Segment) -> None:
        for file in filter(None, (segment.warc, segment.cdxj)):
            file.unlink()

    network = {"allow_private": [LOOPBACK], "dns": [dns]}
    settings = Settings.model_validate({"seeds": [], "politeness": {"delay": 0}, "network": network})
    job = FetchJob(settings, name="bench", spool=Path.cwd(), deadline=time.time() + 86400, publish=discard)
    fetch((Item(url, position) for position, url in enumerate(urls(length, port))), job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--lengths", type=int, nargs="+", default=[50_000, 1_000_000], help="of the lists")
    parser.add_argument("--keep", action="store_true", help="keep the logs")
    args = parser.parse_args()
    report.heading(f"Memory of a fetch task: small pages on {len(HOSTS)} hosts")
    with workspace("fetch_memory", args.keep) as folder, Web() as web:
        for host in HOSTS:
            write_page(folder / "pages" / host, "/page.html", b"<!doctype html><title>A page</title><p>Some text.")
        columns, peaks = {}, []
        with nginx(folder, folder / "pages", HOSTS) as server:
            for length in sorted(args.lengths):
                (folder / str(length)).mkdir()
                call = f"from benchmarks.fetch_memory import task; task({length}, {server.port}, {web.dns.address!r})"
                env = os.environ | {"PYTHONPATH": str(ROOT)}
                cost = measure([sys.executable, "-c", call], folder / str(length) / "run.log", env)
                report.require_pages("The fetcher", server.take_served(), list(urls(length, server.port)))
                peaks.append(cost.memory)
                columns[f"{length:,} URLs"] = {
                    "Peak memory, MB": f"{cost.memory / 2**20:.0f}",
                    "Pages a second": f"{length / cost.wall:,.0f}",
                }
        print("Every listed page was fetched once.")
        report.table(columns)
        ratio = peaks[-1] / peaks[0]
        report.target(f"the longest list within {TARGET} times the shortest's", f"{ratio:.2f} times", ratio <= TARGET)


if __name__ == "__main__":
    main()
