"""The second pass of `parse`: from drafts, less their site's furniture, to documents and fingerprints."""

import json
import re
from typing import Any

import numpy as np
import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.dedup.fingerprint import fingerprint
from crawlround.frontier.discovery import place_of
from crawlround.ids import text_id
from crawlround.parse.furniture import learn
from crawlround.parse.model import Draft
from crawlround.parse.text import finish
from crawlround.stages.draft_files import read_drafts
from crawlround.stages.link_writer import TaskWriter
from crawlround.stages.work import Places
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_table
from crawlround.store.schemas import LAYOUTS

_HOME_PAGE = re.compile(r"https?://[^/]+/(?:(?:index|default|home)\.\w+)?", re.I)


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


def write_documents(settings: Settings, places: Places, sample_paths: list[str], task: tuple[int, str]) -> Tables:
    number, drafts = task
    sample = read_table(places.files, sample_paths, LAYOUTS)
    furniture = _Furniture(sample)
    with TaskWriter(places, number) as out, places.files.open(drafts) as stream:
        if number == 0 and (fresh := sample.filter(pa.array(sample["version"].to_numpy() == places.commit))):
            out["new_layouts"].add_table(fresh)
        for answer, draft in read_drafts(stream):
            key = answer["hash"], places.commit, answer["host"]
            prints: tuple[Any, ...] = (None,) * 6
            if draft.verdict == "document":
                prints = _write_document(settings, out, key, answer, draft, furniture[answer["host"]])
            reason = (
                f"redirects to {draft.redirect}" if draft.verdict == "redirect" and draft.redirect else draft.reason
            )
            place = place_of(answer["position"], answer["step"])
            visit = answer["fetched_at"], answer["etag"], answer["last_modified"]
            out["new_pages"].add((*key, answer["round"], place, draft.verdict, reason, *visit, *prints), 1000)
    return out.written


def _write_document(
    settings: Settings,
    out: TaskWriter,
    key: tuple[int, int, int],
    answer: dict[str, Any],
    draft: Draft,
    furniture: frozenset[int],
) -> tuple[Any, ...]:
    """Returns the columns of `pages` that dedup compares."""
    text = finish(draft, furniture)
    prints = fingerprint(draft, text)
    row = (
        *(*key, answer["url"], answer["round"], answer["fetched_at"], draft.title, text.text, text.outline),
        *(draft.content_type, draft.charset, draft.language, draft.description, draft.published, draft.canonical),
        *(draft.opt_out, json.dumps(draft.metadata, ensure_ascii=False, sort_keys=True), prints.simhash),
        *(answer["warc"], answer["warc_offset"], answer["warc_length"]),
        *((text.terms, text.weights) if settings.parse.terms else ([], [])),
    )
    out["new_documents"].add(row, len(text.text) + 80 * len(text.terms) + 1000)
    canonical = draft.canonical if draft.canonical != answer["url"] else None
    is_root = canonical is not None and _HOME_PAGE.fullmatch(canonical) is not None
    return (
        prints.digest,
        prints.exact,
        prints.simhash,
        prints.sketch,
        text_id(canonical) if canonical else None,
        is_root,
    )
