"""Reads an HTML page into a ParsedPage."""

from itertools import compress

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from crawlround.config.fields import NO_SELECTORS, Selectors
from crawlround.config.model import Content
from crawlround.parse.directives import apply_robots
from crawlround.parse.html.content import chosen, counterparts, keep, keep_all, selected, without_dropped
from crawlround.parse.html.fields import pick_values
from crawlround.parse.html.head import Head, describe, read_head
from crawlround.parse.html.links import set_links
from crawlround.parse.html.markup import between, mark_parts, own_walker, tree_of, walk_tree
from crawlround.parse.html.rule import APPLIES_DROP, CHOSEN, HAS_SCRIPTS, IN_NAVIGATION, UNWANTED, WANTED
from crawlround.parse.html.scoring.consent import consent_notices
from crawlround.parse.html.scoring.features import describe_blocks
from crawlround.parse.html.scoring.model import shipped_model
from crawlround.parse.html.scoring.selection import Favour, Selection
from crawlround.parse.html.shells import is_shell
from crawlround.parse.html.structured import read_structured
from crawlround.parse.html.walker import Walk
from crawlround.parse.metadata.describe import describe_shown
from crawlround.parse.metadata.published import Time
from crawlround.parse.model import ParsedPage
from crawlround.parse.steps import Steps, at_once
from crawlround.parse.text import kinds
from crawlround.web.urls import Resolver

MAX_REDIRECT_DELAY = 5  # seconds; a page that shows for longer is meant to be read
MAX_BASE = 2_048  # characters
_NEXT_TO_NOTHING = 200  # characters
_MOST_HEADLINES, _MOST_TIMES, _MOST_RELATED = 20, 5, 500


def read_html_in_steps(
    text: str,
    url: str,
    content: Content,
    robots_name: str,
    charset: str | None = None,
    *,
    boilerplate: bool = True,
    favour: Favour = "balance",
    utf8: bytes | None = None,
    fields: Selectors = NO_SELECTORS,
) -> Steps[ParsedPage]:
    """With `boilerplate` off, all of the page is text. `utf8` is the text's encoding, if at hand."""
    markup = utf8 or text.encode(errors="replace")
    parsed = ParsedPage(content_type="text/html", charset=charset)
    tree, parsed.reason = tree_of(markup)
    pick_values(parsed, tree, fields)
    has_chosen, context = _apply_rules(tree, content)
    walker = own_walker(for_recall=favour == "recall")
    whole = walk = walk_tree(tree, context, walker)
    yield len(markup) + walk.places.nbytes
    head = read_head(walk.collected, robots_name)
    resolve = Resolver(url, charset)
    if head.base and (base := resolve(head.base)):
        if len(base) > MAX_BASE:  # it would multiply with every link
            base, parsed.reason = "about:blank", f"relative links left out: its <base> is over {MAX_BASE:,} characters"
        resolve, parsed.base = Resolver(base, charset), base
    describe(parsed, head, resolve)
    parsed.structured = read_structured(tree, walk.notes, resolve)
    yield None
    if content.between and (region := between(text, *content.between)):
        tree, reason = tree_of(region.encode(errors="replace"))
        has_chosen, context = _apply_rules(tree, content)
        walk = walk_tree(tree, context | (0 if has_chosen else CHOSEN), walker)
        parsed.reason, has_chosen = parsed.reason or reason, True
        set_links(parsed, walk.links, resolve, walk.too_many_links)
    else:
        set_links(parsed, walk.links + _unseen_links(head, url, resolve), resolve, walk.too_many_links)
    yield None
    if has_chosen:
        keep(parsed, walk, chosen(walk))
    elif not boilerplate:
        if not (walk.notes & HAS_SCRIPTS and _is_shell(parsed, tree, walk, ~consent_notices(walk, head))):
            keep_all(parsed, walk)
    else:
        undropped = walker.walk(tree.root) if context & APPLIES_DROP and tree.root else walk
        undropped = undropped if undropped.blocks else walk
        _read_main_text(parsed, tree, walk, undropped, _selection(undropped, head, url, favour))
    yield None
    times = [Time(time.attributes, time.text or "") for time in head.times[:_MOST_TIMES]]
    describe_shown(parsed, url, head.meta, _headlines(whole), times, head.linked_data, whole.blocks)

    if head.refresh and (target := resolve(head.refresh[1])) and target != url:
        _refresh(parsed, head.refresh[0], target)
    for value in head.robots:
        apply_robots(parsed, value, robots_name)
    return parsed


read_html = at_once(read_html_in_steps)


def _apply_rules(tree: LexborHTMLParser, content: Content) -> tuple[bool, int]:
    """Returns whether `keep` picks anything, and the context to walk the tree in."""
    has_chosen = mark_parts(tree, content.keep, WANTED)
    return has_chosen, APPLIES_DROP if mark_parts(tree, content.drop, UNWANTED) else 0


def _unseen_links(head: Head, url: str, resolve: Resolver) -> list[str]:
    """Those in the head, and those for browsers without frames, whose markup a parser takes for text."""
    related = [href for href in (head.canonicals + head.related)[:_MOST_RELATED] if resolve(href) != url]
    links = [part for href in related for part in (href, "", "")]
    return links + walk_tree(tree_of(head.noframes.encode())[0]).links if head.noframes else links


def _selection(walk: Walk, head: Head, url: str, favour: Favour) -> Selection:
    def scores() -> np.ndarray:
        model = shipped_model()
        features = describe_blocks(walk, head, url, model.words)
        odds, in_doubt = np.zeros(len(features), np.float32), walk.contexts & IN_NAVIGATION == 0
        odds[in_doubt] = model.scores(features[in_doubt])  # menus are never text, and often most of the blocks
        return odds

    return Selection(walk, head, favour, scores)


def _read_main_text(
    parsed: ParsedPage, tree: LexborHTMLParser, walk: Walk, undropped: Walk, selection: Selection
) -> None:
    """The text is chosen from `undropped`, the page as it is without `content.drop`."""
    if walk.notes & HAS_SCRIPTS:
        is_own = selection.own_blocks()
        if _is_shell(parsed, tree, walk, is_own if undropped is walk else is_own[counterparts(undropped, walk)]):
            return
    choice = selected(undropped, selection)
    keep(parsed, walk, choice if undropped is walk else without_dropped(choice, undropped, walk))


def _is_shell(parsed: ParsedPage, tree: LexborHTMLParser, walk: Walk, is_own: np.ndarray) -> bool:
    """If so, the page gets that verdict. `is_own` says which blocks count."""
    if is_shell(tree, list(compress(walk.blocks, is_own.tolist()))):
        parsed.verdict, parsed.reason = "shell", "the page is only a shell for JavaScript"
    return parsed.verdict == "shell"


def _headlines(walk: Walk) -> list[str]:
    found, at = list[str](), -1
    while len(found) < _MOST_HEADLINES and (at := walk.kinds.find(kinds.HEADINGS[0], at + 1)) >= 0:
        found.append(walk.blocks[at])
    return found


def _refresh(parsed: ParsedPage, delay: float, target: str) -> None:
    is_signpost = delay != float("inf") and sum(map(len, parsed.blocks)) < _NEXT_TO_NOTHING
    if delay <= MAX_REDIRECT_DELAY or is_signpost:
        parsed.verdict, parsed.redirect, parsed.reason = "redirect", target, "meta refresh"
    elif target not in parsed.links:
        parsed.links.append(target)
        parsed.anchors.append("")
