"""The Airflow Asset of a crawl, and what an update of it says."""

from typing import Any

from airflow.sdk import Asset

from crawlround.store.commits import Commit


def crawl_asset(name: str) -> Asset:
    """The asset that is updated whenever a DAG run commits to the crawl called `name`."""
    return Asset(name=f"crawl_{name}", group="crawl")


def event_extra(commit: Commit, store: str) -> dict[str, Any]:
    return commit.figures | {
        "store": store,
        "commit": commit.number,
        "kind": commit.kind,
        "urls": commit.urls,
        "documents": commit.documents,
    }
