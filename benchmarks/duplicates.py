"""How well duplicates are found in Debian's PostgreSQL and Python manuals: `python -m benchmarks.duplicates`.

Needs the packages postgresql-doc-15 and python3.11-doc, or other folders of HTML as arguments.
"""

import argparse
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlround.config.model import Content, Dedup
from crawlround.dedup.bands import band_masks
from crawlround.dedup.fingerprint import Fingerprint, fingerprints
from crawlround.dedup.originals import Comparison, compare
from crawlround.dedup.statements import Statements
from crawlround.ids import text_id
from crawlround.parse.html.page import read_html
from crawlround.parse.model import ParsedPage
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.boilerplate import SAMPLE, layout, learn
from crawlround.parse.text.terms import weigh
from crawlround.work.tables import DEDUP_CANDIDATES

MANUALS = [Path("/usr/share/doc/postgresql-doc-15/html"), Path("/usr/share/doc/python3.11/html")]
DISTANCES = range(7)
TARGET = 0.85
NO_COPY = "1% of words"

_CONTENT_START = re.compile(r"</h[12]>")
_TEXT_OR_MARKUP = re.compile(r"(?s)(<(?:script|style|title)\b.*?</(?:script|style|title)>|<[^>]*>|&#?\w+;)")
_WORD = re.compile(r"\b([A-Za-z]+)\b")
_MENU_START = re.compile(r'<div class="(?:navheader|navfooter|related|sphinxsidebarwrapper)"[^>]*>|<nav\b[^>]*>')
_BODY_START = re.compile(r"<body\b[^>]*>")
_MONTHS = ("January", "March", "April", "June", "August", "October", "December")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")


class Keys(NamedTuple):
    fingerprint: Fingerprint
    statements: Statements


@dataclass
class Page:
    url: str
    html: str
    boilerplate: frozenset[int] = frozenset()

    def parsed(self, html: str | None = None) -> ParsedPage:
        return read_html(html or self.html, self.url, Content(), "benchmark")

    def keys(self, html: str | None = None) -> Keys:
        parsed = self.parsed(html)
        text = finish(parsed, self.boilerplate)
        document = {"url": self.url, "text": text.text, "outline": text.outline, "marks": text.marks}
        document |= {"title": parsed.title, "headline": parsed.headline, "description": parsed.description}
        return Keys(fingerprints([parsed], [text], weigh([text]))[0], Statements(document))


def with_timestamp(html: str, rng: random.Random, _: list[str]) -> str:
    """Inside the content, under the first heading, where no rule takes it for boilerplate."""
    day = f"{rng.choice(_DAYS)}, {rng.randint(1, 28)} {rng.choice(_MONTHS)} {rng.randint(2015, 2026)}"
    stamp = f"<p>Last updated on {day} at {rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}</p>"
    heading = _CONTENT_START.search(html)
    at = heading.end() if heading else html.rindex("</body>")
    return html[:at] + stamp + html[at:]


def with_navigation(html: str, rng: random.Random, words: list[str]) -> str:
    """Ten new links in each of the page's own menus."""
    return _MENU_START.sub(lambda menu: menu[0] + _links(rng, words), html)


def with_unmarked_menu(html: str, rng: random.Random, words: list[str]) -> str:
    """Ten new links at the top of the page, with no tag or class that says what they are."""
    return _BODY_START.sub(lambda body: body[0] + _links(rng, words), html, count=1)


def _links(rng: random.Random, words: list[str]) -> str:
    items = (f'<li><a href="/{rng.random()}">{" ".join(rng.choices(words, k=3))}</a></li>' for _ in range(10))
    return f"<ul>{''.join(items)}</ul>"


def with_words_changed(html: str, rng: random.Random, words: list[str]) -> str:
    """One word in a hundred, and at least one, is replaced by another from the manuals."""
    runs = [
        [run] if number % 2 else _WORD.split(run)  # odd runs are markup, and odd parts of the others are words
        for number, run in enumerate(_TEXT_OR_MARKUP.split(html))
    ]
    places = [(run, index) for run in runs for index in range(1, len(run), 2)]
    for run, index in rng.sample(places, max(1, round(len(places) / 100))):
        run[index] = rng.choice(words)
    return "".join(part for run in runs for part in run)


Edit = Callable[[str, random.Random, list[str]], str]
EDITS: dict[str, Edit] = {
    "Timestamp": with_timestamp,
    "Navigation": with_navigation,
    "Unmarked menu": with_unmarked_menu,
    NO_COPY: with_words_changed,
}


def read_site(folder: Path) -> list[Page]:
    paths = sorted(folder.rglob("*.html"))
    if not paths:
        raise SystemExit(f"No HTML in {folder}. Install postgresql-doc-15 and python3.11-doc, or name other folders.")
    site = f"https://{folder.parent.name}.test"
    pages = [Page(f"{site}/{path.relative_to(folder)}", path.read_text(errors="replace")) for path in paths]
    boilerplate = learn([layout(page.parsed()) for page in sorted(pages, key=lambda page: text_id(page.url))[:SAMPLE]])
    for page in pages:
        page.boilerplate = boilerplate
    return pages


def compared(kept: list[Keys], arriving: list[Keys], settings: Dedup) -> Comparison:
    """Pages are known by their place in the two lists together."""
    pages = kept + arriving
    rows = [{"hash": number, **page.fingerprint._asdict()} for number, page in enumerate(pages)]
    tables = [pa.Table.from_pylist(part, DEDUP_CANDIDATES) for part in (rows[: len(kept)], rows[len(kept) :])]
    return compare(tables[0], tables[1], settings, lambda wanted: {page: pages[page].statements for page in wanted})


def shares_found(pairs: list[tuple[Keys, Keys]], settings: Dedup) -> tuple[float, float]:
    """Of the edited pages, the shares that are dropped, and that stay as similar."""
    results = [compared([old], [new], settings) for old, new in pairs]
    dropped, similar = (sum(map(bool, column)) / len(pairs) for column in zip(*results, strict=True))
    return dropped, similar


def candidates(keys: list[Keys], distance: int) -> int:
    """Pairs of pages that share a band."""
    hashes = np.array([page.fingerprint.simhash for page in keys if page.fingerprint.sketch])
    differing = (hashes[:, None] ^ hashes)[np.triu_indices(len(hashes), 1)]
    return int(np.logical_or.reduce([differing & mask == 0 for mask in band_masks(distance)]).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=MANUALS)
    parser.add_argument("--pairs", type=int, default=500, help="for each kind of edit")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    pages = [page for folder in options.folders for page in read_site(folder)]
    started = time.process_time()
    keys = [page.keys() for page in pages]
    print(f"{len(pages):,} pages, {(time.process_time() - started) / len(pages) * 1000:.2f} ms of CPU time each")

    rng = random.Random(options.seed)
    sample = rng.sample(pages, min(options.pairs, len(pages)))
    words = sorted({word for page in sample for word in _WORD.findall(" ".join(page.parsed().blocks))})
    pairs = {
        name: [
            (
                page.keys(edit(page.html, rng, words) if edit is with_timestamp else None),
                page.keys(edit(page.html, rng, words)),
            )
            for page in sample
        ]
        for name, edit in EDITS.items()
    }

    print(f"\n| Distance | Masks | Candidate pairs | Distinct pages dropped | {' | '.join(EDITS)} | …similar |")
    print("|---" * (5 + len(EDITS)) + "|")
    notes, is_met = [], True
    for distance in DISTANCES:
        settings = Dedup(max_distance=distance)
        dropped = compared([], keys, settings).duplicates
        found = {name: shares_found(pairs[name], settings) for name in EDITS}
        shares = [*(share for share, _ in found.values()), found[NO_COPY][1]]
        figures = [distance, len(band_masks(distance)), f"{candidates(keys, distance):,}", len(dropped)]
        print("|", " | ".join([*map(str, figures), *(f"{share:.1%}" for share in shares)]), "|")
        notes += [f"At {distance}: {pages[row].url} for {pages[kept].url}: {why}" for row, kept, _, why in dropped]
        if settings.max_distance == Dedup().max_distance:
            is_met = not dropped and min(found[name][name == NO_COPY] for name in EDITS) >= TARGET
    print("", *notes, sep="\n")
    if not is_met:
        raise SystemExit(f"The default settings must drop no distinct page and find {TARGET:.0%} of each edit.")


if __name__ == "__main__":
    main()
