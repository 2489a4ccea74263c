"""The second pass of `parse`: from drafts, less their site's boilerplate, to documents and fingerprints."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.dedup.fingerprint import Fingerprint, fingerprints
from crawlround.dedup.variants import variant_of
from crawlround.frontier.discovery import place_of
from crawlround.ids import text_id
from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.boilerplate import learn
from crawlround.parse.text.terms import weigh
from crawlround.stages.parse.page_files import OutcomeRow, PageFile, read_pages
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import LAYOUTS
from crawlround.work.attempts import AttemptPaths
from crawlround.work.gc_tuning import collected_rarely
from crawlround.work.task_writer import TaskWriter

_HOME_PAGE = re.compile(r"https?://[^/]+/(?:(?:index|default|home)\.\w+)?", re.I)
_WEIGHED_AT_ONCE = 2_000_000  # characters


class _Document(NamedTuple):
    outcome: OutcomeRow
    parsed: ParsedPage
    text: Text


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
def write_documents(settings: Settings, attempt: AttemptPaths, sample: list[str], task: tuple[int, PageFile]) -> Tables:
    number, parsed_pages = task
    boilerplate = _Boilerplate(read_matching(attempt.files, sample, LAYOUTS, "host", parsed_pages.hosts))
    with TaskWriter(attempt, number) as out, attempt.files.open(parsed_pages.path) as stream:
        if number == 0 and (fresh := read_matching(attempt.files, sample, LAYOUTS, "version", [attempt.commit])):
            out["new_layouts"].add_table(fresh)
        waiting: list[_Document] = []
        size = 0
        for outcome, parsed in read_pages(stream):
            if parsed.verdict != "document":
                _write_page(out, attempt.commit, outcome, parsed, None)
                continue
            text = finish(parsed, boilerplate[outcome["host"]])
            waiting.append(_Document(outcome, parsed, text))
            size += len(text.text) + 1000
            if size > _WEIGHED_AT_ONCE:
                _write_documents(out, attempt.commit, waiting, settings.parse.terms)
                waiting, size = [], 0
        if waiting:
            _write_documents(out, attempt.commit, waiting, settings.parse.terms)
    return out.written


def _write_documents(out: TaskWriter, version: int, documents: list[_Document], with_terms: bool) -> None:
    _, parsed_pages, texts = zip(*documents, strict=True)
    terms = weigh(texts)
    rows = []
    for (outcome, parsed, text), prints in zip(documents, fingerprints(parsed_pages, texts, terms), strict=True):
        _write_page(out, version, outcome, parsed, prints)
        row = (
            *(outcome["hash"], version, outcome["host"], outcome["url"], outcome["round"], outcome["fetched_at"]),
            *(parsed.title, text.text, text.outline),
            *(
                parsed.content_type,
                parsed.charset,
                parsed.language,
                parsed.description,
                parsed.published,
                parsed.canonical,
            ),
            *(parsed.opt_out, json.dumps(parsed.metadata, ensure_ascii=False, sort_keys=True)),
            *(json.dumps(data, ensure_ascii=False) if data else None for data in (parsed.fields, parsed.structured)),
            prints.simhash,
            *(outcome["warc"], outcome["warc_offset"], outcome["warc_length"]),
        )
        rows.append(row)
    lists: tuple[Any, ...] = terms.as_lists() if with_terms else ([[]] * len(rows),) * 2
    rendered = [document.outcome["rendered_warc"] is not None for document in documents]
    out["new_documents"].add_columns(
        [*zip(*rows, strict=True), *lists, [t.marks for t in texts], [p.headline for p in parsed_pages], rendered]
    )


def _write_page(
    out: TaskWriter, version: int, outcome: OutcomeRow, parsed: ParsedPage, prints: Fingerprint | None
) -> None:
    compared: tuple[Any, ...] = (None,) * 7
    if prints:
        canonical = parsed.canonical if parsed.canonical != outcome["url"] else None
        is_root = canonical is not None and _HOME_PAGE.fullmatch(canonical) is not None
        compared = (*prints, text_id(canonical) if canonical else None, is_root, variant_of(parsed))
    reason = f"redirects to {parsed.redirect}" if parsed.verdict == "redirect" and parsed.redirect else parsed.reason
    key, place = (outcome["hash"], version, outcome["host"]), place_of(outcome["position"], outcome["step"])
    visit = outcome["fetched_at"], outcome["etag"], outcome["last_modified"]
    out["new_pages"].add((*key, outcome["round"], place, parsed.verdict, parsed.cause, reason, *visit, *compared), 1000)
