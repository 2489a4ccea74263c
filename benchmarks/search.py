"""How well and how fast `search` answers: on Debian's manuals, or on a test collection in BEIR's format."""

import argparse
import csv
import json
import math
import re
import statistics
import time
from collections import defaultdict
from html import escape
from pathlib import Path

import crawlround
from benchmarks.support import report
from benchmarks.support.corpus import manual_pages
from benchmarks.support.places import workspace
from benchmarks.support.questions import QUESTIONS
from tests.support.crawls import Crawl
from tests.support.web import Web

Judgements = dict[str, dict[str, int]]  # question -> path -> grade


def manuals() -> tuple[dict[str, bytes], Judgements]:
    pages = manual_pages()
    return pages, {
        question: {path: 1 for path in pages if re.search(rf"/(?:{pattern})\.html$", path)}
        for question, pattern in QUESTIONS.items()
    }


def collection(folder: Path) -> tuple[dict[str, bytes], Judgements]:
    def lines(name: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in (folder / name).read_bytes().splitlines()]

    paths, pages, judged = {}, {}, defaultdict(dict)
    for number, row in enumerate(lines("corpus.jsonl")):
        paths[row["_id"]] = path = f"/{number}.html"
        pages[path] = f"<title>{escape(row.get('title', ''))}</title><main><p>{escape(row['text'])}</main>".encode()
    questions = {row["_id"]: row["text"] for row in lines("queries.jsonl")}
    with (folder / "qrels" / "test.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if int(row["score"]) > 0 and row["corpus-id"] in paths:
                judged[questions[row["query-id"]]][paths[row["corpus-id"]]] = int(row["score"])
    return pages, judged


def ask(crawl: crawlround.Crawl, judged: Judgements) -> dict[str, str]:
    def gain(grades: list[int]) -> float:
        return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:10]))

    began = time.process_time()
    crawl.search("anything")
    building, gains, hits, seconds = time.process_time() - began, [], 0, []
    for question, right in judged.items():
        began = time.process_time()
        found = crawl.search(question)
        seconds.append(time.process_time() - began)
        grades = [right.get("/" + hit.url.split("/", 3)[3], 0) for hit in found]
        gains.append(gain(grades) / gain(sorted(right.values(), reverse=True)))
        hits += any(grades[:3])
    return {
        "nDCG@10": f"{statistics.mean(gains):.3f}",
        "A right page among the first three": f"{hits} of {len(judged)}",
        "The first search, CPU s": f"{building:.1f}",
        "Later ones, median CPU ms": f"{statistics.median(seconds) * 1000:.0f}",
        "The slowest of those, CPU ms": f"{max(seconds) * 1000:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beir", type=Path, help="a folder with corpus.jsonl, queries.jsonl and qrels/test.tsv")
    parser.add_argument("--model", help="also with this embedding.model")
    parser.add_argument("--keep", action="store_true", help="keep the crawl")
    args = parser.parse_args()
    pages, judged = collection(args.beir) if args.beir else manuals()
    report.heading(f"Search: {len(judged)} questions to {len(pages):,} pages")
    with workspace("search", args.keep) as folder:
        with Web() as web:
            site = web.site()
            for path, page in pages.items():
                site.serve(path, page)
            crawl = Crawl(folder, web, list(map(site.url, pages)), scope={"max_depth": 0}).run()
        columns = {"Words": ask(crawlround.open(crawl.file), judged)}
        if args.model:
            crawl.configure(embedding={"model": args.model})
            columns["Words and vectors"] = ask(crawlround.open(crawl.file), judged)
    report.table(columns)


if __name__ == "__main__":
    main()
