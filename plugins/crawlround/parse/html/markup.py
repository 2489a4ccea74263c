"""From a page's markup to all of its blocks."""

import re
import threading
from functools import partial

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawlround.errors import UsageError
from crawlround.parse.html import rule as r
from crawlround.parse.html.limits import parse, within_limits
from crawlround.parse.html.rewrites import rewrite
from crawlround.parse.html.rules import rule_for
from crawlround.parse.html.scoring.model import shipped_model
from crawlround.parse.html.self_check import check_kernel
from crawlround.parse.html.walker import Walk, Walker

_NOSCRIPT = re.compile(rb"(<noscript(?:[^<]++|<(?!/?noscript))*+</noscript>)")
_TABLE_PART = re.compile(r"<(table|t[rdh])\b", re.I)
_thread = threading.local()


def tree_of(markup: bytes) -> tuple[LexborHTMLParser, str | None]:
    """The tree, and which limit cut it short."""
    markup, reason = within_limits(_with_noscripts_last(markup))
    return parse(markup), reason


def walk_tree(tree: LexborHTMLParser, context: int = 0, walker: Walker | None = None) -> Walk:
    """This may edit the tree."""
    walker = walker or own_walker()
    assert tree.root is not None
    walk = walker.walk(tree.root, context)
    return walker.walk(tree.root, context) if rewrite(tree, walk.notes) else walk


def mark_parts(tree: LexborHTMLParser, selectors: list[str], part: str) -> bool:
    """Marks the elements that a site's rule picks as WANTED or UNWANTED. Returns whether there are any."""
    try:
        matches = tree.body.css(", ".join(selectors)) if selectors and tree.body else []
    except SelectolaxError:
        raise UsageError(f"content: one of {selectors} is not a CSS selector") from None
    for node in matches:
        node.attrs[r.PART] = part
    return bool(matches)


def between(text: str, start: str, end: str) -> str | None:
    """Every region between the markers, or None if the page has none."""
    regions = []
    position = 0
    while start and end and (opened := text.find(start, position)) >= 0:
        closed = text.find(end, opened + len(start))
        if closed < 0:
            break
        region = text[opened + len(start) : closed]
        part = _TABLE_PART.search(region)
        # Outside a table, the parser would ignore rows and cells and run their words together.
        regions.append(f"<table>{region}</table>" if part and part[1].lower() != "table" else region)
        position = closed + len(end)
    return "<body>" + "<hr>".join(regions) if regions else None


def _with_noscripts_last(markup: bytes) -> bytes:
    """In the head, a <noscript> with a tracking pixel or a notice would start the body and spill into it."""
    head_end = markup.find(b"<body")
    if head_end < 0 or markup.find(b"<noscript", 0, head_end) < 0:
        return markup
    pieces = _NOSCRIPT.split(markup[:head_end], maxsplit=20)
    return b"".join([*pieces[::2], markup[head_end:], *pieces[1::2]])


def own_walker(for_recall: bool = False) -> Walker:
    """This thread's."""
    walkers = vars(_thread)
    if (name := f"walker-{for_recall}") not in walkers:
        check_kernel()
        walkers[name] = Walker(partial(rule_for, weights=shipped_model().names, for_recall=for_recall))
    return walkers[name]
