"""A table in PostgreSQL, with pgvector for embeddings. The cursor is the table's comment."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import pyarrow as pa
from psycopg import sql
from psycopg.pq import Conninfo
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from crawlround.config.connections import Connection
from crawlround.config.outputs import SinkSettings
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.reports.export import JSON_COLUMNS
from crawlround.sinks.base import Row, Sink
from crawlround.sinks.embedding import other_length
from crawlround.sinks.transfer import reason_of

_TYPES = {
    pa.string(): "text",
    pa.bool_(): "bool",
    pa.int32(): "int4",
    pa.int64(): "int8",
    pa.float32(): "float4",
    pa.float64(): "float8",
    pa.timestamp("us", "UTC"): "timestamptz",
}
# The default, pglz, would take most of the time of a load.
_COMPRESS_FAST = """
    SELECT set_config(name, 'lz4', true) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"""
# SQLSTATE classes that no row causes: the connection, rights, a read-only server, a full disk, locks, a shutdown.
_NOT_ABOUT_ROWS = ("08", "0A", "25", "28", "3D", "3F", "40", "42", "53", "55", "57", "58")
_ROWS_COPIED_AT_ONCE = 10_000
_COLUMNS = """
    SELECT attname, atttypmod FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped"""


class PostgresSink(Sink):
    def __init__(self, settings: SinkSettings, connection: Connection | None) -> None:
        super().__init__(settings, connection)
        assert connection and settings.table
        self._database = psycopg.connect(**_options(connection), autocommit=True, prepare_threshold=None)
        self._name = sql.Identifier(*settings.table.split(".")).as_string(self._database)
        self._types: dict[str, str] = {}  # by column, as rows are read

    def create(self, columns: pa.Schema) -> None:
        self._types = {field.name: _type_of(field) for field in columns}
        with self._transaction():
            self._add_columns()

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
        values = ", ".join(f"%s::{'vector' if name == 'embedding' else kind}" for name, kind in self._types.items())
        with self._transaction():
            if removed:
                self._run("DELETE FROM {table} WHERE id = ANY(%s)", removed)
            if size := next((len(row["embedding"]) for row in rows if row.get("embedding")), None):
                self._fit_vectors(size)
            self._run(_COMPRESS_FAST)
            statement = self._upsert(f"VALUES ({values})").replace("{table}", self._name.replace("%", "%%"))
            self._database.cursor().executemany(
                statement, ([_sendable(name, row[name]) for name in self._types] for row in rows)
            )

    def blames_rows(self, error: Exception) -> bool:
        if isinstance(error, psycopg.Error) and error.sqlstate:
            return not error.sqlstate.startswith(_NOT_ABOUT_ROWS)
        return isinstance(error, psycopg.DataError)

    def beside(self) -> "PostgresSink":
        *schema, table = (self.settings.table or "").split(".")
        name = f"{table.encode()[:40].decode(errors='ignore')}_next_{text_id(table) % 2**32:08x}"
        return PostgresSink(self.settings.model_copy(update={"table": ".".join([*schema, name])}), self.connection)

    def swap(self, built: Sink, outdated: list[str]) -> dict[str, str]:
        """Copies the rows in one transaction. A rename would lose the table's grants, views, triggers and indexes."""
        assert isinstance(built, PostgresSink)
        rejected: dict[str, str] = {}
        with self._transaction():
            self._run(_COMPRESS_FAST)
            for name in (name for name in outdated if name in self._columns()):
                self._run(f'ALTER TABLE {{table}} DROP COLUMN "{name}"')
            self._types = built._types
            self._add_columns()
            if (size := built._columns().get("embedding", -1)) > 0 and size != self._columns()["embedding"]:
                self._run(f"ALTER TABLE {{table}} ALTER embedding TYPE vector({size}) USING NULL")
            self._run(f"DELETE FROM {{table}} AS old WHERE NOT EXISTS (SELECT FROM {built._name} WHERE id = old.id)")
            with self._database.cursor("crawlround_ids") as keys:
                keys.execute(f"SELECT id, url FROM {built._name}")
                while some := keys.fetchmany(_ROWS_COPIED_AT_ONCE):
                    rejected |= self._copy(built, some)
            self.write_cursor(built.read_cursor() or "")
            self._run(f"DROP TABLE {built._name}")
        return rejected

    def read_cursor(self) -> str | None:
        query = "SELECT obj_description(to_regclass(%s), 'pg_class')"
        return self._database.execute(query, [self._name]).fetchall()[0][0]

    def write_cursor(self, cursor: str) -> None:
        with self._transaction():
            self._database.execute(f"COMMENT ON TABLE {self._name} IS {sql.quote(cursor, self._database)}")

    def close(self) -> None:
        self._database.close()

    def _upsert(self, source: str) -> str:
        names = [f'"{name}"' for name in self._types]
        updates = ", ".join(f"{name} = excluded.{name}" for name in names)
        return f"INSERT INTO {{table}} ({', '.join(names)}) {source} ON CONFLICT (id) DO UPDATE SET {updates}"

    def _copy(self, built: "PostgresSink", keys: list[tuple[str, str]]) -> dict[str, str]:
        """This table's own constraints and indexes may reject rows that the other took."""
        columns, ids = ", ".join(f'"{name}"' for name in self._types), [key for key, _ in keys]
        source = f"SELECT {columns} FROM {built._name.replace('%', '%%')} WHERE id = ANY(%s)"
        try:
            with self._database.transaction():
                self._run(self._upsert(source), ids)
            return {}
        except psycopg.Error as error:
            if not self.blames_rows(error):
                raise
            if len(keys) == 1:
                self._run("DELETE FROM {table} WHERE id = ANY(%s)", ids)
                return {keys[0][1]: reason_of(error)}
        return self._copy(built, keys[: len(keys) // 2]) | self._copy(built, keys[len(keys) // 2 :])

    def _add_columns(self) -> None:
        if "embedding" in self._types:
            self._require_pgvector()
        if not (present := self._columns()):
            self._run("CREATE TABLE {table} (id text PRIMARY KEY)")
        for name, kind in self._types.items():
            if name not in present and name != "id":
                self._run(f'ALTER TABLE {{table}} ADD COLUMN "{name}" {"vector" if name == "embedding" else kind}')
        if "url" not in present:
            self._run("CREATE INDEX ON {table} USING hash (url)")  # a B-tree refuses long URLs

    def _fit_vectors(self, size: int) -> None:
        """An index needs the column to have a length, which is known only from the first vector."""
        if (present := self._columns()["embedding"]) < 0:
            self._run(f"ALTER TABLE {{table}} ALTER embedding TYPE vector({size})")
        elif present != size:
            raise other_length(size, present)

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

    def _run(self, statement: str, *values: Any) -> psycopg.Cursor[Any]:
        name = self._name.replace("%", "%%") if values else self._name
        return self._database.execute(statement.replace("{table}", name), values or None)


def _sendable(name: str, value: Any) -> Any:
    if value is not None and name in JSON_COLUMNS:
        return Jsonb(value)
    return json.dumps(value) if value is not None and name == "embedding" else value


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
        return "float4[]"  # pgvector casts to it, so no client library is needed
    return f"{_TYPES[field.type.value_type]}[]" if pa.types.is_list(field.type) else _TYPES[field.type]
