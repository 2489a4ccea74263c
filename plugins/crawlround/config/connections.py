"""Airflow connections as the environment gives them, for commands, which have no Airflow to ask."""

import json
import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote


@dataclass(frozen=True)
class Connection:
    conn_type: str = ""
    host: str = ""  # may begin with a protocol, as in https://search.example.org
    port: int | None = None
    schema: str = ""
    login: str = ""
    password: str = field(default="", repr=False)
    extra: dict[str, Any] = field(default_factory=dict, repr=False)


def variable_of(connection: str) -> str:
    """The environment variable that holds a connection."""
    return f"AIRFLOW_CONN_{connection.upper()}"


def read_connection(connection: str) -> Connection | None:
    """From its variable, as JSON or as a URI. None if that is not set; an empty connection if it is unreadable."""
    text = os.environ.get(variable_of(connection), "").strip()
    if not text:
        return None
    try:
        fields = json.loads(text) if text.startswith("{") else _uri_fields(text)
        extra = fields.get("extra") or {}
        return Connection(
            conn_type=str(fields.get("conn_type") or ""),
            host=str(fields.get("host") or "").strip(),
            port=int(fields["port"]) if fields.get("port") else None,
            schema=str(fields.get("schema") or ""),
            login=str(fields.get("login") or ""),
            password=str(fields.get("password") or ""),
            extra=dict(json.loads(extra) if isinstance(extra, str) else extra),
        )
    except (ValueError, TypeError):
        return Connection()


def _uri_fields(uri: str) -> dict[str, Any]:
    """Not by urlsplit, which refuses hosts such as local[4] and one:7077,two:7077."""
    place, _, query = uri.partition("?")
    *schemes, rest = place.split("://")  # Airflow also writes "http://https://user:password@host"
    user, _, address = rest.rpartition("@")
    login, _, password = user.partition(":")
    authority, _, schema = address.partition("/")
    host, _, port = unquote(authority).rpartition(":")
    if not port.isdigit():
        host, port = unquote(authority), ""
    options = dict(parse_qsl(query))
    return {
        "conn_type": schemes[0] if schemes else "",
        "host": "://".join([*schemes[1:], host]),
        "port": port,
        "schema": unquote(schema),
        "login": unquote(login),
        "password": unquote(password),
        "extra": options.get("__extra__", options),
    }
