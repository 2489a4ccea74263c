"""The second pass of `parse`: from parsed pages, less their site's boilerplate, to documents and fingerprints."""

import numpy as np
import pyarrow as pa

from crawlround.causes import Cause, Reason
from crawlround.parse.keep import Keeper
from crawlround.parse.text.assembly import assemble
from crawlround.parse.text.boilerplate import learn
from crawlround.stages.parse.document_rows import DocumentWriter, Reading
from crawlround.stages.parse.held_versions import boilerplate_in
from crawlround.stages.parse.page_files import PageFile, read_pages
from crawlround.stages.parse.pages import ReadSetup
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import LAYOUTS
from crawlround.work.gc_tuning import collected_rarely
from crawlround.work.tables import HELD_VERSIONS
from crawlround.work.task_writer import TaskWriter


class _Boilerplate(dict[int, frozenset[int]]):
    """By host, learned when first asked for."""

    def __init__(self, sample: pa.Table) -> None:
        self._sample = sample
        hosts = sample["host"].to_numpy()
        self._rows = np.argsort(hosts)
        self._hosts = hosts[self._rows]

    def __missing__(self, host: int) -> frozenset[int]:
        rows = self._rows[np.searchsorted(self._hosts, host) : np.searchsorted(self._hosts, host, "right")].tolist()
        blocks, sizes = self._sample["blocks"], self._sample["sizes"]
        self[host] = learn([(blocks[row].as_py(), sizes[row].as_py()) for row in rows])
        return self[host]


@collected_rarely()
def write_documents(setup: ReadSetup, tables: dict[str, list[str]], task: tuple[int, PageFile]) -> Tables:
    """`tables` has the files of `sample`, `held_versions` and `documents`."""
    number, parsed_pages = task
    attempt, rules, sample = setup.attempt, setup.settings.parse, tables["sample"]
    boilerplate = _Boilerplate(read_matching(attempt.files, sample, LAYOUTS, "host", parsed_pages.hosts))
    rows = read_matching(attempt.files, tables["held_versions"], HELD_VERSIONS, "hash", parsed_pages.hashes)
    held_versions = {row["hash"]: row for row in rows.to_pylist()}
    with TaskWriter(attempt, number) as out, attempt.files.open(parsed_pages.path) as stream:
        if number == 0 and (fresh := read_matching(attempt.files, sample, LAYOUTS, "version", [attempt.commit])):
            out["new_layouts"].add_table(fresh)
        writer = DocumentWriter(out, attempt, tables["documents"], rules.terms)
        keeper = Keeper(setup.settings)
        for outcome, parsed in read_pages(stream):
            if parsed.verdict != "document":
                writer.add_other(outcome, parsed)
                continue
            held, blocks_id, dropped = held_versions.get(outcome["hash"]), 0, list[int]()
            if rules.boilerplate:
                blocks_id, dropped = boilerplate_in(parsed, boilerplate[outcome["host"]], held)
            kept = keeper(outcome["url"], parsed, assemble(parsed, dropped))
            if isinstance(kept, Reason):
                writer.add_other(outcome, parsed, verdict="noindex", cause=kept.cause, reason=kept.message)
                if kept.cause == Cause.DROPPED_BY_STEP:
                    out["removed_words"].add((outcome["hash"], None))
                continue
            if kept.removed_words:
                out["removed_words"].add((outcome["hash"], sorted(kept.removed_words)), 20 * len(kept.removed_words))
            writer.add(Reading(outcome, parsed, kept.text, blocks_id, dropped, held))
        writer.finish()
    return out.written
