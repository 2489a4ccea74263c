"""Does a store's history cost anything? `python -m benchmarks.history --rounds N`

One site is crawled whole in every round. A tenth of its pages change each time, and the rest answer 304. Rounds follow
each other at once, so snapshots get no grace: as few stay as with hourly rounds under the defaults.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from crawlround.reports.verify import verify
from tests.support.crawls import Crawl
from tests.support.web import Request, Web, html, prose, response

EDITED_EVERY = 10  # rounds
FOLDERS = ("tables", "commits", "changes", "warc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--keep-warcs", action="store_true", help="leave retention.warc unset")
    arguments = parser.parse_args()
    with Web() as web, tempfile.TemporaryDirectory() as folder:
        measure(web, Path(folder), arguments.rounds, arguments.pages, arguments.keep_warcs)


def measure(web: Web, folder: Path, rounds: int, pages: int, keep_warcs: bool) -> None:
    site, number = web.site(), 0

    def answer(request: Request) -> bytes:
        if not request.path[1:].isdigit():
            return response(status=404)
        page = int(request.path[1:])
        tag = f'"{page}-{(number + page) // EDITED_EVERY}"'
        if request.headers.get("if-none-match") == tag:
            return response(status=304)
        links = [f"/{(page * 7 + step) % pages}" for step in range(10)]
        return response(html(prose(tag, 500), links), headers={"ETag": tag})

    site.fallback = answer
    retention = {"grace": 0, "rollback": 0} if keep_warcs else {"grace": 0, "rollback": 0, "warc": 0}
    seeds = [site.url(f"/{page}") for page in range(pages)]
    crawl = Crawl(folder, web, seeds, recrawl={"after": 0.001, "adaptive": False}, retention=retention)
    print("| Rounds | Median s | Mean CPU s | Table files | " + " | ".join(f"`{name}/` KB" for name in FOLDERS) + " |")
    print("|---" * (4 + len(FOLDERS)) + "|")
    window = max(rounds // 5, 1)
    walls, cpus, table_files, sizes = [], [], [], Counter[str]()
    for number in range(1, rounds + 1):
        wall, cpu = time.perf_counter(), time.process_time()
        crawl.run(1)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
        site.log.clear()
        table_files.append(sum(map(len, crawl.latest.tables.values())))
        for name in FOLDERS:
            sizes[name] += sum(crawl.store.files.sizes(name).values())
        if number % window == 0 or number == rounds:
            cells = [f"{number - len(walls) + 1}-{number}", f"{statistics.median(walls):.2f}"]
            cells += [f"{statistics.mean(cpus):.2f}", f"{statistics.mean(table_files):.0f}"]
            cells += [f"{sizes[name] / len(walls) / 1024:,.0f}" for name in FOLDERS]
            print(f"| {' | '.join(cells)} |", flush=True)
            walls, cpus, table_files, sizes = [], [], [], Counter()
    if problems := list(verify(crawl.store)):
        raise SystemExit("\n".join(problems))
    print(
        f"\n{crawl.latest.documents} documents, {crawl.latest.number} commits; sizes are means over each row's rounds."
    )


if __name__ == "__main__":
    main()
