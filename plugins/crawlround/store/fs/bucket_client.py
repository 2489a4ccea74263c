"""Requests to a bucket: repeated while a failure may pass, and failing with a message that holds no secret."""

import html
import itertools
import random
import re
import time
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache
from http import HTTPStatus
from typing import Any, TypeVar

from obstore.exceptions import AlreadyExistsError, BaseError, GenericError
from obstore.store import AzureStore, GCSStore, S3Store

from crawlround.errors import UsageError
from crawlround.store.fs.bucket_options import SECRETS, Options

Value = TypeVar("Value")
Bucket = S3Store | GCSStore | AzureStore

PATIENCE = 120.0  # seconds
FIRST_PATIENCE = 4.0  # for a server that has never answered, which is more likely a mistake than an outage

# obstore's own retries save a large upload from starting over for one part. They are few, since it is deaf to Ctrl-C
# meanwhile, and repeats neither a conditional write nor a deletion whose connection was cut.
_RETRIES = {
    "max_retries": 3,
    "retry_timeout": timedelta(seconds=20),
    "backoff": {"init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=1), "base": 2},
}
_TIMEOUTS = {"connect_timeout": "5s", "read_timeout": "60s", "timeout": "10m"}
_PASSING = (408, 429, 500, 502, 503, 504)
_LOGIN_ADVICE = "Check `store_connection`, or else the environment's keys or the machine's role."


class BucketClient:
    """Picklable. `label` names the place in messages."""

    def __init__(self, scheme: str, bucket: str, options: Options, label: str) -> None:
        self._address = scheme, bucket, tuple(sorted(options.items()))
        self._options, self._label = options, label
        self._has_answered = False

    def ask(self, request: Callable[[Bucket], Value]) -> Value:
        """Raises OSError. `request` must be safe to repeat."""
        bucket, began = self._bucket(), time.monotonic()
        for attempt in itertools.count():
            try:
                answer = request(bucket)
            except (BaseError, FileNotFoundError) as error:
                failure, may_pass = self._explained(error)
            else:
                self._has_answered = True
                return answer
            if not may_pass or time.monotonic() - began > (PATIENCE if self._has_answered else FIRST_PATIENCE):
                break
            time.sleep(random.uniform(0.5, 1) * min(0.2 * 2**attempt, 10))
        raise failure  # not from obstore's error, which quotes the server, and S3 quotes the request's credentials

    def _bucket(self) -> Bucket:
        try:
            return _connected(*self._address)
        except (BaseError, ValueError) as error:
            problem = self._without_secrets(str(error).partition("\n")[0])
        raise UsageError(f"{self._label} cannot be opened: {problem}. {_LOGIN_ADVICE}")

    def _explained(self, error: Exception) -> tuple[OSError, bool]:
        """The error to raise, and whether it may pass. obstore gives the HTTP status only in its message."""
        text = str(error).partition("\n\nDebug source")[0]
        if "without LOCATION" in text:
            return OSError(
                f"{self._label} is in another region. Set AWS_REGION, or the connection's region_name."
            ), False
        if isinstance(error, AlreadyExistsError):
            return FileExistsError(f"{self._label}: the name is taken."), False
        if not (answered := re.search(r"status code: (\d{3})", text)):
            return self._unanswered(error, text)
        self._has_answered = True
        status, code = int(answered[1]), _element("Code", text)
        said = self._without_secrets(": ".join(filter(None, [code, _element("Message", text).rstrip(".")])))
        message = f"{self._label}: the server answered {status}{f' ({said})' if said else ''}."
        if code in ("NoSuchBucket", "ContainerNotFound"):
            return OSError(f"{self._label}: there is no bucket {self._address[1]}. Create it first."), False
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return PermissionError(f"{message} {_LOGIN_ADVICE}"), False
        if status == HTTPStatus.NOT_IMPLEMENTED:
            return UnsupportedError(message), False
        kind = FileNotFoundError if isinstance(error, FileNotFoundError) else OSError
        return kind(message), status in _PASSING or code == "RequestTimeout"

    def _unanswered(self, error: Exception, text: str) -> tuple[OSError, bool]:
        said = self._without_secrets(re.sub(r" in [\d.]+\S?s\b.*?- ", ": ", text))
        if not isinstance(error, GenericError):
            return OSError(f"{self._label}: {said}"), False
        if re.search(r"/latest/api/token|/computeMetadata/|/metadata/identity/", text):
            message = f"{self._label}: no credentials were given, and this machine has no role that answers."
            return PermissionError(f"{message} Set `store_connection`, or the cloud's usual variables."), True
        return ConnectionError(f"{self._label} cannot be reached: {said}"), True

    def _without_secrets(self, text: str) -> str:
        for secret in filter(None, map(self._options.get, SECRETS)):
            text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", "***", text)
        return re.sub(r"(://[^\s?]+)\?\S+", r"\1", text)  # Azure's signatures are in the query


class UnsupportedError(OSError):
    """The server lacks what the request needs."""


def _element(name: str, text: str) -> str:
    found = re.search(rf"<{name}>([^<\n]*)", text)
    return html.unescape(found[1]) if found else ""


@lru_cache(maxsize=16)
def _connected(scheme: str, bucket: str, options: tuple[tuple[str, str], ...]) -> Bucket:
    config = dict(options)
    is_plain = config.get("endpoint", "").startswith("http://")
    common: dict[str, Any] = {"config": config, "client_options": _TIMEOUTS | {"allow_http": is_plain}}
    common["retry_config"] = _RETRIES
    if scheme != "s3":
        return (GCSStore if scheme == "gs" else AzureStore)(bucket, **common)
    # Each of these keeps obstore from mixing in a variable of the environment that belongs to another login.
    if "endpoint" in config:
        config["aws_endpoint_url_s3"] = config["endpoint"]
    if "access_key_id" in config:
        keys = {name: config.pop(name) for name in ("access_key_id", "secret_access_key")}
        credential = keys | {"token": config.pop("session_token", None), "expires_at": None}
        common["credential_provider"] = lambda: credential
    return S3Store(bucket, **common)
