"""Main text: its score and its cost beside trafilatura's and resiliparse's, and the cost of reading a manual's page."""

import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.support import report, toolbox
from benchmarks.support.corpus import manual_pages
from benchmarks.support.labelled import Page, load_pages, score
from crawlround.config.model import Settings
from crawlround.dedup.fingerprint import fingerprints
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader
from crawlround.parse.steps import in_batches
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.terms import weigh
from crawlround.stages.gc_tuning import collected_rarely

CONTENDERS = ("crawlround", "trafilatura", "resiliparse")
MOST_MILLISECONDS = 0.9
_HEADERS = [("content-type", "text/html; charset=utf-8")]
_AT_ONCE = 200  # pages, about as many as `parse` weighs together


@collected_rarely()
def read(pages: list[tuple[str, bytes]], with_terms: bool) -> tuple[list[str], float]:
    """Each page's text, and the CPU seconds for all."""
    found, began = [], time.process_time()
    with Reader(Settings(seeds=["https://unused.test/"])) as reader:
        for start in range(0, len(pages), _AT_ONCE):
            captures = [Capture(url, _HEADERS, body) for url, body in pages[start : start + _AT_ONCE]]
            parsed = [page for batch in in_batches(map(reader.read_in_steps, captures)) for page in batch]
            documents = [page for page in parsed if page and page.verdict == "document"]
            texts = {id(page): finish(page, frozenset()) for page in documents}
            if with_terms:
                fingerprints(documents, list(texts.values()), weigh(list(texts.values())))
            found += [texts[id(page)].text if id(page) in texts else "" for page in parsed]
    return found, time.process_time() - began


def extract(name: str, pages: list[Page]) -> tuple[list[str], float]:
    if name == "crawlround":
        return read([(page["url"], page["html"].encode(errors="replace")) for page in pages], with_terms=False)
    command = [toolbox.python(), toolbox.TOOLS / "extractor.py", name]
    given = json.dumps([page["html"] for page in pages])
    return json.loads(subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout)


def column(name: str, pages: list[Page]) -> dict[str, str]:
    texts, seconds = extract(name, pages)
    scores = [score(page, text) for page, text in zip(pages, texts, strict=True)]
    by_type = defaultdict(list)
    for page, result in zip(pages, scores, strict=True):
        by_type[page["type"]].append(result.f1)
    means = dict(zip(("F1", "Precision", "Recall"), map(fmean, zip(*scores, strict=True)), strict=True))
    means |= {f"  {kind} ({len(results)})": fmean(results) for kind, results in sorted(by_type.items())}
    return {label: f"{mean:.3f}" for label, mean in means.items()} | {
        "CPU a page, ms": f"{1000 * seconds / len(pages):.1f}"
    }


def main() -> None:
    parser = report.options(__doc__, CONTENDERS)
    parser.add_argument("folder", type=Path, nargs="?", help="labelled pages, as support/labelled.py describes them")
    args = parser.parse_args()
    report.heading("Main text")
    if args.folder:
        pages = load_pages(args.folder)
        report.table({name: column(name, pages) for name in args.only})
    manuals = [(f"https://manuals.test{path}", body) for path, body in manual_pages().items()]
    read(manuals, with_terms=True)  # a long crawl has met each kind of element before
    cost = 1000 * read(manuals, with_terms=True)[1] / len(manuals)
    wanted = f"a manual's page, with terms and fingerprints, in {MOST_MILLISECONDS} ms"
    report.target(wanted, f"{cost:.2f} ms", cost <= MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
