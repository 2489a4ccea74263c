"""Takes over a round that the release of format 1 left unfinished, so that what it fetched can be committed."""

import json
from dataclasses import asdict

import pyarrow as pa

from crawlround.pipeline import FIRST, STAGES
from crawlround.store.migrations import migrated
from crawlround.store.parquet import footer, read_table, write_table
from crawlround.store.schemas import TABLES
from crawlround.upkeep.upgrade import migrate_tables
from crawlround.work.context import StageContext
from crawlround.work.plan import Marker, Plan, Work
from crawlround.work.tables import SCHEMAS

_FORMAT = _LAYOUT = 1


def begun_by_format1(work: Work) -> bool:
    """Whether the work is such a round."""
    if work.plan() or not work.files.exists(f"{work.folder}/{FIRST.name}.json"):
        return False
    fields = json.loads(work.files.read(f"{work.folder}/plan.json"))
    return (fields["layout"], fields["kind"]) == (_LAYOUT, "round")


def adopt_round(context: StageContext) -> None:
    """The round's commit will carry the migrated tables. The plan is rewritten last, so this can be repeated."""
    files, folder = context.files, context.work.folder
    fields = json.loads(files.read(f"{folder}/plan.json"))
    del fields["layout"]
    generated = context.markers[FIRST.name]
    for stage in reversed(list(STAGES)[1:]):  # what they made of the responses is made again
        files.remove(f"{folder}/{stage}.json")
    context.tables = context.base.tables | generated.tables | context.outputs
    migrate_tables(context, _FORMAT)
    for table in ("seeds", "fetch_list"):
        for path in context.paths(table):
            rows = read_table(files, [path], SCHEMAS[table])
            context.put(table, context.tables[table] | write_table(files, path, rows))
    _migrate_segments(context)
    tables = {name: written for name, written in generated.tables.items() if name in (*TABLES, *FIRST.writes)}
    marker = Marker(tables | context.outputs, generated.figures, generated.warnings, generated.seconds)
    files.sync([path for written in context.outputs.values() for path in written])
    files.write(f"{folder}/{FIRST.name}.json", json.dumps(asdict(marker)).encode())
    files.sync([f"{folder}/{FIRST.name}.json"])
    context.work.save_plan(Plan(**fields))


def _migrate_segments(context: StageContext) -> None:
    files = context.files
    for path in files.sizes(f"{context.work.folder}/segments"):
        if path.endswith(".seen_hosts.parquet"):
            files.sync(list(write_table(files, path, _migrated(context, path, "hosts"))))
        elif path.endswith(".answers.parquet"):
            about = {"segment": footer(files, path).metadata[b"segment"].decode()}
            target = path.removesuffix("answers.parquet") + "round_outcomes.parquet"
            files.sync(list(write_table(files, target, _migrated(context, path, "outcomes"), about)))


def _migrated(context: StageContext, path: str, table: str) -> pa.Table:
    import duckdb

    with duckdb.connect() as database:
        database.register("segment", read_table(context.files, [path], TABLES[table]))
        query = migrated(table, _FORMAT, "SELECT * FROM segment")
        return database.sql(query).to_arrow_table().cast(TABLES[table])
