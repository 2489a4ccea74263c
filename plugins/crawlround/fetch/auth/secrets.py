"""The secrets of logins, where there is no Airflow to ask for its connections."""

import json
import os
from urllib.parse import unquote, urlsplit

from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.fetch.model import Secret


def connection_ids(settings: Settings) -> list[str]:
    return sorted({site.login.connection for site in settings.sites.values() if site.login})


def secrets_from_environment(settings: Settings) -> dict[str, Secret]:
    """Reads AIRFLOW_CONN_<ID>, as JSON or as a URI. Raises UsageError for one that is missing or unreadable."""
    return {connection: _read(connection) for connection in connection_ids(settings)}


def _read(connection: str) -> Secret:
    variable = f"AIRFLOW_CONN_{connection.upper()}"
    example = '\'{"login": "...", "password": "..."}\''
    text = os.environ.get(variable, "").strip()
    if not text:
        raise UsageError(f"The login connection {connection!r} is not set. Set {variable}={example}.")
    try:
        if text.startswith("{"):
            fields = json.loads(text)
            secret = Secret(str(fields.get("login") or ""), str(fields.get("password") or ""))
        else:
            # Airflow also writes "http://https://user:password@host".
            parts = urlsplit("//" + text.partition("?")[0].rpartition("://")[2])
            secret = Secret(unquote(parts.username or ""), unquote(parts.password or ""))
    except ValueError:
        secret = Secret("", "")
    if not secret.login and not secret.password:
        raise UsageError(f"{variable} holds no login or password that can be read. Write it as {example}.")
    return secret
