"""Runs a crawl under Airflow's real scheduler."""

import time

from benchmarks.support.crawls import Crawl
from tests.support.airflow import running_airflow


def through_the_scheduler(crawl: Crawl) -> float:
    """Seconds from the trigger until its run has ended, and all that followed. The crawl lies in a folder `crawls`."""
    dag = f"crawl_{crawl.file.stem}"
    with running_airflow(crawl.folder.parent) as airflow:
        airflow.unpause(dag)
        began = time.monotonic()
        airflow.trigger(dag)
        while (states := {run["state"] for run in airflow.runs(dag)}) != {"success"}:
            if "failed" in states:
                raise SystemExit(f"A DAG run failed. The logs are in {airflow.home}")
            time.sleep(2)
        return time.monotonic() - began
