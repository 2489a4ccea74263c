"""The public tables, streamed as JSON Lines, CSV or Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from crawlround.causes import Cause
from crawlround.errors import UsageError
from crawlround.store.commits import Commit, Store
from crawlround.store.views import DOCUMENT_COLUMNS, LINK_COLUMNS, TERM_COLUMNS, connect

_OPTED_OUT = "coalesce(len(opt_out), 0) > 0"
# Text is never sorted or put in a hash table, where it would outgrow memory. Joins run as written, with the wide table
# on the left, and one thread keeps its rows in the same order each time.
_STREAMING = "SET threads = 1; SET disabled_optimizers = 'join_order,build_side_probe_side'"
_ROW_GROUP_BYTES = 32 * 2**20
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]").match
# JSON allows these raw, but terminals obey some, and some readers end a line at the others.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True)
class Export:
    table: str
    format: str = "jsonl"
    since: int | None = None
    markdown: bool = False
    skip_opted_out: bool = False

    def __post_init__(self) -> None:
        if self.since is not None and self.table != "changes":
            raise UsageError("--since goes with the table `changes`.")
        if self.markdown and self.table not in ("documents", "changes"):
            raise UsageError("--markdown goes with the tables `documents` and `changes`.")
        if self.skip_opted_out and self.table == "urls":
            raise UsageError("--skip-opted-out goes with the tables that hold pages' content, not with `urls`.")


def export(store: Store, wanted: Export, out: BinaryIO, commit: Commit | None = None) -> int:
    """Returns the number of rows written. The default is the newest commit."""
    commit = commit or store.latest()
    if (wanted.since or 0) > commit.number:
        raise UsageError(f"--since {wanted.since}: the newest commit of {store.files.root} is {commit.number}.")
    with connect(store, commit) as database:
        database.execute(_STREAMING)
        relation = database.sql(_query(wanted))
        if wanted.format != "parquet":
            columns = zip(relation.columns, map(str, relation.types), strict=True)
            relation = relation.select(", ".join(_as_text(name, kind, wanted.format) for name, kind in columns))
        reader = relation.to_arrow_reader(128 if wanted.table in ("documents", "changes") else 16_384)
        schema = reader.schema
        batches = iter(reader)
        if wanted.markdown:
            schema, batches = schema.remove(schema.get_field_index("outline")), map(_with_markdown, reader)
        return {"jsonl": _write_jsonl, "csv": _write_csv, "parquet": _write_parquet}[wanted.format](
            schema, batches, out
        )


def _query(wanted: Export) -> str:
    kept = f"FROM raw.live_documents WHERE NOT ({_OPTED_OUT if wanted.skip_opted_out else 'false'})"
    columns = DOCUMENT_COLUMNS + (", outline" if wanted.markdown else "")
    if wanted.table == "urls":
        return "SELECT * FROM urls ORDER BY seq"
    if wanted.table == "documents":
        return f"SELECT url, {columns} {kept}"
    if wanted.table == "terms":
        return f"SELECT {TERM_COLUMNS} {kept}"
    opted_out = f"SELECT hash FROM raw.live_documents WHERE {_OPTED_OUT if wanted.skip_opted_out else 'false'}"
    if wanted.table == "links":
        return f"SELECT {LINK_COLUMNS} FROM raw.live_links WHERE NOT redirect AND hash NOT IN ({opted_out})"
    return f"""
        WITH net AS (
            SELECT hash, max("commit") AS "commit", any_value(url) AS url, arg_max_null(reason, "commit") AS reason,
                arg_max_null(cause, "commit") AS cause,
                arg_min_null(old_digest, "commit") AS old_digest, arg_max_null(new_digest, "commit") AS new_digest,
                hash IN ({opted_out}) AS opted_out
            FROM raw.changes WHERE "commit" > {wanted.since or 0}
            GROUP BY hash HAVING arg_min_null(old_digest, "commit") IS DISTINCT FROM arg_max_null(new_digest, "commit"))
        (SELECT "commit", 'removed' AS op, url, CASE WHEN opted_out THEN 'opted out' ELSE reason END AS reason,
                CASE WHEN opted_out THEN '{Cause.OPTED_OUT}' ELSE cause END AS cause
            FROM net WHERE new_digest IS NULL OR opted_out ORDER BY "commit", url)
        UNION ALL BY NAME
        SELECT "commit", CASE WHEN old_digest IS NULL THEN 'added' ELSE 'changed' END AS op, url, reason, cause,
            page.* EXCLUDE (hash)
        FROM (SELECT hash, {columns} {kept}) page JOIN net USING (hash)"""


def _as_text(name: str, kind: str, format: str) -> str:
    if kind.startswith("TIMESTAMP"):
        return f"""strftime("{name}", '%Y-%m-%dT%H:%M:%S.%gZ') AS "{name}\""""
    if kind.endswith("[]") and format == "csv":
        return f'to_json("{name}") AS "{name}"'
    if kind == "FLOAT":  # by way of text, so that 0.1 does not become 0.10000000149011612
        return f'"{name}"::VARCHAR::DOUBLE AS "{name}"'
    return f'"{name}"'


def _with_markdown(batch: pa.RecordBatch) -> pa.RecordBatch:
    from crawlround.parse.text.markdown import to_markdown

    pages = zip(batch["text"].to_pylist(), batch["outline"].to_pylist(), strict=True)
    texts = pa.array([text and to_markdown(text, outline or "") for text, outline in pages], batch["text"].type)
    return batch.set_column(batch.schema.get_field_index("text"), "text", texts).drop_columns("outline")


def _write_jsonl(schema: pa.Schema, batches: Iterator[pa.RecordBatch], out: BinaryIO) -> int:
    encode, count = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode, 0
    for batch in batches:
        rows = batch.to_pylist()
        if "metadata" in schema.names:
            for row in rows:
                row["metadata"] = row["metadata"] and json.loads(row["metadata"])
        lines = "".join([encode(row) + "\n" for row in rows])
        if not lines.isascii() or "\x7f" in lines:
            lines = _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)
        out.write(lines.encode("utf-8", "backslashreplace"))
        count += len(rows)
    return count


def _write_csv(schema: pa.Schema, batches: Iterator[pa.RecordBatch], out: BinaryIO) -> int:
    def write(rows: Any) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        out.write(text.getvalue().encode())

    write([schema.names])
    count = 0
    for batch in batches:
        columns = [column.to_pylist() for column in batch.columns]
        write(zip(*([f"'{v}" if isinstance(v, str) and _FORMULA(v) else v for v in c] for c in columns), strict=True))
        count += batch.num_rows
    return count


def _write_parquet(schema: pa.Schema, batches: Iterator[pa.RecordBatch], out: BinaryIO) -> int:
    import pyarrow.parquet as pq

    group: list[pa.RecordBatch] = []
    count = size = 0
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        for batch in batches:
            group.append(batch)
            count, size = count + batch.num_rows, size + batch.nbytes
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group, schema))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group, schema))
    return count
