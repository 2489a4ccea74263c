"""An example of a DAG that runs whenever the crawl `demo` commits, and reads what changed."""

from typing import Any

from airflow.sdk import DAG, Variable, task

from crawlround.orchestration import crawl_asset

DEMO = crawl_asset("demo")

with DAG("example_read_changes", schedule=[DEMO], doc_md=__doc__, tags=["example"]):

    @task
    def list_changes(triggering_asset_events: Any = None) -> list[str]:
        """Put the update of your search index here."""
        import duckdb

        limit = int(Variable.get("changes_to_list", default=20))
        listed = []
        # Commits that come in quick succession share one run.
        for event in sorted(triggering_asset_events.get(DEMO, ()), key=lambda event: event.extra["commit"]):
            print(f"Commit {event.extra['commit']}: {event.extra['changes']}")
            if event.extra["changes_path"]:
                changes = duckdb.read_parquet(event.extra["changes_path"])
                listed += [f"{op} {url}" for op, url in changes.select("op, url").order("url").limit(limit).fetchall()]
        return listed

    list_changes()
