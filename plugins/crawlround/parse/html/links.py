"""A page's links, with their anchors."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from crawlround.parse.html.elements import tag_ids
from crawlround.parse.html.marks import BREAK, MARK
from crawlround.parse.model import ParsedPage

MAX_LINKS = 50_000
MAX_ANCHOR = 300

_LINE_BREAK = MARK + BREAK
_MAX_READ = 20_000_000  # characters; links within links would have the page read over and over
_FRAMES = tag_ids("frame iframe")
_PERMALINK_SIGNS = {"¶", "#", "§", "🔗"}


def read_links(parsed: ParsedPage, nodes: list[LexborNode], resolve: Callable[[str], str | None]) -> None:
    """A link is nofollow only if it is so each time it appears. Takes permalink signs out of the tree."""
    anchors: dict[str, str] = {}
    followed = set()
    settled = set()  # addresses of which another link can tell nothing new
    read = 0
    targets: dict[str, str | None] = {}
    for node in nodes:
        if node.tag_id in _FRAMES:
            href = node.attrs.sget("src")
            node.decompose()  # its content is unparsed markup for browsers without frames
        else:
            href = node.attrs.sget("href")
        if not href:
            continue
        if href[0] == "#" and _is_permalink(node):
            node.decompose()
        address, mark, _ = href.partition("#")
        if address in settled:
            continue
        if address in targets:
            target = targets[address]
        else:
            target = targets[address] = resolve(address + mark)
        if target is None:
            continue
        attributes = node.attributes
        if not anchors.get(target):
            if len(anchors) == MAX_LINKS and target not in anchors:
                parsed.reason = parsed.reason or f"cut after {MAX_LINKS:,} links"
                break
            text = node.text_lexbor() if read < _MAX_READ else ""
            read += len(text)
            anchors[target] = " ".join(text.replace(_LINE_BREAK, " ").split())[:MAX_ANCHOR] or _label(node, attributes)
        if "rel" not in attributes or "nofollow" not in (attributes["rel"] or "").lower():
            followed.add(target)
            if anchors[target]:
                settled.add(address)
    parsed.links, parsed.anchors = list(anchors), list(anchors.values())
    if len(followed) < len(anchors):
        parsed.nofollow = [index for index, target in enumerate(anchors) if target not in followed]


def _is_permalink(node: LexborNode) -> bool:
    child = node.first_child
    return child is not None and child.text_content in _PERMALINK_SIGNS


def _label(node: LexborNode, attributes: dict[str, str | None]) -> str:
    pictured = (child.attrs.get("alt") for child in node.iter() if child.tag == "img")
    label = next(pictured, None) or attributes.get("alt") or attributes.get("aria-label") or attributes.get("title")
    return " ".join((label or "").split())[:MAX_ANCHOR]
