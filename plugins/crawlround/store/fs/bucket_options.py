"""Where a bucket's server is and how to log in there, as obstore's options."""

import json
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from crawlround.config.connections import Connection
from crawlround.errors import UsageError

Options = dict[str, str]

SECRETS = (
    *("access_key_id", "secret_access_key", "session_token"),
    *("service_account_key", "account_key", "sas_key", "client_secret"),
)
_IN_HEADERS = ("access_key_id", "session_token", "region")

# obstore reads these and more by itself. These are taken here so that they travel with tasks to other machines.
_SERVER_VARIABLES: dict[str, dict[str, tuple[str, ...]]] = {
    "s3": {
        "endpoint": ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"),
        "region": ("AWS_REGION", "AWS_DEFAULT_REGION"),
    },
    "gs": {},
    "az": {
        "account_name": ("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"),
        "endpoint": ("AZURE_STORAGE_ENDPOINT",),
    },
}
_LOGIN_VARIABLES: dict[str, dict[str, tuple[str, ...]]] = {
    "s3": {
        "access_key_id": ("AWS_ACCESS_KEY_ID",),
        "secret_access_key": ("AWS_SECRET_ACCESS_KEY",),
        "session_token": ("AWS_SESSION_TOKEN",),
    },
    "gs": {"service_account_key": ("GOOGLE_SERVICE_ACCOUNT_KEY",)},
    "az": {
        "account_key": ("AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY"),
        "sas_key": ("AZURE_STORAGE_SAS_KEY", "AZURE_STORAGE_SAS_TOKEN"),
    },
}
# Passing over one of these would mean logging in as someone else than the connection says.
_UNSUPPORTED = ("role_arn", "profile_name", "impersonation_chain", "key_secret_name", "credential_config_file")


def bucket_options(scheme: str, connection: Connection | None) -> Options:
    """The connection's, completed from the environment. Where neither has a login, obstore uses the machine's role."""
    given: Options = {}
    if connection:
        if unsupported := [name for name in _UNSUPPORTED if connection.extra.get(name)]:
            raise UsageError(
                f"store_connection: the extra {unsupported[0]!r} is not supported. Put the keys themselves in the "
                "connection, or leave them out to use the machine's role."
            )
        given = {name: str(value).strip() for name, value in _READERS[scheme](connection).items() if value}
    has_login = given.keys() & {*SECRETS, "service_account"}
    variables = _SERVER_VARIABLES[scheme] | ({} if has_login else _LOGIN_VARIABLES[scheme])
    found = {name: next(filter(None, map(os.environ.get, names)), "").strip() for name, names in variables.items()}
    options = {name: value for name, value in found.items() if value} | given
    _check(options, "store_connection" if has_login else "The environment")
    return options


def _check(options: Options, source: str) -> None:
    if ("access_key_id" in options) != ("secret_access_key" in options):
        raise UsageError(f"{source} gives only one of the bucket's access key id and secret access key.")
    if not all(options.get(name, "").isascii() and options.get(name, "").isprintable() for name in _IN_HEADERS):
        raise UsageError(f"{source} gives a key for the bucket with a line break or another odd character in it.")
    if "endpoint" in options:
        scheme, _, place = options["endpoint"].partition("://")
        if scheme not in ("http", "https") or not place or set(place) & set("@? "):
            raise UsageError("The bucket's endpoint is not a plain URL. Write it as https://HOST or http://HOST:PORT.")


def _amazon(connection: Connection) -> dict[str, Any]:
    extra = connection.extra
    return {
        "access_key_id": connection.login or extra.get("aws_access_key_id"),
        "secret_access_key": connection.password or extra.get("aws_secret_access_key"),
        "session_token": extra.get("aws_session_token"),
        "region": extra.get("region_name"),
        "endpoint": _mapping(_mapping(extra.get("service_config")).get("s3")).get("endpoint_url")
        or extra.get("endpoint_url"),
    }


def _google(connection: Connection) -> dict[str, Any]:
    extra = {name.removeprefix("extra__google_cloud_platform__"): value for name, value in connection.extra.items()}
    key = extra.get("keyfile_dict")
    return {
        "service_account_key": json.dumps(key) if isinstance(key, dict) else key,
        "service_account": extra.get("key_path"),
    }


def _azure(connection: Connection) -> dict[str, Any]:
    extra = connection.extra
    if text := extra.get("connection_string"):
        parts = {name: value for name, _, value in (part.strip().partition("=") for part in str(text).split(";"))}
        names = {"account_name": "AccountName", "account_key": "AccountKey", "sas_key": "SharedAccessSignature"}
        return {option: parts.get(name) for option, name in (names | {"endpoint": "BlobEndpoint"}).items()}
    is_url = "://" in connection.host
    account = (urlsplit(connection.host).netloc if is_url else connection.host).partition(".")[0]
    server = {"account_name": account, "endpoint": is_url and connection.host}
    if tenant := extra.get("tenant_id"):
        return server | {"tenant_id": tenant, "client_id": connection.login, "client_secret": connection.password}
    return server | {
        "account_name": connection.login or account,
        "account_key": connection.password or extra.get("shared_access_key") or extra.get("account_key"),
        "sas_key": extra.get("sas_token"),
    }


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


_READERS: dict[str, Callable[[Connection], dict[str, Any]]] = {"s3": _amazon, "gs": _google, "az": _azure}
