"""The task that brings one sink up to the newest commit."""

from dataclasses import asdict
from typing import Any

from airflow.sdk import BaseOperator, Context

from crawlround.config.connections import Connection
from crawlround.config.model import Settings
from crawlround.orchestration.connections import find_connection
from crawlround.orchestration.operators.reasons import plain_errors
from crawlround.orchestration.stores import open_store


class SyncOperator(BaseOperator):
    """Runs even when the round was skipped, so that a sink catches up after an outage, a purge or a rollback."""

    ui_color = "#e2f0d9"

    def __init__(self, *, settings: Settings, sink: str, **kwargs: Any) -> None:
        super().__init__(trigger_rule="none_failed", **kwargs)
        self.settings, self.sink = settings, sink

    def execute(self, context: Context) -> dict[str, Any]:
        from crawlround.sinks.sync import sync  # too heavy for every parse of the DAG file

        with plain_errors():
            synced = sync(self.settings, self.sink, _connection, open_store)
        self.log.info("%s", synced)
        return asdict(synced)


def _connection(settings: Settings, sink: str) -> Connection | None:
    if (conn_id := settings.sinks[sink].connection) is None:
        return None
    found = find_connection(conn_id, f"sinks.{sink}.connection")
    texts = {name: getattr(found, name) or "" for name in ("conn_type", "host", "schema", "login", "password")}
    return Connection(port=found.port, extra=found.extra_dejson, **texts)
