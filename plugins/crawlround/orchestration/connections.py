"""Airflow's connections, with a missing one told apart from a secrets backend that is down."""

from airflow.providers.common.compat.sdk import AirflowNotFoundException
from airflow.sdk import BaseHook, Connection
from airflow.sdk.execution_time.supervisor import ensure_secrets_backend_loaded

from crawlround.errors import CrawlError, UsageError


def find_connection(conn_id: str, setting: str) -> Connection:
    """`setting` is the key of the crawl file that names it."""
    if found := optional_connection(conn_id):
        return found
    raise UsageError(f"{setting}: Airflow has no connection {conn_id!r}. Add it under Admin > Connections.")


def optional_connection(conn_id: str) -> Connection | None:
    """None only if every backend says that there is none. An outage raises CrawlError, so the task is retried."""
    try:
        return BaseHook.get_connection(conn_id)
    except AirflowNotFoundException:
        pass
    # Airflow hides a backend's errors, so each is asked once more.
    for backend in ensure_secrets_backend_loaded():
        try:
            if found := backend.get_connection(conn_id=conn_id):
                return found
        except Exception as error:
            raise CrawlError(
                f"The secrets backend {type(backend).__name__} did not answer for the connection {conn_id!r}: {error}"
            ) from None
    return None
