"""A table in PostgreSQL, with pgvector for embeddings. The cursor is the table's comment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import pyarrow as pa
from psycopg import sql
from psycopg.pq import Conninfo
from psycopg.rows import dict_row

from crawlround.config.connections import Connection
from crawlround.config.outputs import SinkSettings
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.reports.export import JSON_COLUMNS
from crawlround.sinks.base import Row, Sink

_TYPES = {
    pa.string(): "text",
    pa.bool_(): "bool",
    pa.int32(): "int4",
    pa.int64(): "int8",
    pa.float64(): "float8",
    pa.timestamp("us", "UTC"): "timestamptz",
}
# The default, pglz, would take most of the time of a load.
_COMPRESS_FAST = """
    SELECT set_config(name, 'lz4', true) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"""
_COLUMNS = """
    SELECT attname, atttypmod FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped"""


class PostgresSink(Sink):
    def __init__(self, settings: SinkSettings, connection: Connection | None) -> None:
        super().__init__(settings, connection)
        assert connection and settings.table
        self._database = psycopg.connect(**_options(connection), autocommit=True, prepare_threshold=None)
        self._name = sql.Identifier(*settings.table.split(".")).as_string(self._database)
        self._types: dict[str, str] = {}  # by column, as rows are sent

    def create(self, columns: pa.Schema) -> None:
        self._types = {field.name: _type_of(field) for field in columns}
        with self._transaction():
            if "embedding" in self._types:
                self._require_pgvector()
            if not (present := self._columns()):
                self._run("CREATE TABLE {table} (id text PRIMARY KEY)")
            for name, kind in self._types.items():
                if name not in present and name != "id":
                    kind = "vector" if name == "embedding" else kind
                    self._run(f'ALTER TABLE {{table}} ADD COLUMN "{name}" {kind}')
            if "url" not in present:
                self._run("CREATE INDEX ON {table} USING hash (url)")  # a B-tree refuses long URLs

    def drop(self) -> None:
        self._run("DROP TABLE IF EXISTS {table}")

    def count(self) -> int:
        with self._transaction():
            return self._run("SELECT count(*) FROM {table}").fetchall()[0][0] if self._columns() else 0

    def read(self, urls: list[str]) -> list[Row]:
        columns = ", ".join(f'"{name}"::{kind}' for name, kind in self._types.items())
        with self._database.cursor(row_factory=dict_row, binary=True) as cursor:
            query = f"SELECT {columns} FROM {self._name.replace('%', '%%')} WHERE url = ANY(%s)"
            return cursor.execute(query, [urls]).fetchall()

    def write(self, rows: list[Row], removed: list[str]) -> None:
        with self._transaction():
            if removed:
                self._database.execute(f"DELETE FROM {self._name.replace('%', '%%')} WHERE id = ANY(%s)", [removed])
            if rows:
                self._fit_vectors(rows)
                self._upsert(rows)

    def read_cursor(self) -> str | None:
        query = "SELECT obj_description(to_regclass(%s), 'pg_class')"
        return self._database.execute(query, [self._name]).fetchall()[0][0]

    def write_cursor(self, cursor: str) -> None:
        with self._transaction():
            self._database.execute(f"COMMENT ON TABLE {self._name} IS {sql.quote(cursor, self._database)}")

    def close(self) -> None:
        self._database.close()

    def _upsert(self, rows: list[Row]) -> None:
        names = [f'"{name}"' for name in self._types]
        columns = ", ".join(map(" ".join, zip(names, self._types.values(), strict=True)))
        self._run(_COMPRESS_FAST)
        self._run(f"CREATE TEMPORARY TABLE crawlround_batch ({columns}) ON COMMIT DROP")
        with self._database.cursor().copy("COPY crawlround_batch FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(list(self._types.values()))
            for row in rows:
                copy.write_row([row[name] for name in self._types])
        self._run(
            f"INSERT INTO {{table}} ({', '.join(names)}) SELECT * FROM crawlround_batch "
            f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in names)}"
        )

    def _fit_vectors(self, rows: list[Row]) -> None:
        """An index needs the column to have a length, which is known only from the first vector."""
        size = next((len(row["embedding"]) for row in rows if row.get("embedding")), None)
        if size and self._columns()["embedding"] < 0:
            self._run(f"ALTER TABLE {{table}} ALTER embedding TYPE vector({size})")

    def _require_pgvector(self) -> None:
        try:
            self._run("CREATE EXTENSION IF NOT EXISTS vector")
        except (psycopg.NotSupportedError, psycopg.errors.InsufficientPrivilege, psycopg.errors.UndefinedFile) as error:
            raise UsageError(
                f"`embed` needs pgvector: {error.diag.message_primary}. Install it on the server, and have a "
                "superuser run `CREATE EXTENSION vector` in this database."
            ) from None

    def _columns(self) -> dict[str, int]:
        return dict(self._database.execute(_COLUMNS, [self._name]).fetchall())

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """It waits for one that a killed sync has left the server to finish."""
        with self._database.transaction():
            self._database.execute("SELECT pg_advisory_xact_lock(%s)", [text_id(self._name)])
            yield

    def _run(self, statement: str) -> psycopg.Cursor[Any]:
        return self._database.execute(statement.replace("{table}", self._name))


def _options(connection: Connection) -> dict[str, Any]:
    """As Airflow's own PostgreSQL hook reads a connection: `schema` is the database, and extras go to libpq."""
    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    given = {
        "host": connection.host,
        "port": connection.port,
        "dbname": connection.schema,
        "user": connection.login,
        "password": connection.password,
    }
    usual = {"connect_timeout": 30, "application_name": "crawlround", "client_encoding": "UTF8"}
    extra = {key: value for key, value in connection.extra.items() if key in known}
    return usual | {key: value for key, value in given.items() if value} | extra


def _type_of(field: pa.Field) -> str:
    if field.name in JSON_COLUMNS:
        return "jsonb"
    if field.name == "embedding":
        return "float4[]"  # pgvector casts it both ways, so no client library is needed
    return f"{_TYPES[field.type.value_type]}[]" if pa.types.is_list(field.type) else _TYPES[field.type]
