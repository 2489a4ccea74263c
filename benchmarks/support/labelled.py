"""Web pages whose main text is labelled, and how a text is scored against the labels.

A folder holds *.jsonl.gz files at any depth. A row has `url`, `type` and `html`, and either `text` (the main text) or
`with` and `without` (passages that must and must not appear).
"""

import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

Page = dict[str, Any]
WORD = re.compile(r"\w+")


class Score(NamedTuple):
    f1: float
    precision: float
    recall: float


def load_pages(folder: Path) -> list[Page]:
    """Each also gets `set`, the name of its file's folder."""
    pages = []
    for shard in sorted(folder.rglob("*.jsonl.gz")):
        with gzip.open(shard, "rt", encoding="utf-8") as lines:
            pages += [json.loads(line) | {"set": shard.parent.name} for line in lines]
    if not pages:
        raise SystemExit(f"There are no pages in *.jsonl.gz files under {folder}.")
    return pages


def score(page: Page, text: str) -> Score:
    """By the words that the text shares with the labelled one, or by the passages that it has."""
    if "text" in page:
        ours, theirs = (Counter(WORD.findall(each.lower())) for each in (text, page["text"]))
        hits, found, sought = (ours & theirs).total(), ours.total(), theirs.total()
    else:
        line = " ".join(text.split())
        hits = sum(" ".join(passage.split()) in line for passage in page["with"])
        found, sought = hits + sum(" ".join(passage.split()) in line for passage in page["without"]), len(page["with"])
    if not found and not sought:
        return Score(1, 1, 1)
    return Score(2 * hits / (found + sought), hits / max(found, 1), hits / max(sought, 1))
