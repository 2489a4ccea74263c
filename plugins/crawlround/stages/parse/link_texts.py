"""Takes what `steps` removed out of the texts of a page's links, which the first pass wrote before the steps ran."""

from functools import partial

import pyarrow as pa

from crawlround.parse.removed_words import without_words
from crawlround.store.parquet import TableWriter, Written, read_batches, read_matching, read_table
from crawlround.work.attempts import AttemptPaths
from crawlround.work.context import StageContext
from crawlround.work.tables import SCHEMAS


def clean_link_texts(context: StageContext) -> None:
    if not context.paths("removed_words"):
        return
    for table in (name for name, schema in SCHEMAS.items() if name.startswith("new_") and "anchors" in schema.names):
        if paths := context.paths(table):
            clean = partial(_clean, context.attempt, table, context.paths("removed_words"))
            results = context.engine.map(clean, list(enumerate(paths)))
            context.put(table, {path: size for written in results for path, size in written.items()})
            for path in paths:
                context.files.remove(path)


def _clean(attempt: AttemptPaths, table: str, removed_words: list[str], task: tuple[int, str]) -> Written:
    number, path = task
    files, schema = attempt.files, SCHEMAS[table]
    pages = read_table(files, [path], schema, ["hash"])["hash"].to_numpy()
    rows = read_matching(files, removed_words, SCHEMAS["removed_words"], "hash", pages)
    row_of = {page: row for row, page in enumerate(rows["hash"].to_pylist())}

    def cleaned(page: int, anchors: list[str] | None) -> list[str] | None:
        if page not in row_of or not anchors:
            return anchors
        words = rows["words"][row_of[page]].as_py()
        return [""] * len(anchors) if words is None else without_words(anchors, set(words))

    with TableWriter(files, attempt.path(table, f"cleaned-{number}"), schema) as writer:
        for batch in read_batches(files, [path], size=1024):
            anchors = list(map(cleaned, batch["hash"].to_pylist(), batch["anchors"].to_pylist()))
            columns = (
                pa.array(anchors, field.type) if field.name == "anchors" else batch[field.name] for field in schema
            )
            writer.add_columns(columns)
    return writer.written
