"""The secrets of logins and headers, where there is no Airflow to ask for its connections."""

from crawlround.config.connections import read_connection, variable_of
from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.fetch.model import Secret


def secrets_from_environment(settings: Settings) -> dict[str, Secret]:
    """Reads AIRFLOW_CONN_<ID>, as JSON or as a URI. Raises UsageError for one that is missing or unreadable."""
    return {connection: _read(connection) for connection in settings.site_connections}


def _read(connection: str) -> Secret:
    variable, found = variable_of(connection), read_connection(connection)
    example = '\'{"login": "...", "password": "..."}\''
    if found is None:
        raise UsageError(f"The connection {connection!r} is not set. Set {variable}={example}.")
    if not found.login and not found.password:
        raise UsageError(f"{variable} holds no login or password that can be read. Write it as {example}.")
    return Secret(found.login, found.password)
