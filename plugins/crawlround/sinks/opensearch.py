"""An index in OpenSearch. The cursor lies in its mapping's `_meta`."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
from opensearchpy import NotFoundError, OpenSearch, RequestError, helpers

from crawlround.config.connections import Connection
from crawlround.config.outputs import SinkSettings
from crawlround.errors import CrawlError, UsageError
from crawlround.sinks.base import Row, Sink

logging.getLogger("opensearch").setLevel(logging.ERROR)  # it logs each request, and a traceback for each retry

_REQUESTS_AT_ONCE = 4
_REQUEST_BYTES = 5 * 2**20
_TYPES = {
    pa.string(): "keyword",
    pa.bool_(): "boolean",
    pa.int32(): "integer",
    pa.int64(): "long",
    pa.float64(): "double",
    pa.timestamp("us", "UTC"): "date",
}
_MAPPINGS: dict[str, dict[str, Any]] = {
    **{name: {"type": "text"} for name in ("title", "headline", "description", "headings", "text")},
    "fields": {"type": "object"},
    # Sites choose these keys and the types of their values, which no mapping could hold.
    **{name: {"type": "object", "enabled": False} for name in ("metadata", "structured")},
}
_MAX_KEYWORD = 8191  # characters that are sure to fit Lucene's 32,766 bytes


class OpenSearchSink(Sink):
    def __init__(self, settings: SinkSettings, connection: Connection | None) -> None:
        super().__init__(settings, connection)
        assert connection
        self._client = OpenSearch(**_options(connection), pool_maxsize=_REQUESTS_AT_ONCE)
        self._index = settings.index
        self._lacks_vectors = False

    def create(self, columns: pa.Schema) -> None:
        if self._mapping() is None:
            self._create_index("embedding" in columns.names)
        present = (self._mapping() or {}).get("properties", {})
        missing = {field.name: field for field in columns if field.name not in present}
        self._lacks_vectors = missing.pop("embedding", None) is not None
        if missing:
            self._add_to_mapping(date_detection=False, properties={n: _mapping_of(f) for n, f in missing.items()})

    def drop(self) -> None:
        self._client.indices.delete(index=self._index)

    def count(self) -> int:
        try:
            _require_all_shards(self._client.indices.refresh(index=self._index))
        except NotFoundError:
            return 0
        return _require_all_shards(self._client.count(index=self._index))["count"]

    def read(self, urls: list[str]) -> Iterator[Row]:
        query = {"query": {"terms": {"url": urls}}}
        return (hit["_source"] for hit in helpers.scan(self._client, query, index=self._index))

    def write(self, rows: list[Row], removed: list[str]) -> dict[str, str]:
        if self._lacks_vectors and (vector := next(filter(None, (row["embedding"] for row in rows)), None)):
            self._map_vectors(len(vector))
        actions = [{"_op_type": "delete", "_id": key} for key in removed]
        actions += [{"_id": row["id"], "_source": row} for row in rows]  # type: ignore[dict-item]
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            results = pool.map(self._send, [actions[start::_REQUESTS_AT_ONCE] for start in range(_REQUESTS_AT_ONCE)])
            return {key: reason for rejected in results for key, reason in rejected.items()}

    def read_cursor(self) -> str | None:
        return (self._mapping() or {}).get("_meta", {}).get("crawlround")

    def write_cursor(self, cursor: str) -> None:
        self._client.indices.refresh(index=self._index)  # so that a search finds what `sync` says is there
        self._add_to_mapping(_meta=(self._mapping() or {}).get("_meta", {}) | {"crawlround": cursor})

    def close(self) -> None:
        self._client.close()

    def _send(self, actions: list[dict[str, Any]]) -> dict[str, str]:
        """A bulk request succeeds even where its rows fail. Those turned away as too many are sent again."""
        failures = helpers.streaming_bulk(
            self._client,
            actions,
            index=self._index,
            max_chunk_bytes=_REQUEST_BYTES,
            max_retries=4,
            raise_on_error=False,
            yield_ok=False,
        )
        items = (item for _, failure in failures for item in failure.values())
        return {item["_id"]: _reason(item["error"]) for item in items if "error" in item}

    def _create_index(self, for_vectors: bool) -> None:
        try:
            self._client.indices.create(
                index=self._index, body={"settings": {"index.knn": True}} if for_vectors else {}
            )
        except RequestError as error:
            if not (for_vectors and "unknown setting [index.knn]" in str(error.info)):
                raise
            self._create_index(for_vectors=False)

    def _map_vectors(self, size: int) -> None:
        """Without the k-NN plugin, vectors can be kept but not searched."""
        (found,) = self._client.indices.get_settings(index=self._index).values()
        mapping: dict[str, Any] = {"type": "float", "index": False, "doc_values": False}
        if found["settings"]["index"].get("knn") == "true":
            method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
            mapping = {"type": "knn_vector", "dimension": size, "method": method}
        self._add_to_mapping(properties={"embedding": mapping})
        self._lacks_vectors = False

    def _mapping(self) -> dict[str, Any] | None:
        try:
            indexes = list(self._client.indices.get_mapping(index=self._index).values())
        except NotFoundError:
            return None
        if len(indexes) > 1:
            raise UsageError(f"{self._index} is an alias of {len(indexes)} indexes. Name one of them.")
        return indexes[0]["mappings"]

    def _add_to_mapping(self, **body: Any) -> None:
        self._client.indices.put_mapping(index=self._index, body=body)


def _options(connection: Connection) -> dict[str, Any]:
    """Takes the extras of Airflow's own OpenSearch hook, or the scheme of a URL."""
    host = connection.host or "localhost"
    url = urlsplit(host if "://" in host else f"{connection.conn_type or 'http'}://{host}")
    extra = connection.extra
    use_ssl = _is_true(extra.get("use_ssl", "https" in (url.scheme, connection.schema)))
    port = connection.port or url.port or (443 if use_ssl else 9200)
    return {
        "hosts": [{"host": url.hostname, "port": port, "url_prefix": url.path.rstrip("/")}],
        "http_auth": (connection.login, connection.password or "") if connection.login else None,
        "use_ssl": use_ssl,
        "verify_certs": _is_true(extra.get("verify_certs", True)),
        "ca_certs": extra.get("ca_certs"),
        "timeout": float(extra.get("timeout", 120)),
    }


def _is_true(value: object) -> bool:
    return str(value).lower() not in ("false", "0", "no", "none", "")


def _mapping_of(field: pa.Field) -> dict[str, Any]:
    if field.name in _MAPPINGS:
        return _MAPPINGS[field.name]
    kind = _TYPES[field.type.value_type if pa.types.is_list(field.type) else field.type]
    return {"type": kind} | ({"ignore_above": _MAX_KEYWORD} if kind == "keyword" and field.name != "url" else {})


def _require_all_shards(answer: dict[str, Any]) -> dict[str, Any]:
    if failures := answer["_shards"].get("failures"):
        raise CrawlError(f"part of the index does not answer: {_reason(failures[0]['reason'])}")
    return answer


def _reason(error: Any) -> str:
    return (f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error))[:300]
