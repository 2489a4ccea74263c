"""`make demo`: crawls the demo web, the first round through the DAG on Spark and the rest on the embedded engine."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from crawlround.config.loading import load
from crawlround.errors import CrawlError
from crawlround.java import find_java
from include.demo_web.server import DNS_PORT, WEB_PORT, demo_web
from scripts.local_airflow import ROOT, LocalAirflow

CRAWLROUND = str(Path(sys.executable).with_name("crawlround"))
TASK_STARTS = re.compile(r"\[DAG TEST\] starting task_id=(\w+)")
NEXT_STEPS = """
Look closer:
  . .venv/bin/activate
  crawlround why {crawl} {example}
  crawlround export {crawl} documents
  make airflow

Crawl a site of your own:
  cd include/crawls
  crawlround init https://example.org/     # writes a crawl file; in this folder it is also a DAG
  crawlround run FILE.yaml --max-pages 100"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crawl", type=Path, default=ROOT / "include" / "crawls" / "demo.yaml")
    parser.add_argument("--state", type=Path, default=ROOT / ".local", help="the folder that holds the demo's store")
    parser.add_argument("--demo-ports", type=int, nargs=2, default=(WEB_PORT, DNS_PORT), metavar=("WEB", "DNS"))
    options = parser.parse_args()
    find_java()
    crawl, state = options.crawl.absolute(), options.state.resolve()
    settings = load(crawl)
    store, home = Path(settings.store).resolve(), state / "demo-airflow"
    if state not in store.parents:
        raise RuntimeError(f"The demo starts from an empty store, and will not delete {store}: it is not in {state}.")

    with demo_web(*options.demo_ports):
        for folder in (store, home):
            shutil.rmtree(folder, ignore_errors=True)
        print(f"Round 1, through the Airflow DAG crawl_{settings.name} with one Spark job for each stage:", flush=True)
        run_dag(LocalAirflow(home, crawl.parent), f"crawl_{settings.name}")
        print("\nThe other rounds, on the embedded engine and in the same store:", flush=True)
        if subprocess.run([CRAWLROUND, "run", crawl, "--engine", "embedded"]).returncode:
            raise RuntimeError("The crawl could not be finished.")
    report(crawl)


def run_dag(airflow: LocalAirflow, dag_id: str) -> None:
    airflow.call("db", "migrate")
    log = airflow.home / "round-1.log"
    command = airflow.command("dags", "test", dag_id)
    env = airflow.env | {"PYTHONUNBUFFERED": "1"}
    with (
        log.open("w", buffering=1) as file,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as run,
    ):
        try:
            for line in run.stdout or ():
                file.write(line)
                if started := TASK_STARTS.search(line):
                    print(f"  {started[1]}", flush=True)
        except KeyboardInterrupt:
            run.kill()  # Airflow would take the interrupt for a failure of one task, and retry it
            raise
    if run.returncode:
        raise RuntimeError(f"{log.read_text()[-4000:]}\nThe DAG run failed. Its whole log is {log}.")


def report(crawl: Path) -> None:
    urls, documents = export(crawl, "urls"), export(crawl, "documents")
    print(f"\nFetched and kept ({len(documents)}):")
    for page in sorted(documents, key=lambda page: (page["round"], page["url"])):
        print(f"  round {page['round']}  {page['url']:<55} {page['title']}")
    duplicates = [row for row in urls if row["status"] == "duplicate"]
    print(f"\nDuplicates dropped ({len(duplicates)}):")
    for row in duplicates:
        print(f"  {row['url']:<55} repeats {row['duplicate_of']}")
    others = [row for row in urls if row["status"] not in ("fetched", "duplicate")]
    print(f"\nNot kept for other reasons ({len(others)}):")
    for row in others:
        print(f"  {row['url']:<55} {row['status']}: {row['reason']}")
    print("\nTop pages by rank:")
    for page in sorted(documents, key=lambda page: -page["rank"])[:5]:
        print(f"  {page['rank']:.3f}  {page['url']}")
    print(NEXT_STEPS.format(crawl=os.path.relpath(crawl), example=(duplicates or urls)[0]["url"]))


def export(crawl: Path, table: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in subprocess.check_output([CRAWLROUND, "export", crawl, table]).splitlines()]


if __name__ == "__main__":
    try:
        main()
    except (CrawlError, RuntimeError) as error:
        raise SystemExit(error) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
