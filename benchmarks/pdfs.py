"""PDFs: how whole their paragraphs, headings, tables and scanned words come out, and what a page costs.

Beside each NAME.pdf in the folders, a NAME.json may hold labels: `paragraphs` and `headings` (lists of texts), `tables`
(a list of tables, each a list of rows of cells) and `words` (the text of a scan). Scores are means over documents.
"""

import json
import re
import resource
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.support import report
from crawlround.config.model import Settings
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.pdf.patterns import NUMBERING
from crawlround.parse.reader import Reader
from crawlround.parse.text import kinds

CONTENDERS = ("layout", "tika")
LEAST = {"tables": 0.82, "paragraphs": 0.95, "headings": 0.88, "words": 0.93}
MOST_MILLISECONDS = 20
_URL = "https://unused.test/"


def plain(text: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", unicodedata.normalize("NFKC", text).casefold()).split())


def agreement(found: Iterable[object], labelled: Iterable[object]) -> float:
    """F1, counting repeats."""
    ours, theirs = Counter(found), Counter(labelled)
    return 2 * (ours & theirs).total() / ((ours + theirs).total() or 1)


def adjacent_cells(tables: list[list[list[str]]]) -> Iterable[tuple[bool, str, str]]:
    for table in tables:
        for is_row, lines in ((True, table), (False, zip_longest(*table, fillvalue=""))):
            for line in lines:
                cells = filter(None, (plain(cell).replace(" ", "") for cell in line))
                yield from ((is_row, one, other) for one, other in pairwise(cells) if one != other)


def scores(parsed: ParsedPage, labels: dict[str, Any]) -> dict[str, float]:
    tables: list[list[list[str]]] = []
    headings, text = [], plain(" ".join(parsed.blocks))
    for block, kind in zip(parsed.blocks, kinds.plain(parsed.block_kinds), strict=True):
        if kind == kinds.FIRST_ROW:
            tables.append([])
        if kind in (kinds.FIRST_ROW, kinds.ROW):
            tables[-1].append(block.split("\t"))
        elif kind in kinds.HEADINGS:
            headings.append(block)

    def titles(texts: list[str]) -> set[str]:
        return {plain(NUMBERING.sub("", " ".join(each.split()))) for each in texts}

    measures = {
        "tables": lambda label: agreement(adjacent_cells(tables), adjacent_cells(label)),
        "paragraphs": lambda label: fmean(plain(each) in text for each in label),
        "headings": lambda label: agreement(titles(headings), titles(label)),
        "words": lambda label: agreement(text.split(), plain(label).split()),
    }
    return {name: measure(labels[name]) for name, measure in measures.items() if labels.get(name)}


def cpu_seconds() -> float:
    """With the child processes that have ended: the PDF reader, Tika and Tesseract."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measure(name: str, files: dict[Path, dict[str, Any]]) -> dict[str, float]:
    found: dict[str, list[float]] = defaultdict(list)
    costs = {}
    for kind, is_scan in (("text", False), ("scan", True)):
        some = [file for file, labels in files.items() if ("words" in labels) == is_scan]
        began = cpu_seconds()
        with Reader(Settings(seeds=[_URL], parse={"pdf": name})) as reader:
            read = [reader.read_with_tika(Capture(_URL, [], file.read_bytes())) for file in some]
        if pages := sum(int(parsed.metadata.get("xmpTPg:NPages", 0)) for parsed in read):
            costs[f"CPU a page of {kind}, ms"] = 1000 * (cpu_seconds() - began) / pages
        for file, parsed in zip(some, read, strict=True):
            for label, score in scores(parsed, files[file]).items():
                found[label].append(score)
    return {label: fmean(values) for label, values in found.items()} | costs


def main() -> None:
    parser = report.options(__doc__, CONTENDERS)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    args = parser.parse_args()
    labels = {file: file.with_suffix(".json") for folder in args.folders for file in sorted(folder.glob("*.pdf"))}
    if not labels:
        parser.error(f"there is no PDF in {', '.join(map(str, args.folders))}")
    files = {file: json.loads(beside.read_text()) if beside.exists() else {} for file, beside in labels.items()}
    report.heading("PDFs")
    results = {name: measure(name, files) for name in args.only}
    report.table(
        {
            name: {label: f"{value:.3f}" if label in LEAST else f"{value:.1f}" for label, value in result.items()}
            for name, result in results.items()
        }
    )
    for label, value in results.get("layout", {}).items():
        if label in LEAST:
            report.target(f"{label} {LEAST[label]}", f"{value:.3f}", value >= LEAST[label])
        elif "text" in label:
            report.target(f"a page of text in {MOST_MILLISECONDS} ms", f"{value:.1f} ms", value <= MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
