"""An index in OpenSearch. The cursor lies in its mapping's `_meta`."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
from opensearchpy import NotFoundError, OpenSearch, RequestError, TransportError, helpers

from crawlround.config.connections import Connection
from crawlround.config.outputs import SinkSettings
from crawlround.errors import CrawlError, UsageError
from crawlround.ids import text_id
from crawlround.sinks.base import Row, Sink
from crawlround.sinks.embedding import other_length

log = logging.getLogger(__name__)
logging.getLogger("opensearch").setLevel(logging.ERROR)  # it logs each request, and a traceback for each retry

_REQUESTS_AT_ONCE = 4
_REQUEST_BYTES, _FEWEST_REQUEST_BYTES = 5 * 2**20, 2**19
_TOO_LARGE = 413
_SET_BY_THE_SERVER = (
    "index.uuid",
    "index.creation_date",
    "index.provided_name",
    "index.version.",
    "index.history.",
    "index.resize.",
    "index.blocks.",
    "index.remote_store.",
    "index.routing.allocation.initial_recovery.",
)
_TYPES = {
    pa.string(): "keyword",
    pa.bool_(): "boolean",
    pa.int32(): "integer",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.timestamp("us", "UTC"): "date",
}
_MAPPINGS: dict[str, dict[str, Any]] = {
    **{name: {"type": "text"} for name in ("title", "headline", "description", "headings", "text")},
    "fields": {"type": "object"},
    # Sites choose these keys and the types of their values, which no mapping could hold.
    **{name: {"type": "object", "enabled": False} for name in ("metadata", "structured", "records")},
}
# Or a first price of 19 would make the field one of whole numbers.
_NUMBERS = [
    {f"field_{kind}": {"path_match": "fields.*", "match_mapping_type": kind, "mapping": {"type": "double"}}}
    for kind in ("long", "double")
]
_MAX_KEYWORD = 8191  # characters that are sure to fit Lucene's 32,766 bytes


class OpenSearchSink(Sink):
    def __init__(self, settings: SinkSettings, connection: Connection | None) -> None:
        super().__init__(settings, connection)
        assert connection
        self._client = OpenSearch(**_options(connection), pool_maxsize=_REQUESTS_AT_ONCE)
        self._index = settings.index or ""
        self._request_bytes = _REQUEST_BYTES
        self._vectors: dict[str, Any] | None = None  # their mapping
        self._model: dict[str, Any] = {}  # the settings and mappings with which the index is created

    def create(self, columns: pa.Schema) -> None:
        if self._mapping() is None:
            self._create_index("embedding" in columns.names)
        present = (self._mapping() or {}).get("properties", {})
        missing = {field.name: field for field in columns if field.name not in present}
        self._vectors = present.get("embedding")
        missing.pop("embedding", None)
        if missing:
            properties = {name: _mapping_of(field) for name, field in missing.items()}
            templates = (self._mapping() or {}).get("dynamic_templates", [])
            templates += [template for template in _NUMBERS if template not in templates]
            self._add_to_mapping(date_detection=False, dynamic_templates=templates, properties=properties)

    def drop(self) -> None:
        if found := self._find():
            self._client.indices.delete(index=found[0])

    def count(self) -> int:
        try:
            _require_all_shards(self._client.indices.refresh(index=self._index))
        except NotFoundError:
            return 0
        return _require_all_shards(self._client.count(index=self._index))["count"]

    def read(self, urls: list[str]) -> list[Row]:
        query = {"query": {"terms": {"url": urls}}}
        try:
            return [hit["_source"] for hit in helpers.scan(self._client, query, index=self._index)]
        except TransportError as error:
            if error.status_code != _TOO_LARGE or len(urls) == 1:
                raise
        return self.read(urls[: len(urls) // 2]) + self.read(urls[len(urls) // 2 :])

    def write(self, rows: list[Row], removed: list[str]) -> dict[str, str]:
        if size := next((len(row["embedding"]) for row in rows if row.get("embedding")), None):
            self._vectors = self._vectors or self._map_vectors(size)
            if self._vectors.get("dimension", size) != size:
                raise other_length(size, self._vectors["dimension"])
        actions = [{"_op_type": "delete", "_id": key} for key in removed]
        actions += [{"_id": row["id"], "_source": row} for row in rows]  # type: ignore[dict-item]
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            results = pool.map(self._send, [actions[start::_REQUESTS_AT_ONCE] for start in range(_REQUESTS_AT_ONCE)])
            return {key: reason for rejected in results for key, reason in rejected.items()}

    def blames_rows(self, error: Exception) -> bool:
        return isinstance(error, TransportError) and error.status_code == _TOO_LARGE

    def beside(self) -> "OpenSearchSink":
        """It gets this index's analysers, shards and mappings."""
        name, _ = self._find() or ("", {})
        old = self._client.indices.get(index=name, flat_settings=True)[name]
        ending = f"{text_id(old['settings']['index.uuid']) % 2**32:08x}"
        index = f"{self._index.encode()[:240].decode(errors='ignore')}-{ending}"
        built = OpenSearchSink(self.settings.model_copy(update={"index": index}), self.connection)
        old["mappings"].get("properties", {}).pop("embedding", None)
        old["mappings"].get("_meta", {}).pop("crawlround", None)
        settings = {key: value for key, value in old["settings"].items() if not key.startswith(_SET_BY_THE_SERVER)}
        built._model = {"settings": settings, "mappings": old["mappings"]}
        return built

    def swap(self, built: Sink, outdated: list[str]) -> None:
        """An index cannot be renamed, so its name becomes an alias of the new one."""
        name, _ = self._find() or ("", {})
        aliases = {self._index: {}} | self._client.indices.get_alias(index=name)[name]["aliases"]
        added = [{"add": {"index": built.settings.index, "alias": alias, **more}} for alias, more in aliases.items()]
        self._client.indices.update_aliases(body={"actions": [*added, {"remove_index": {"index": name}}]})

    def read_cursor(self) -> str | None:
        return (self._mapping() or {}).get("_meta", {}).get("crawlround")

    def write_cursor(self, cursor: str) -> None:
        self._client.indices.refresh(index=self._index)  # so that a search finds what `sync` says is there
        self._add_to_mapping(_meta=(self._mapping() or {}).get("_meta", {}) | {"crawlround": cursor})

    def close(self) -> None:
        self._client.close()

    def _send(self, actions: list[dict[str, Any]]) -> dict[str, str]:
        """A bulk request succeeds even where its rows fail. Those turned away as too many are sent again."""
        limit = self._request_bytes
        failures = helpers.streaming_bulk(
            self._client,
            actions,
            index=self._index,
            max_chunk_bytes=limit,
            max_retries=4,
            raise_on_error=False,
            yield_ok=False,
        )
        try:
            items = [item for _, failure in failures for item in failure.values() if "error" in item]
        except TransportError as error:
            if error.status_code == _TOO_LARGE:
                self._request_bytes = max(limit // 2, _FEWEST_REQUEST_BYTES)
            raise
        for item in items:
            if item["status"] in (403, 429, 503):  # read-only, overloaded or without its shards
                raise CrawlError(f"the index takes no rows: {_reason(item['error'])}")
        return {item["_id"]: _reason(item["error"]) for item in items}

    def _create_index(self, for_vectors: bool) -> None:
        settings = self._model.get("settings", {}) | ({"index.knn": True} if for_vectors else {})
        try:
            self._client.indices.create(index=self._index, body=self._model | {"settings": settings})
        except RequestError as error:
            if not (for_vectors and "unknown setting [index.knn]" in str(error.info)):
                raise
            self._create_index(for_vectors=False)

    def _map_vectors(self, size: int) -> dict[str, Any]:
        """Without the k-NN plugin, vectors can be kept but not searched."""
        method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
        mapping: dict[str, Any] = {"type": "knn_vector", "dimension": size, "method": method}
        try:
            self._add_to_mapping(properties={"embedding": mapping})
        except RequestError as error:
            if "index.knn" in str(error.info):
                raise UsageError(
                    f"the index {self._index} cannot search vectors. Create it with the setting `index.knn: true`, "
                    "or delete it and let `sync` create it."
                ) from None
            if "No handler for type [knn_vector]" not in str(error.info):
                raise
            log.warning(
                "OpenSearch lacks the k-NN plugin, so %s stores its vectors but cannot search them.", self._index
            )
            mapping = {"type": "float", "index": False, "doc_values": False}
            self._add_to_mapping(properties={"embedding": mapping})
        return mapping

    def _find(self) -> tuple[str, dict[str, Any]] | None:
        """The index's real name, which differs behind an alias, and its mapping."""
        try:
            indexes = self._client.indices.get_mapping(index=self._index)
        except NotFoundError:
            return None
        if len(indexes) > 1:
            raise UsageError(f"{self._index} is an alias of {len(indexes)} indexes. Name one of them.")
        return next((name, index["mappings"]) for name, index in indexes.items())

    def _mapping(self) -> dict[str, Any] | None:
        return found[1] if (found := self._find()) else None

    def _add_to_mapping(self, **body: Any) -> None:
        self._client.indices.put_mapping(index=self._index, body=body)


def _options(connection: Connection) -> dict[str, Any]:
    """Takes the extras of Airflow's own OpenSearch hook, or the scheme of a URL."""
    host = connection.host or "localhost"
    url = urlsplit(host if "://" in host else f"{connection.conn_type or 'http'}://{host}")
    extra = connection.extra
    use_ssl = _is_true(extra.get("use_ssl", "https" in (url.scheme, connection.schema)))
    port = connection.port or url.port or (443 if use_ssl else 9200)
    # A URI's path arrives as the connection's `schema`, where Airflow's form may hold a scheme instead.
    path = url.path if connection.schema in ("", "http", "https") else f"{url.path.rstrip('/')}/{connection.schema}"
    return {
        "hosts": [{"host": url.hostname, "port": port, "url_prefix": path.rstrip("/")}],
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
