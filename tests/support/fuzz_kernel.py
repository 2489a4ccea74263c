"""`python -m tests.support.fuzz_kernel LIBRARY PAGES` reads random markup through that build of the kernel."""

import random
import re
import sys
from pathlib import Path

from crawlround.config.model import Content
from crawlround.parse.html import tags
from crawlround.parse.html.page import read_html
from crawlround.parse.html.rule import ATTRIBUTES
from crawlround.parse.native import library
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.markdown import to_markdown
from crawlround.parse.text.terms import weigh

TAGS = [*sorted(tags.BLOCKS | tags.UNREAD - {"plaintext"}), *["table", "tr", "td", "th", "li", "pre", "a", "img"] * 6]
TAGS += re.split(" ", "b i del sup sub code span br input button svg math mi mfrac meta link base time x-y q label")
VALUES = ["", "0", "1", "-5", "64", "9999", "9" * 30, "main", "tab", "tablist", "tabpanel", "checkbox", "B:0", "S:0"]
VALUES += ["#", "/a#b", "language-c", "lineno", "fa-check", "katex", "white-space:pre", "display:none", "é" * 2000]
VALUES += ["white-space:pre-wrap", "white-space:pre-line", "note", "memname", "cookie-banner", "sidebar"]
TEXTS = [
    "a",
    "Word ",
    " ",
    "\n",
    "\t",
    "\n\n  ",
    "We use cookies. ",
    "Accept",
    "€5",
    "7",
    "¶",
    "\u00a0",
    "\u00ad",
    "\u200b",
    "日本語。",
    "😀",
    "\x1f",
    "&#0;",
    "é" * 700,
]


def piece(chance):
    kind, tag = chance.random(), chance.choice(TAGS)
    if kind < 0.35:
        return chance.choice(TEXTS)
    if kind < 0.55:
        return f"</{tag}>"
    names = chance.choices(list(ATTRIBUTES), k=chance.randrange(4)) + ["href"] * (tag == "a")
    opening = f"<{tag} " + " ".join(f'{name}="{chance.choice(VALUES)}"' for name in names) + ">"
    return opening * chance.choice([1] * 40 + [20, 300])


def random_page(seed):
    chance = random.Random(seed)
    return "".join(piece(chance) for _ in range(chance.choice([5, 50, 400])))


def read(markup):
    """Passes through every function of the kernel."""
    text = finish(read_html(markup, "https://a.test/", Content(drop=["q", ".main"]), "bot"), frozenset())
    assert bool(to_markdown(text.text, text.outline, text.marks, "https://a.test/")) or not text.text
    assert weigh([text]).weights.all()


def main(path, pages):
    library.library_path = lambda: Path(path)
    for seed in range(int(pages)):
        print(f"\rpage {seed}", end="", file=sys.stderr)
        read(random_page(seed))


if __name__ == "__main__":
    main(*sys.argv[1:])
