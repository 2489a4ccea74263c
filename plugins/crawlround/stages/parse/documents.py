"""The second pass of `parse`: from parsed pages, less their site's boilerplate, to documents and fingerprints."""

import json
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.dedup.fingerprint import fingerprints
from crawlround.dedup.variants import variant_of
from crawlround.frontier.discovery import place_of
from crawlround.ids import text_id
from crawlround.parse.model import ParsedPage
from crawlround.parse.text.boilerplate import learn
from crawlround.parse.text.terms import weigh
from crawlround.stages.parse.held_versions import Version, next_version
from crawlround.stages.parse.page_files import OutcomeRow, PageFile, read_pages
from crawlround.stages.parse.pages import ReadSetup
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import LAYOUTS
from crawlround.work.gc_tuning import collected_rarely
from crawlround.work.tables import HELD_VERSIONS
from crawlround.work.task_writer import TaskWriter

_WEIGHED_AT_ONCE = 2_000_000  # characters
_NOT_COMPARED = (None,) * 9


class _Document(NamedTuple):
    outcome: OutcomeRow
    parsed: ParsedPage
    version: Version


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
def write_documents(
    setup: ReadSetup, sample: list[str], held_versions: list[str], task: tuple[int, PageFile]
) -> Tables:
    number, parsed_pages = task
    attempt, rules, is_replay = setup.attempt, setup.settings.parse, setup.plan.kind == "replay"
    boilerplate = _Boilerplate(read_matching(attempt.files, sample, LAYOUTS, "host", parsed_pages.hosts))
    rows = read_matching(attempt.files, held_versions, HELD_VERSIONS, "hash", parsed_pages.hashes).to_pylist()
    held = {row["hash"]: row for row in rows}
    with TaskWriter(attempt, number) as out, attempt.files.open(parsed_pages.path) as stream:
        if number == 0 and (fresh := read_matching(attempt.files, sample, LAYOUTS, "version", [attempt.commit])):
            out["new_layouts"].add_table(fresh)
        waiting: list[_Document] = []
        size = 0
        for outcome, parsed in read_pages(stream):
            if parsed.verdict != "document":
                _write_page(out, attempt.commit, outcome, parsed, _NOT_COMPARED)
                continue
            repeated = boilerplate[outcome["host"]] if rules.boilerplate else None
            version = next_version(parsed, repeated, held.get(outcome["hash"]), is_replay)
            waiting.append(_Document(outcome, parsed, version))
            size += len(version.text.text) + 1000
            if size > _WEIGHED_AT_ONCE:
                _write_documents(out, attempt.commit, waiting, rules.terms)
                waiting, size = [], 0
        if waiting:
            _write_documents(out, attempt.commit, waiting, rules.terms)
    return out.written


def _write_documents(out: TaskWriter, commit: int, documents: list[_Document], with_terms: bool) -> None:
    parsed_pages, texts = [each.parsed for each in documents], [each.version.text for each in documents]
    terms = weigh(texts)
    rows, later_columns = [], []
    for (outcome, parsed, version), prints in zip(documents, fingerprints(parsed_pages, texts, terms), strict=True):
        canonical = text_id(parsed.canonical) if parsed.canonical and parsed.canonical != outcome["url"] else None
        compared = (version.digest, *prints, canonical, variant_of(parsed), version.blocks_id, version.dropped)
        _write_page(out, commit, outcome, parsed, (*compared, " ".join(parsed.opt_out)))
        text = version.text
        row = (
            *(outcome["hash"], commit, outcome["host"], outcome["url"], outcome["round"], outcome["fetched_at"]),
            *(parsed.title, text.text, text.outline, parsed.content_type, parsed.charset, parsed.language),
            *(parsed.description, parsed.published, parsed.canonical, parsed.opt_out),
            json.dumps(parsed.metadata, ensure_ascii=False, sort_keys=True) if parsed.metadata else "{}",
            *(json.dumps(data, ensure_ascii=False) if data else None for data in (parsed.fields, parsed.structured)),
            *(prints.simhash, outcome["warc"], outcome["warc_offset"], outcome["warc_length"]),
        )
        rows.append(row)
        later_columns.append((text.marks, parsed.headline, outcome["rendered_warc"] is not None, bool(parsed.reason)))
    lists: tuple[Any, ...] = terms.as_lists() if with_terms else ([[]] * len(rows),) * 2
    out["new_documents"].add_columns([*zip(*rows, strict=True), *lists, *zip(*later_columns, strict=True)])


def _write_page(out: TaskWriter, commit: int, outcome: OutcomeRow, parsed: ParsedPage, compared: tuple) -> None:
    reason = f"redirects to {parsed.redirect}" if parsed.verdict == "redirect" and parsed.redirect else parsed.reason
    key, place = (outcome["hash"], commit, outcome["host"]), place_of(outcome["position"], outcome["step"])
    visit = outcome["fetched_at"], outcome["etag"], outcome["last_modified"]
    out["new_pages"].add((*key, outcome["round"], place, parsed.verdict, parsed.cause, reason, *visit, *compared), 1000)
