"""Sets a page against its stored version, so that only a real change reaches `documents` and the change feed.

A digest stands for the stored columns, noise and all. While only noise changes, the stored columns and their digest
stay, and so a reader of the feed holds exactly what `documents` does.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from crawlround.dedup.changes import PAGE_COLUMNS, columns_id, says_the_same
from crawlround.dedup.noise.text import without_noise
from crawlround.ids import text_id
from crawlround.parse.model import ParsedPage
from crawlround.parse.text.boilerplate import repeated_blocks
from crawlround.stages.parse.setup import ParseSetup
from crawlround.state.content_rules import READER_REVISION
from crawlround.store.parquet import read_matching
from crawlround.store.schemas import PAGES, STATE

Row = dict[str, Any]

STORED_COLUMNS = (*PAGE_COLUMNS, "simhash", "terms", "weights")  # of `documents`: those that stay with the text
_OF_THE_STATE = pa.schema(map(STATE.field, ["hash", "version", "reread"]))
_OF_THE_PAGE = pa.schema(
    map(PAGES.field, ["hash", "version", "round", "digest", "blocks_id", "dropped", "read_id", "stored_id"])
)
_NOT_IN_FORMAT_1 = ("headline", "truncated", "rendered")
_LONGEST_WITH_NOISE = 160  # characters
_DIGIT = re.compile("[0-9]")


def stored_versions(setup: ParseSetup, hashes: np.ndarray) -> dict[int, Row]:
    """By hash, how the kept ones among these pages were read."""
    files = setup.attempt.files
    state = read_matching(files, setup.known_state, _OF_THE_STATE, "hash", hashes).to_pylist()
    live = {(row["hash"], row["version"]): row for row in state}
    return {
        row["hash"]: row | own
        for row in read_matching(files, setup.known_pages, _OF_THE_PAGE, "hash", hashes).to_pylist()
        if (own := live.get((row["hash"], row["version"])))
    }


def boilerplate_in(parsed: ParsedPage, boilerplate: frozenset[int], previous: Row | None) -> tuple[int, list[int]]:
    """The `blocks_id` and `dropped` of its row in `pages`.

    What repeats on a site shifts as the crawl grows. A page whose blocks are as before may lose more of them, but gets
    none back, so it cannot flap.
    """
    dropped, before = repeated_blocks(parsed, boilerplate), previous and previous["dropped"]
    if not (dropped or before):
        return 0, []
    # Only a block with a digit is searched for noise, which costs far more than all else here.
    blocks = (
        without_noise(block) if len(block) <= _LONGEST_WITH_NOISE and _DIGIT.search(block) else block
        for block in parsed.blocks
    )
    blocks_id = text_id("\0".join([str(READER_REVISION), parsed.block_kinds, *blocks]))
    if previous and before and previous["blocks_id"] == blocks_id:
        dropped = sorted({*dropped, *before})
    return blocks_id, dropped


def needs_the_stored_version(page: Row, previous: Row | None) -> bool:
    """Gives a row of `pages` its digest, as far as that can be told without the stored document."""
    is_as_stored = previous is not None and previous["stored_id"] == page["read_id"]
    page["digest"] = previous["digest"] if previous and is_as_stored else page["read_id"]
    page["stored_id"] = page["read_id"]
    return previous is not None and not is_as_stored


def keep_if_unchanged(page: Row, document: Row, previous: Row, stored: Row) -> None:
    """Puts the stored columns and digest into the new rows, if the page says what it said."""
    lacking = {name: document[name] for name in _NOT_IN_FORMAT_1} if stored["rendered"] is None else {}
    # If new rules read a response differently, that is meant, even where all that they take out looks like noise.
    is_by_rules = (previous["reread"] or previous["round"] == page["round"]) and previous["read_id"] != page["read_id"]
    if columns_id(stored | lacking) == page["read_id"] or (
        not is_by_rules and says_the_same(stored | lacking, document)
    ):
        page["digest"], page["stored_id"] = previous["digest"], columns_id(stored)
        has_terms_as_wanted = bool(stored["terms"]) == bool(document["terms"])  # `parse.terms` may have changed
        document |= {
            name: stored[name] for name in STORED_COLUMNS if has_terms_as_wanted or name not in ("terms", "weights")
        }
