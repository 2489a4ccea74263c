"""One commit as DuckDB views: the public tables, and the store's own in the schema `raw`."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from crawlround.errors import CrawlError
from crawlround.scratch import ScratchFolder
from crawlround.store import schemas
from crawlround.store.checksums import damaged_caches, faults_of, worth_checking
from crawlround.store.commits import Commit, Store
from crawlround.store.fs.base import Files
from crawlround.store.migrations import migrated, stored_as

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_LIMIT = "1GB"  # past it, sorts and joins spill to the temporary folder

RAW_TABLES = " ".join(f"raw.{name}" for name in schemas.TABLES)  # for `connect`, in place of one query
_NAMED_VIEW = re.compile(r"(raw\.\w+)|(?:FROM|JOIN)\s+(\w+)\b(?!\.)")
_SQL_TYPES = {
    schemas.INT: "INTEGER",
    schemas.LONG: "BIGINT",
    schemas.FLOAT: "FLOAT",
    schemas.DOUBLE: "DOUBLE",
    schemas.TEXT: "VARCHAR",
    schemas.BOOL: "BOOLEAN",
    schemas.BYTES: "BLOB",
}

DOCUMENT_COLUMNS = """round, to_timestamp(fetched_at) AS fetched_at, title, text, content_type, charset, language,
    description, published, canonical, opt_out, simhash, rank, metadata::JSON AS metadata,
    warc, warc_offset, warc_length, headline,
    coalesce(fields, '{}')::JSON AS fields, coalesce(structured, '[]')::JSON AS structured,
    coalesce(rendered, false) AS rendered, truncated, coalesce(records, '{}')::JSON AS records, similar_to,
    relevance"""
TERM_COLUMNS = "url, unnest(terms) AS term, unnest(weights) AS weight"
LINK_COLUMNS = """source, unnest(targets) AS target, unnest(anchors) AS anchor,
    unnest([list_contains(coalesce(nofollow, []), i) FOR i IN range(len(targets))]) AS nofollow"""


def records_query(pages: str) -> str:
    """`pages` is the FROM clause, over `raw.live_documents`."""
    return f"""
SELECT url, record, unnest(range(len(items)))::INTEGER AS "position", unnest(items) AS fields
FROM (
    SELECT url, unnest(json_keys(records)) AS record, unnest(json_extract(records, '$.*'))::JSON[] AS items
    {pages})"""


_VIEWS = {
    "raw.live_documents": """
SELECT d.* REPLACE (coalesce(d.truncated, s.cause = 'cut_short') AS truncated), s.seq, r.rank::DOUBLE AS rank,
    similar_to_url AS similar_to, s.relevance
FROM raw.documents d JOIN raw.state s ON s.hash = d.hash AND s.version = d.version
LEFT JOIN (FROM raw.ranks WHERE seq IN (SELECT seq FROM raw.state WHERE kept)) r ON r.seq = s.seq
LEFT JOIN (
    SELECT hash AS similar_to_hash, url AS similar_to_url FROM raw.urls
    WHERE hash IN (SELECT hash FROM raw.state WHERE kept AND hash IN (SELECT similar_to FROM raw.state))
) ON s.similar_to = similar_to_hash
WHERE s.kept""",
    "raw.live_links": """
SELECT l.*, s.seq, s.depth
FROM raw.links l JOIN raw.state s ON s.hash = l.hash AND s.version = l.version""",
    "urls": """
SELECT u.url, s.seq, s.status, s.reason, s.depth,
    CASE WHEN NOT coalesce(s.seed, false) THEN coalesce(parent.url, u.via) END AS parent,
    r.rank::DOUBLE AS rank, original.url AS duplicate_of,
    to_timestamp(s.found_at) AS found_at, to_timestamp(s.visited_at) AS visited_at, to_timestamp(s.due) AS due,
    s.cause, s.relevance
FROM raw.state s JOIN raw.urls u ON u.seq = s.seq
LEFT JOIN raw.ranks r ON r.seq = s.seq
LEFT JOIN raw.urls parent ON parent.seq = coalesce(s.nearer_parent, u.parent)
LEFT JOIN raw.urls original ON original.hash = s.duplicate_of
WHERE s.status <> 'source'""",
    "documents": f"\nSELECT url, {DOCUMENT_COLUMNS}\nFROM raw.live_documents",
    "records": records_query("FROM raw.live_documents"),
    "links": f"\nSELECT {LINK_COLUMNS}\nFROM raw.live_links WHERE NOT redirect",
    "terms": f"\nSELECT {TERM_COLUMNS}\nFROM raw.live_documents",
    "changes": '\nSELECT "commit", op, url, reason, cause FROM raw.changes',
}


@dataclass
class Excerpt(Commit):
    """A part of a commit. Its tables are the files that it lists, or rows that were looked up and verified."""

    found: dict[str, pa.Table] = field(default_factory=dict)


def views_sql(files: Files, commit: Commit) -> str:
    """A script that plain DuckDB can run."""
    heading = f"-- Commit {commit.number} of this crawl. Read it with: duckdb -init views.sql\n"
    return heading + _script(files, commit, {*RAW_TABLES.split(), *_VIEWS})


def _script(files: Files, commit: Commit, views: set[str]) -> str:
    statements = ["CREATE SCHEMA IF NOT EXISTS raw"]
    for name in (name for name in schemas.TABLES if f"raw.{name}" in views):
        source, schema = stored_as(name, commit.format)
        if isinstance(commit, Excerpt) and name in commit.found:
            select = f"FROM found_{name}"
        else:
            select = migrated(name, commit.format, select_files(schema, list(map(files.uri, commit.paths(source)))))
            if name in schemas.WITH_DELTAS:
                statements.append(f"CREATE OR REPLACE VIEW raw.{name}_rows AS\n{select}")
                select = live_rows(name, f"raw.{name}_rows")
        statements.append(f"CREATE OR REPLACE VIEW raw.{name} AS\n{select}")
    statements += [f"CREATE OR REPLACE VIEW {name} AS{select}" for name, select in _VIEWS.items() if name in views]
    return "".join(f"\n{statement};\n" for statement in statements)


def _views_behind(query: str) -> set[str]:
    named = {own.removesuffix("_rows") or public for own, public in _NAMED_VIEW.findall(query)}
    return named.union(*(_views_behind(_VIEWS[name]) for name in named if name in _VIEWS))


def live_rows(table: str, rows: str) -> str:
    """SQL for both engines. `rows` names all rows in the files of a table with deltas."""
    _, key = schemas.SORTED[table]
    return f"""SELECT r.* FROM {rows} r ANTI JOIN (SELECT host, {key}, delta FROM {rows} WHERE delta > 0) n
    ON n.host = r.host AND n.{key} = r.{key} AND n.delta > r.delta"""


def select_files(schema: pa.Schema, uris: list[str]) -> str:
    """A DuckDB query for the rows of these files, with nulls in the columns that a file lacks."""
    nulls = ", ".join(f'NULL::{_sql_type(each.type)} AS "{each.name}"' for each in schema)
    no_rows = f"SELECT {nulls} WHERE false"
    if not uris:
        return no_rows
    columns = ", ".join(f'"{each.name}"::{_sql_type(each.type)} AS "{each.name}"' for each in schema)
    # DuckDB takes every path for a glob, and name=value folders for partitions.
    paths = ",\n    ".join("'" + re.sub(r"[\[*?]", r"[\g<0>]", uri).replace("'", "''") + "'" for uri in uris)
    rows = f"FROM read_parquet([\n    {paths}], hive_partitioning = false, union_by_name = true)"
    return f"SELECT {columns}\nFROM ({rows}\n    UNION ALL BY NAME {no_rows})"


def _sql_type(kind: pa.DataType) -> str:
    return f"{_sql_type(kind.value_type)}[]" if pa.types.is_list(kind) else _SQL_TYPES[kind]


@contextmanager
def connect(
    store: Store, commit: Commit | None = None, whole: Collection[str] = (), query: str | None = None
) -> Iterator["DuckDBPyConnection"]:
    """Every reader opens a store through this. The default is the newest commit.

    Small tables are checked against their checksums first. A reader that hands rows on names its tables in `whole`,
    to have them checked however large they are. With a `query`, only the views that it needs are made, which is faster.
    """
    import duckdb

    commit = commit or store.latest()
    faults = faults_of(store.files, worth_checking(commit, whole))
    commit = commit.without(file.path for file in damaged_caches(store.files, faults))
    with ScratchFolder("read") as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill,
        }
        with duckdb.connect(config=config) as database:
            try:
                if not store.files.local:
                    from crawlround.store.fs.for_duckdb import register

                    register(database, store.files)
                database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                for name, found in commit.found.items() if isinstance(commit, Excerpt) else ():
                    database.register(f"found_{name}", found)
                files = store.files
                database.execute(_script(files, commit, _views_behind(query)) if query else views_sql(files, commit))
                yield database
            except duckdb.Error as error:
                cause = str(error).splitlines()[0]
                raise CrawlError(
                    f"The store {store.files.root} could not be read: {cause}\n"
                    "If this happens again, `crawlround verify` names what is damaged."
                ) from error


def rows(database: "DuckDBPyConnection", query: str, *parameters: object) -> list[dict[str, Any]]:
    """A small result, as plain values."""
    result = database.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
