"""The Airflow Asset of a crawl, and what an update of it says."""

from typing import Any
from urllib.parse import quote

from airflow.sdk import Asset, AssetAlias

from crawlround.ids import text_id
from crawlround.store.commits import Commit

_LONGEST = 600  # characters; Airflow's database indexes an asset's name together with its URI


def crawl_asset(name: str) -> Asset:
    """The asset that is updated whenever a DAG run commits to the crawl called `name`."""
    return Asset(name=_in_ascii(name), group="crawl")


def alias_for(name: str, task: str) -> AssetAlias:
    """Through an alias, a task can update an asset several times, or not at all."""
    return AssetAlias(f"{_in_ascii(name)}_from_{task}")


def _in_ascii(name: str) -> str:
    """Over one asset with other letters in its URI, Airflow stores none of a file's DAGs, and shows no error."""
    text = f"crawl_{quote(name)}"
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}_{text_id(name) % 2**64:x}"


def event_extra(commit: Commit, store: str) -> dict[str, Any]:
    return commit.figures | {
        "store": store,
        "commit": commit.number,
        "kind": commit.kind,
        "urls": commit.urls,
        "documents": commit.documents,
    }
