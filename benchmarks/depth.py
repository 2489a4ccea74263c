"""A site with one page at each depth, under Airflow's real scheduler: its whole descent against one DAG round."""

import time

from benchmarks.support import report
from benchmarks.support.crawls import ENGINES, Crawl
from benchmarks.support.places import workspace
from benchmarks.support.web import Web
from tests.support.airflow import Airflow, running_airflow

TIMES_A_ROUND = 3


def timed_run(airflow: Airflow, dag_id: str) -> float:
    airflow.unpause(dag_id)
    began = time.monotonic()
    airflow.finish(dag_id, airflow.trigger(dag_id))
    return time.monotonic() - began


def main() -> None:
    parser = report.options(__doc__, ENGINES)
    parser.add_argument("--depth", type=int, default=30, help="links from the seed to the bottom")
    args = parser.parse_args()
    report.heading(f"Depth: a site {args.depth} links deep")
    paths = [f"/page/{number}" for number in range(args.depth + 1)]
    links = {path: paths[depth + 1 : depth + 2] for depth, path in enumerate(paths)}
    with workspace("depth", args.keep) as folder, Web() as web:
        site, crawls = web.site(None, links.get), {}
        (folder / "crawls").mkdir()
        for engine in args.only:
            for name, keys in ((f"{engine}_round", {}), (f"{engine}_descent", {"continue_for": "1h"})):
                seeds, store = [site.origin + paths[0]], str(folder / name / "store")
                crawl = crawls[name] = Crawl(folder / name, seeds, web.dns.address, engine=engine, store=store, **keys)
                crawl.file.rename(folder / "crawls" / f"{name}.yaml")
                (crawl.folder / "seeds.txt").rename(folder / "crawls" / "seeds.txt")
        with running_airflow(folder) as airflow:
            seconds = {name: timed_run(airflow, f"crawl_{name}") for name in crawls}
        for engine in args.only:
            report.require_pages(engine, crawls[f"{engine}_descent"].fetched(), site.pages(args.depth + 1))
    pairs = {engine: (seconds[f"{engine}_round"], seconds[f"{engine}_descent"]) for engine in args.only}
    report.table(
        {
            name: {"One round, s": f"{one:.0f}", "To the bottom, s": f"{whole:.0f}"}
            for name, (one, whole) in pairs.items()
        }
    )
    for engine, (one, whole) in pairs.items():
        wanted = f"{engine}: the bottom in at most {TIMES_A_ROUND} times one round"
        report.target(wanted, f"{whole / one:.2f} times", whole <= TIMES_A_ROUND * one)


if __name__ == "__main__":
    main()
