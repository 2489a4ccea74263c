"""What a round of ten pages costs from a cold start: embedded against Scrapy, and the DAG against spark-submit."""

import os
import sys
from pathlib import Path
from statistics import median

from benchmarks.support import report, toolbox
from benchmarks.support.crawls import Crawl
from benchmarks.support.measure import Cost, measure
from benchmarks.support.places import workspace
from benchmarks.support.web import Web, leaves
from scripts.local_airflow import LocalAirflow

CONTENDERS = ("embedded", "scrapy", "dag", "spark-submit")
TARGETS = (("embedded", "scrapy", 2), ("dag", "spark-submit", 7))


def run(name: str, seeds: list[str], web: Web, folder: Path) -> tuple[Cost, dict[str, str]]:
    if name == "spark-submit":
        folder.mkdir()
        scripts = Path(sys.executable).parent
        env = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"}
        return measure([scripts / "spark-submit", toolbox.TOOLS / "trivial_job.py"], folder / "run.log", env), {}
    web.forget()
    if name == "scrapy":
        (cost, written), details = toolbox.scrapy("tuned", seeds, folder), {}
    else:
        crawl = Crawl(folder, seeds, web.dns.address, engine="spark" if name == "dag" else "embedded")
        cost = through_the_dag(crawl) if name == "dag" else crawl.run()
        written, details = crawl.fetched(), crawl.stage_rows(cost)
    report.require_pages(f"{name}, by the server's log,", web.served(), seeds)
    report.require_pages(name, written, seeds)
    return cost, details


def through_the_dag(crawl: Crawl) -> Cost:
    airflow = LocalAirflow(crawl.folder / "airflow", crawls=crawl.folder)
    airflow.call("db", "migrate")
    return measure(airflow.command("dags", "test", f"crawl_{crawl.file.stem}"), crawl.folder / "run.log", airflow.env)


def main() -> None:
    parser = report.options(__doc__, CONTENDERS)
    parser.add_argument("--pages", type=int, default=10, help="on one host, with no delay")
    parser.add_argument("--repeats", type=int, default=5, help="of embedded and scrapy; the median is shown")
    parser.add_argument("--spark-repeats", type=int, default=1, help="of dag and spark-submit")
    args = parser.parse_args()
    report.heading(f"Fixed cost: a round of {args.pages} pages")
    with workspace("fixed_cost", args.keep) as folder, Web() as web:
        seeds = web.site(None, leaves).pages(args.pages)
        columns, walls = {}, {}
        for name in args.only:
            repeats = args.repeats if name in ("embedded", "scrapy") else args.spark_repeats
            runs = [run(name, seeds, web, folder / f"{name}-{turn}") for turn in range(repeats)]
            runs.sort(key=lambda each: each[0].wall)
            walls[name] = median(cost.wall for cost, _ in runs)
            columns[name] = {
                "Runs": str(repeats),
                "CPU time, s": f"{median(cost.cpu for cost, _ in runs):.2f}",
                "Wall time, s": f"{walls[name]:.2f}",
            } | runs[repeats // 2][1]
        print("Every crawler got the same pages, each once.")
        report.table(columns)
        for ours, peer, factor in TARGETS:
            if ours in walls and peer in walls:
                ratio = walls[ours] / walls[peer]
                report.target(f"{ours} at most {factor} times {peer}", f"{ratio:.2f} times", ratio <= factor)


if __name__ == "__main__":
    main()
