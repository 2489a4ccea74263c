"""What the index holds of a page: an entry for each of its chunks."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tantivy import Document, Schema, SchemaBuilder

from crawlround.ids import text_id
from crawlround.meaning.stems import stem_language, stems
from crawlround.parse.text import kinds
from crawlround.parse.text.assembly import SPAN_WEIGHTS
from crawlround.parse.text.marks import FIELD, stored_blocks
from crawlround.reports.chunks import chunks_of
from crawlround.reports.opt_outs import refusing_ai_input
from crawlround.web.urls import host_of

VERSION = 2  # raise it when the same page would give other entries, and every index is built again

_ADDRESS = re.compile(r"(?<=\])\((?:<[^<>\n]*+>|(?:\\.|[^\s()\\]|\([^\s()]*+\))*+)\)")
_LINK_TEXT = re.compile(r"(?<!!)\[([^\[\]]*+)\]\(")
_LETTERS = re.compile(r"\w+")
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_SIGNS = re.compile(r"^ *(?:#+ |> |```.*|[|: -]{3,}$)|\*\*|`|\\(?=\W|_)|!?\[(?=[^\[\]]*+\]\()", re.M)
_LARGE_SPANS = 100


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="whitespace")
    builder.add_text_field("titles", tokenizer_name="whitespace", index_option="freq")
    for name in ("site", "language"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    # `vector` is the key of the chunk's vector, or 0 if the page refuses AI input. `update` is the one that added it.
    for name in ("id", "page", "vector", "update"):
        builder.add_integer_field(name, indexed=True, fast=True)
    builder.add_integer_field("links", fast=True)  # the percentage of the text that is in links
    builder.add_bytes_field("passage", stored=True)
    return builder.build()


SCHEMA = _schema()


def entries_of(page: dict[str, Any], size: int, update: int) -> Iterator[Document]:
    """`page` has `hash`, `description`, `keywords` and what its chunks need."""
    language, host, title = stem_language(page["language"]), host_of(page["url"]), page["title"] or ""
    labels = host.split(".")
    sites = [f"www.{host}", *(".".join(labels[start:]) for start in range(len(labels)))]
    refuses, large = bool(refusing_ai_input(page["opt_out"])), _large_type(page)

    def stemmed(text: str) -> str:
        return " ".join(stems(text, language))

    title_stems = stemmed(title)
    only_a_title = [{"id": page["url"], "link": page["url"], "headings": [], "text": ""}]
    for position, chunk in enumerate(chunks_of(page, size) or only_a_title):
        passage = {"url": page["url"], "title": page["title"], "language": language}
        passage |= {name: chunk[name] for name in ("link", "headings", "text")}
        text, headings = _ADDRESS.sub("", chunk["text"]), stemmed(" ".join(chunk["headings"]))
        # Words count more by being there again: those in bold or large type, and what the page says that it is about.
        stressed = _BOLD.findall(text) + [span for span in large if span in text] * SPAN_WEIGHTS[kinds.LARGE]
        about = [page["description"] or "", page["keywords"] or ""] if position == 0 else []
        entry = Document()
        for words in (stemmed(text), title_stems, headings, stemmed(" ".join(stressed + about))):
            entry.add_text("words", words)
        entry.add_text("titles", f"{title_stems} {headings}")
        entry.add_text("language", language)
        for site in sites:
            entry.add_text("site", site)
        entry.add_integer("id", text_id(chunk["id"]))
        entry.add_integer("page", page["hash"])
        entry.add_integer("vector", 0 if refuses else text_id(f"{host} {text_to_embed(passage)}"))
        entry.add_integer("update", update)
        linked = _letters(" ".join(_LINK_TEXT.findall(chunk["text"])))
        entry.add_integer("links", min(100 * linked // (_letters(text) or 1), 100))
        entry.add_bytes("passage", json.dumps(passage).encode())
        yield entry


def passage_of(entry: Document) -> dict[str, Any]:
    return json.loads(entry["passage"][0])


def text_to_embed(passage: dict[str, Any]) -> str:
    """A chunk from the middle of a section does not itself say what it is about."""
    text = _ADDRESS.sub("", passage["text"])
    context = dict.fromkeys(passage["headings"] or [passage["title"] or ""])
    return " ".join([*(heading for heading in context if heading not in text[: len(heading) + 8]), text])


def plain_text(markdown: str) -> str:
    """Near enough for a snippet, on one line."""
    return " ".join(_ADDRESS.sub("\0", _SIGNS.sub("", markdown)).replace("]\0", "").split())


def _letters(text: str) -> int:
    return sum(map(len, _LETTERS.findall(text)))


def _large_type(page: dict[str, Any]) -> list[str]:
    """Markdown has no sign for it."""
    if f"{FIELD}{kinds.LARGE}" not in (page["marks"] or ""):
        return []
    blocks = stored_blocks(page["text"] or "", page["outline"], page["marks"])
    spans = (block.text[span.start : span.end] for block in blocks for span in block.spans if span.kind == kinds.LARGE)
    return list(dict.fromkeys(islice(spans, _LARGE_SPANS)))
