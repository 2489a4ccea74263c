"""Reads an HTML page into a ParsedPage."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from xxhash import xxh3_64_intdigest

from crawlround.config.model import Content
from crawlround.errors import UsageError
from crawlround.parse.directives import apply_robots
from crawlround.parse.html.blocks import BlockReader
from crawlround.parse.html.elements import Elements, find_elements
from crawlround.parse.html.fields import read_fields
from crawlround.parse.html.head import describe, read_head
from crawlround.parse.html.landmarks import Landmarks, trim_menus
from crawlround.parse.html.limits import parse, within_limits
from crawlround.parse.html.links import read_links
from crawlround.parse.html.marks import mark_breaks, mark_emphasis, remove_hidden_phrases
from crawlround.parse.html.shells import is_shell
from crawlround.parse.html.structured import read_structured
from crawlround.parse.metadata.describe import describe_shown
from crawlround.parse.metadata.published import Time
from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.web.urls import Resolver

MAX_REDIRECT_DELAY = 5  # seconds; a page that shows for longer is meant to be read
_NEXT_TO_NOTHING = 200  # characters
_NOSCRIPT = re.compile(rb"(<noscript(?:[^<]++|<(?!/?noscript))*+</noscript>)")
_TABLE_PART = re.compile(r"<(table|t[rdh])\b", re.I)


def read_html(
    text: str,
    url: str,
    content: Content,
    robots_name: str,
    charset: str | None = None,
    *,
    boilerplate: bool = True,
    utf8: bytes | None = None,
    fields: Mapping[str, str] = {},
) -> ParsedPage:
    """With `boilerplate` off, marked-up boilerplate stays in the text. `utf8` is the text's encoding, if at hand."""
    markup = utf8 or text.encode(errors="replace")
    parsed = ParsedPage(content_type="text/html", charset=charset, body_id=xxh3_64_intdigest(markup) - 2**63)
    tree = _parse(parsed, _with_noscripts_last(markup))
    found = find_elements(tree)
    head = read_head(found.head, robots_name)
    resolve = Resolver(url, charset)
    if head.base and (base := resolve(head.base)):
        resolve = Resolver(base, charset)
    assert tree.root is not None
    describe(parsed, head, tree.root, resolve)
    times = [Time(node.attributes, " ".join(node.text().split())) for node in found.times[:5]]
    linked_data = [node.text() for node in found.scripts if node.attrs.get("type") == "application/ld+json"]
    h1s = [node.text() for node in tree.css("h1")[:20]]
    parsed.fields, parsed.structured = read_fields(tree, fields), read_structured(tree, markup, resolve)

    region = _between(text, *content.between) if content.between else None
    if region is not None:
        tree = _parse(parsed, region.encode(errors="replace"))
        found = find_elements(tree)
    mark_breaks(found.breaks)
    has_scripts = any("json" not in (script.attrs.get("type") or "") for script in found.scripts)
    for node in found.scripts + found.head + found.unread:
        node.decompose(recursive=False)
    read_links(parsed, found.links, resolve)
    if tree.body is not None:
        _read_text(parsed, tree.body, found, content, region is not None, boilerplate, has_scripts)
    describe_shown(parsed, url, head.meta, h1s, times, linked_data, parsed.blocks)

    if head.refresh and (target := resolve(head.refresh[1])) and target != url:
        _refresh(parsed, head.refresh[0], target)
    for value in head.robots:
        apply_robots(parsed, value, robots_name)
    return parsed


def _parse(parsed: ParsedPage, markup: bytes) -> LexborHTMLParser:
    markup, reason = within_limits(markup)
    parsed.reason = parsed.reason or reason
    return parse(markup)


def _with_noscripts_last(markup: bytes) -> bytes:
    """In the head, a <noscript> with a tracking pixel or a notice would start the body and spill into it."""
    head_end = markup.find(b"<body")
    if head_end < 0 or markup.find(b"<noscript", 0, head_end) < 0:
        return markup
    pieces = _NOSCRIPT.split(markup[:head_end], maxsplit=20)
    return b"".join([*pieces[::2], markup[head_end:], *pieces[1::2]])


def _between(text: str, start: str, end: str) -> str | None:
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


def _read_text(
    parsed: ParsedPage,
    body: LexborNode,
    found: Elements,
    content: Content,
    is_region: bool,
    boilerplate: bool,
    has_scripts: bool,
) -> None:
    for node in _select(body, content.drop):
        node.decompose(recursive=False)
    kept = _select(body, content.keep) or ([body] if is_region else [])
    attributed = body.css("[style], [hidden], [role=main]")
    if not kept:
        remove_hidden_phrases(attributed)
    mark_emphasis(found.emphasised + attributed)
    mains = [node for node in attributed if node.attrs.get("role") == "main"]
    landmarks = Landmarks(body, mains + found.landmarks) if boilerplate and not kept else None
    reader = _read(kept or [body], landmarks)
    if has_scripts and not kept and is_shell(body, reader.blocks):
        parsed.verdict, parsed.reason = "shell", "the page is only a shell for JavaScript"
        return
    flag = kinds.CHOSEN if kept else 0
    if not reader.blocks and landmarks:
        reader, flag = _read([body], None), kinds.LAST_RESORT
    parsed.blocks, parsed.emphasis = reader.blocks, reader.emphasis
    parsed.block_kinds = kinds.flagged("".join(reader.kinds), flag) if flag else "".join(reader.kinds)
    if landmarks and landmarks.main is None and not flag:
        trim_menus(parsed)


def _read(nodes: list[LexborNode], landmarks: Landmarks | None) -> BlockReader:
    reader = BlockReader(landmarks)
    for node in nodes:
        reader.read(node)
    return reader


def _select(body: LexborNode, selectors: list[str]) -> list[LexborNode]:
    """The outermost matches, in page order."""
    if not selectors:
        return []
    try:
        matches = {node.mem_id: node for node in body.css(", ".join(selectors))}
    except SelectolaxError:
        raise UsageError(f"content: one of {selectors} is not a CSS selector") from None
    outermost = []
    inner: set[int] = set()
    for identity, node in matches.items():
        if identity not in inner:
            outermost.append(node)
            inner.update(descendant.mem_id for descendant in node.traverse())
    return outermost


def _refresh(parsed: ParsedPage, delay: float, target: str) -> None:
    is_signpost = delay != float("inf") and sum(map(len, parsed.blocks)) < _NEXT_TO_NOTHING
    if delay <= MAX_REDIRECT_DELAY or is_signpost:
        parsed.verdict, parsed.redirect, parsed.reason = "redirect", target, "meta refresh"
    elif target not in parsed.links:
        parsed.links.append(target)
        parsed.anchors.append("")
