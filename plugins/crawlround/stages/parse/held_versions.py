"""Reads a page that is in the corpus as it was read before, so that only a real change reaches the change feed."""

from dataclasses import dataclass, replace
from typing import Any

from xxhash import xxh3_64_intdigest

from crawlround.dedup.fingerprint import digest_of, plain_digest_of
from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.text.assembly import assemble
from crawlround.parse.text.boilerplate import repeated_blocks

Held = dict[str, Any]  # a row of `held_versions`


@dataclass(slots=True)
class Version:
    text: Text
    digest: int
    blocks_id: int | None  # None for one that stays as format 1 stored it
    dropped: list[int]


def next_version(parsed: ParsedPage, boilerplate: frozenset[int] | None, held: Held | None, is_replay: bool) -> Version:
    """`boilerplate` is what repeats on the page's site; None if nothing is to be dropped."""
    blocks_id, dropped = 0, list[int]()
    if boilerplate is not None:
        blocks_id = xxh3_64_intdigest("\0".join([parsed.block_kinds, *parsed.blocks]).encode(errors="replace")) - 2**63
        # What is known to repeat grows with the crawl. That must not change a page that has not changed.
        is_as_before = held is not None and held["blocks_id"] == blocks_id
        dropped = held["dropped"] if held and is_as_before else repeated_blocks(parsed, boilerplate)
    text = assemble(parsed, dropped)
    # Format 1 had no marks. Gaining them is a change of the Markdown, which only a replay asks for.
    stays_plain = held is not None and held["blocks_id"] is None and not (is_replay and text.marks)
    if held and stays_plain and held["digest"] == plain_digest_of(parsed, text):
        return Version(replace(text, marks=None), held["digest"], None, [])
    return Version(text, digest_of(parsed, text), blocks_id, dropped)
