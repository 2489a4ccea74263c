"""Writes the rows of `pages` and `documents`, many pages at a time."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from crawlround.dedup.addresses import preference_of
from crawlround.dedup.changes import columns_id
from crawlround.dedup.fingerprint import fingerprints
from crawlround.dedup.variants import variant_of
from crawlround.frontier.discovery import place_of
from crawlround.ids import text_id
from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.signals import noted_opt_outs
from crawlround.parse.text.terms import weigh
from crawlround.stages.parse.captures import OutcomeRow
from crawlround.stages.parse.stored_versions import STORED_COLUMNS, Row, keep_if_unchanged, needs_the_stored_version
from crawlround.store.selection import Numbers, Wanted
from crawlround.store.stored_table import StoredTable
from crawlround.work.attempts import AttemptPaths
from crawlround.work.task_writer import TaskWriter

# In characters of text.
_WEIGHED_AT_ONCE = 2_000_000
_COMPARED_AT_ONCE = 10_000_000
_FOR_ANY_PAGE = 1_000
_FROM_THE_OUTCOME = ("hash", "host", "url", "round", "fetched_at", "warc", "warc_offset", "warc_length")
_AS_PARSED = ("title", "headline", "description", "content_type", "charset", "language", "published", "canonical")


class Reading(NamedTuple):
    outcome: OutcomeRow
    parsed: ParsedPage
    text: Text
    blocks_id: int
    dropped: list[int]
    previous: Row | None  # see `stored_versions`


class DocumentWriter:
    def __init__(self, out: TaskWriter, attempt: AttemptPaths, stored: StoredTable, with_terms: bool) -> None:
        """`stored` is the table `documents`."""
        self._out, self._attempt, self._stored, self._with_terms = out, attempt, stored, with_terms
        self._to_weigh: list[Reading] = []
        self._to_compare: dict[int, list[tuple[Row, Row, Row]]] = {}  # by hash: page, document, previous version
        self._size_to_weigh = self._size_to_compare = 0

    def add(self, reading: Reading) -> None:
        self._to_weigh.append(reading)
        self._size_to_weigh += len(reading.text.text) + _FOR_ANY_PAGE
        if self._size_to_weigh > _WEIGHED_AT_ONCE:
            self._weigh()
        if self._size_to_compare > _COMPARED_AT_ONCE:
            self._compare()

    def add_other(self, outcome: OutcomeRow, parsed: ParsedPage, **columns: Any) -> None:
        """A page that gives no document."""
        self._write_page(self._page_row(outcome, parsed) | columns)

    def finish(self) -> None:
        self._weigh()
        self._compare()

    def _weigh(self) -> None:
        readings, self._to_weigh, self._size_to_weigh = self._to_weigh, [], 0
        if not readings:
            return
        texts = [reading.text for reading in readings]
        weighed = weigh(texts)
        prints = fingerprints([reading.parsed for reading in readings], texts, weighed)
        terms, weights = weighed.as_lists() if self._with_terms else (pa.array([[]] * len(readings)),) * 2
        ready: dict[int, Row] = {}
        for number, (reading, keys) in enumerate(zip(readings, prints, strict=True)):
            document = self._document_row(reading) | {"simhash": keys.simhash}
            page = self._page_row(reading.outcome, reading.parsed) | _comparing_keys(reading) | keys._asdict()
            page["read_id"] = columns_id(document)
            if needs_the_stored_version(page, reading.previous) and reading.previous:
                document |= {"terms": terms[number].as_py(), "weights": weights[number].as_py()}
                self._to_compare.setdefault(page["hash"], []).append((page, document, reading.previous))
                self._size_to_compare += len(reading.text.text) + _FOR_ANY_PAGE
            else:
                self._write_page(page)
                ready[number] = document
        if ready:
            self._write_documents(
                list(ready.values()), terms=terms.take(list(ready)), weights=weights.take(list(ready))
            )

    def _compare(self) -> None:
        waiting, self._to_compare, self._size_to_compare = self._to_compare, {}, 0
        versions = {page: rows[0][2]["version"] for page, rows in waiting.items()}
        hosts = (rows[0][0]["host"] for rows in waiting.values())
        wanted = replace(Wanted.versions(list(versions), list(versions.values())), hosts=Numbers(list(hosts)))
        for stored in self._stored.sound_rows(wanted, ["hash", *STORED_COLUMNS]):
            for page, document, previous in waiting[stored["hash"]]:
                keep_if_unchanged(page, document, previous, stored)
        if compared := [each for rows in waiting.values() for each in rows]:
            for page, _, _ in compared:
                self._write_page(page)
            self._write_documents([document for _, document, _ in compared])

    def _write_page(self, page: Row) -> None:
        self._out["new_pages"].add(page, _FOR_ANY_PAGE)

    def _write_documents(self, rows: list[Row], **whole_columns: Any) -> None:
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        self._out["new_documents"].add_columns(**columns | whole_columns)

    def _page_row(self, outcome: OutcomeRow, parsed: ParsedPage) -> Row:
        is_redirect = parsed.verdict == "redirect" and parsed.redirect
        return {
            **{name: outcome[name] for name in ("hash", "host", "round", "fetched_at", "etag", "last_modified")},
            "version": self._attempt.commit,
            "place": place_of(outcome["position"], outcome["step"]),
            "verdict": parsed.verdict,
            "cause": parsed.cause,
            "reason": f"redirects to {parsed.redirect}" if is_redirect else parsed.reason,
        }

    def _document_row(self, reading: Reading) -> Row:
        outcome, parsed, text = reading.outcome, reading.parsed, reading.text
        return {
            **{name: outcome[name] for name in _FROM_THE_OUTCOME},
            **{name: getattr(parsed, name) for name in _AS_PARSED},
            "version": self._attempt.commit,
            "text": text.text,
            "outline": text.outline,
            "marks": text.marks,
            "opt_out": parsed.opt_out,
            "metadata": json.dumps(parsed.metadata, ensure_ascii=False, sort_keys=True) if parsed.metadata else "{}",
            "fields": _as_json(parsed.fields),
            "records": _as_json(parsed.records),
            "structured": _as_json(parsed.structured),
            "matched": parsed.matched or None,
            "rendered": outcome["rendered_warc"] is not None,
            "truncated": bool(parsed.reason),
        }


def _comparing_keys(reading: Reading) -> Row:
    parsed, url = reading.parsed, reading.outcome["url"]
    return {
        "canonical": text_id(parsed.canonical) if parsed.canonical and parsed.canonical != url else None,
        "preference": preference_of(parsed, url),
        "variant": variant_of(parsed),
        "blocks_id": reading.blocks_id,
        "dropped": reading.dropped,
        "opt_out": noted_opt_outs(parsed),
        "response_id": parsed.response_id,
        "warc": reading.outcome["warc"],
    }


def _as_json(data: Any) -> str | None:
    return json.dumps(data, ensure_ascii=False) if data else None
