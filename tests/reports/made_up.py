"""A commit written from rows, as the crawler would lay them out."""

from unittest.mock import patch

import duckdb
import pyarrow as pa

from crawlround.store import sorted_files
from crawlround.store.checked_parquet import TableFile, described
from crawlround.store.checksums import checksums_of, listed_files
from crawlround.store.commits import Commit
from crawlround.store.parquet import write_table
from crawlround.store.pointers import KEYS, pointers_into
from crawlround.store.schemas import DELTA, RANGED, SORTED, TABLES
from crawlround.store.tallies import counted, summed


def made_up_commit(store, tables, former=None, number=2, kind="round", rows_in_a_file=2000, **fields):
    """`tables` has the live rows, as dicts or Arrow tables. `former` has older rows, which deltas have replaced."""
    commit = Commit(number, kind, **fields)
    rows = {name: _as_table(name, content) for name, content in tables.items()}
    with duckdb.connect() as database:
        database.register("state", rows["state"])
        rows["tallies"] = database.sql(summed(counted("state"))).to_arrow_table().cast(TABLES["tallies"])
    for name, table in rows.items():
        layers = [table]
        if old := (former or {}).get(name):
            keys = {row["seq"] for row in old}
            replaced = pa.array([seq in keys for seq in table["seq"].to_pylist()])
            untouched = table.filter(pa.compute.invert(replaced))
            layers = [pa.concat_tables([untouched, _as_table(name, old)]), table.filter(replaced)]
        commit.tables[name] = {
            p: n for d, layer in enumerate(layers) for p, n in _write(store, name, layer, d, rows_in_a_file)
        }
    indexed = (TableFile(file) for file in listed_files(commit) if file.table in {key.table for key in KEYS})
    batches = (pa.table(columns) for part in indexed for columns in pointers_into(store.files, part))
    pointers = pa.concat_tables(_as_table("pointers", batch) for batch in batches)
    commit.tables["pointers"] = dict(_write(store, "pointers", pointers, 0, rows_in_a_file))
    commit.checksums = checksums_of(store.files, [file.path for file in listed_files(commit)])
    for file in listed_files(commit):
        part = described(store.files, file._replace(checksum=None), RANGED)
        commit.footers[file.path], commit.ranges[file.path], commit.rows[file.path] = part[1:]
    return commit


def _as_table(name, rows):
    if isinstance(rows, list):
        return pa.Table.from_pylist(rows, TABLES[name])
    columns = [rows[f.name] if f.name in rows.column_names else pa.nulls(len(rows)) for f in TABLES[name]]
    return pa.table(columns, TABLES[name].names).cast(TABLES[name])


def _write(store, name, rows, delta, rows_in_a_file):
    folder = f"tables/{name}/{delta:08d}-made-up"
    if DELTA in rows.column_names:
        rows = rows.drop_columns(DELTA).append_column(DELTA, pa.repeat(delta, len(rows)))
    if name in SORTED:
        # So few that the probes of one look-up fall into different files, as they do in a large store.
        with patch.multiple(sorted_files, ROWS_IN_A_GROUP=512, ROWS_IN_A_FILE=512 if name == "pointers" else 4096):
            yield from sorted_files.write_sorted(store.files, name, rows, lambda n: f"{folder}/{n}.parquet").items()
        return
    rows = rows.sort_by("version") if "version" in rows.column_names else rows
    for start in range(0, len(rows), rows_in_a_file):
        yield from write_table(
            store.files, f"{folder}/{start:08d}.parquet", rows[start : start + rows_in_a_file]
        ).items()
