"""An example of a DAG that runs whenever the crawl `demo` commits, and reads all that changed since its last run."""

import os
from pathlib import Path

from airflow.sdk import DAG, Variable, task

import crawlround
from crawlround.orchestration import crawl_asset

CRAWLS = Path(os.environ.get("CRAWLROUND_CRAWLS") or Path(__file__).parent.parent / "include" / "crawls")

with DAG("example_read_changes", schedule=[crawl_asset("demo")], max_active_runs=1, doc_md=__doc__, tags=["example"]):

    @task
    def list_changes() -> list[str]:
        """Goes by a cursor. Of events in quick succession, Airflow may give a run only the first."""
        crawl = crawlround.open(CRAWLS.expanduser() / "demo.yaml")
        cursor = f"example_read_changes_{crawl.status()['store_id']}"  # a store that is begun afresh has a new id
        changes = crawl.changes(since=int(Variable.get(cursor, default=0)))
        limit, listed = int(Variable.get("changes_to_list", default=20)), list[str]()
        for row in changes:
            # Put the update of your search index here.
            if len(listed) < limit:
                listed.append(f"{row['op']} {row['url']}")
        Variable.set(cursor, str(changes.cursor))  # last, so that a failed run is made up for
        return listed

    list_changes()
