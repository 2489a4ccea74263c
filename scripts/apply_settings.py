"""Puts the connections, pools and variables of an airflow_settings.yaml into Airflow, as the Astro CLI does."""

import json
import sys
from pathlib import Path
from typing import Any

import yaml
from airflow.models import Connection, Pool, Variable
from airflow.utils.session import create_session
from sqlalchemy import delete

CONNECTION_FIELDS = ("host", "schema", "login", "password", "port", "extra")


def apply(settings: dict[str, Any]) -> None:
    for entry in _named(settings, "connections", "conn_id"):
        with create_session() as session:
            session.execute(delete(Connection).where(Connection.conn_id == entry["conn_id"]))
            session.add(_connection(entry))
    for entry in _named(settings, "pools", "pool_name"):
        slots, description = int(entry["pool_slot"]), entry.get("pool_description") or ""
        Pool.create_or_update_pool(entry["pool_name"], slots, description, include_deferred=False)
    for entry in _named(settings, "variables", "variable_name"):
        Variable.set(entry["variable_name"], _text(entry["variable_value"]) or "")


def _named(settings: dict[str, Any], section: str, key: str) -> list[dict[str, Any]]:
    """Astro's own template has entries whose values are all empty."""
    return [entry for entry in settings.get(section) or () if entry.get(key)]


def _connection(entry: dict[str, Any]) -> Connection:
    if entry.get("conn_uri") and not entry.get("conn_type"):
        return Connection(conn_id=entry["conn_id"], uri=entry["conn_uri"])
    fields: dict[str, Any] = {name: _text(entry.get(f"conn_{name}")) for name in CONNECTION_FIELDS}
    fields["port"] = int(fields["port"]) if fields["port"] else None
    return Connection(conn_id=entry["conn_id"], conn_type=entry["conn_type"], **fields)


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, default=str)


if __name__ == "__main__":
    file = Path(sys.argv[1])
    try:
        apply((yaml.safe_load(file.read_bytes()) or {}).get("airflow") or {})
    except KeyError as error:
        raise SystemExit(f"{file}: an entry lacks {error}.") from None
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise SystemExit(f"{file}: {error}") from None
