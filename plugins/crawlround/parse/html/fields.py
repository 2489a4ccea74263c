"""The values that a crawl file's `fields` pick from a page."""

from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.config.outputs import split_selector
from crawlround.parse.html import tags

MAX_FIELD = 100_000  # characters

_UNSEEN = frozenset(("script", "style", "template"))
_APART = tags.BLOCKS | {"br", "option"}


def read_fields(tree: LexborHTMLParser, selectors: Mapping[str, str]) -> dict[str, str | None]:
    """The text or the attribute of each selector's first match."""
    fields: dict[str, str | None] = dict.fromkeys(selectors)
    for name, selector in selectors.items():
        css, attribute = split_selector(selector)
        if (node := tree.css_first(css)) is None:
            continue
        if attribute is None:
            fields[name] = text_of(node, MAX_FIELD)
        elif attribute in (attributes := {key.lower(): value for key, value in node.attributes.items()}):
            fields[name] = (attributes[attribute] or "").strip()[:MAX_FIELD]
    return fields


def text_of(element: LexborNode, limit: int) -> str:
    """On one line, with a space where the page would start another."""
    parts: list[str] = []
    size, waiting = 0, [element.iter(include_text=True)]
    ends = [""]
    while waiting and size < limit:
        node = next(waiting[-1], None)
        if node is None:
            waiting.pop()
            parts.append(ends.pop())
        elif node.is_text_node:
            parts.append(node.text_content or "")
            size += len(parts[-1].strip())
        elif node.is_element_node and node.tag not in _UNSEEN:
            ends.append(" " if node.tag in _APART else "")
            parts.append(ends[-1])
            waiting.append(node.iter(include_text=True))
    return " ".join("".join(parts).split())[:limit]
