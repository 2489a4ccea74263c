"""The second pass of `parse`: from drafts, less their site's furniture, to documents and fingerprints."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.dedup.fingerprint import Fingerprint, fingerprints
from crawlround.frontier.discovery import place_of
from crawlround.ids import text_id
from crawlround.parse.furniture import learn
from crawlround.parse.model import Draft, Text
from crawlround.parse.terms import weigh
from crawlround.parse.text import finish
from crawlround.stages.draft_files import Answer, Drafts, read_drafts
from crawlround.stages.garbage import collected_rarely
from crawlround.stages.link_writer import TaskWriter
from crawlround.stages.work import Places
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import LAYOUTS

_HOME_PAGE = re.compile(r"https?://[^/]+/(?:(?:index|default|home)\.\w+)?", re.I)
_WEIGHED_AT_ONCE = 2_000_000  # characters


class _Document(NamedTuple):
    answer: Answer
    draft: Draft
    text: Text


class _Furniture(dict[int, frozenset[int]]):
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
def write_documents(settings: Settings, places: Places, sample: list[str], task: tuple[int, Drafts]) -> Tables:
    number, drafts = task
    furniture = _Furniture(read_matching(places.files, sample, LAYOUTS, "host", drafts.hosts))
    with TaskWriter(places, number) as out, places.files.open(drafts.path) as stream:
        if number == 0 and (fresh := read_matching(places.files, sample, LAYOUTS, "version", [places.commit])):
            out["new_layouts"].add_table(fresh)
        waiting: list[_Document] = []
        size = 0
        for answer, draft in read_drafts(stream):
            if draft.verdict != "document":
                _write_page(out, places.commit, answer, draft, None)
                continue
            text = finish(draft, furniture[answer["host"]])
            waiting.append(_Document(answer, draft, text))
            size += len(text.text) + 1000
            if size > _WEIGHED_AT_ONCE:
                _write_documents(out, places.commit, waiting, settings.parse.terms)
                waiting, size = [], 0
        if waiting:
            _write_documents(out, places.commit, waiting, settings.parse.terms)
    return out.written


def _write_documents(out: TaskWriter, version: int, documents: list[_Document], with_terms: bool) -> None:
    _, drafts, texts = zip(*documents, strict=True)
    terms = weigh(texts)
    rows = []
    for (answer, draft, text), prints in zip(documents, fingerprints(drafts, texts, terms), strict=True):
        _write_page(out, version, answer, draft, prints)
        row = (
            *(answer["hash"], version, answer["host"], answer["url"], answer["round"], answer["fetched_at"]),
            *(draft.title, text.text, text.outline),
            *(draft.content_type, draft.charset, draft.language, draft.description, draft.published, draft.canonical),
            *(draft.opt_out, json.dumps(draft.metadata, ensure_ascii=False, sort_keys=True), prints.simhash),
            *(answer["warc"], answer["warc_offset"], answer["warc_length"]),
        )
        rows.append(row)
    lists: tuple[Any, ...] = terms.as_lists() if with_terms else ([[]] * len(rows),) * 2
    out["new_documents"].add_columns([*zip(*rows, strict=True), *lists])


def _write_page(out: TaskWriter, version: int, answer: Answer, draft: Draft, prints: Fingerprint | None) -> None:
    compared: tuple[Any, ...] = (None,) * 6
    if prints:
        canonical = draft.canonical if draft.canonical != answer["url"] else None
        is_root = canonical is not None and _HOME_PAGE.fullmatch(canonical) is not None
        compared = (*prints, text_id(canonical) if canonical else None, is_root)
    reason = f"redirects to {draft.redirect}" if draft.verdict == "redirect" and draft.redirect else draft.reason
    key, place = (answer["hash"], version, answer["host"]), place_of(answer["position"], answer["step"])
    visit = answer["fetched_at"], answer["etag"], answer["last_modified"]
    out["new_pages"].add((*key, answer["round"], place, draft.verdict, reason, *visit, *compared), 1000)
