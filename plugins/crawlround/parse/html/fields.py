"""The text that a crawl file's `fields` and `records` pick from a page. parse/values gives it its types."""

import re
from collections.abc import Mapping
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.config.fields import ITSELF, FieldRule, Selectors, split_selector
from crawlround.parse.html import tags
from crawlround.parse.model import ParsedPage

MAX_FIELD = 100_000  # characters
MAX_PICKED = 10_000_000  # characters of a page's values in all; nested matches repeat each other's text
DECIMAL_POINT = "\u066b"  # the one that no language uses for anything else

_UNSEEN = frozenset(("script", "style", "template"))
_APART = tags.BLOCKS | {"br", "option"}
_OVERHEAD = 20  # characters that a value is charged for its name and its place in a list
_CENTS = re.compile(r"\s*\d\d\s*")


def pick_values(parsed: ParsedPage, tree: LexborHTMLParser, selectors: Selectors) -> None:
    if not (selectors.fields or selectors.records) or (root := tree.root) is None:
        return
    picker = _Picker()
    parsed.fields = picker.pick(root, selectors.fields, "fields")
    for name, rule in selectors.records.items():
        items = parsed.records[name] = []
        for element in _matches(root, rule.each):
            if picker.room <= 0:
                break
            picker.matched.add(f"records.{name}")
            item = picker.pick(element, rule.fields, f"records.{name}.fields")
            if any(item.values()):  # not a table's heading row, or a placeholder for a card that is loading
                items.append(item)
    parsed.matched = sorted(picker.matched)
    if picker.room <= 0:
        parsed.reason = parsed.reason or f"its fields and records were cut at {MAX_PICKED:,} characters"


class _Picker:
    def __init__(self) -> None:
        self.room = MAX_PICKED
        self.matched: set[str] = set()

    def pick(self, element: LexborNode, rules: Mapping[str, FieldRule], section: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, rule in rules.items():
            css, attribute = split_selector(rule.select)
            texts: list[str] = []
            for node in _within(element, css)[: None if rule.all else 1]:
                if self.room > 0 and (text := _value_of(node, attribute, rule.type == "number")) is not None:
                    texts.append(text)
                    self.room -= len(text) + _OVERHEAD
            if texts:
                self.matched.add(f"{section}.{name}")
            values[name] = texts if rule.all else next(iter(texts), None)
        return values


def _matches(element: LexborNode, css: str) -> list[LexborNode]:
    """Each once, though it match several selectors of a list."""
    return list({node.mem_id: node for node in element.css(css)}.values())


def _within(element: LexborNode, css: str) -> list[LexborNode]:
    """The element itself counts only if nothing inside it matches."""
    found = [element] if css in ITSELF else _matches(element, css)
    return found[1:] if len(found) > 1 and found[0].mem_id == element.mem_id else found


def _value_of(node: LexborNode, attribute: str | None, is_number: bool) -> str | None:
    if attribute is None:
        return text_of(node, MAX_FIELD, with_raised_cents=is_number)
    attributes = {key.lower(): value for key, value in node.attributes.items()}
    return (attributes[attribute] or "").strip()[:MAX_FIELD] if attribute in attributes else None


def text_of(element: LexborNode, limit: int, with_raised_cents: bool = False) -> str:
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
        elif with_raised_cents and node.tag == "sup" and (before := "".join(parts).rstrip())[-1:].isdigit():
            # 9<sup>99</sup> is not 999, and 20<sup>1</sup> has a footnote.
            raised = node.text(strip=True)
            is_cents = _CENTS.fullmatch(raised) and not re.search(r"[.,]\d\d$", before)
            parts = [before, DECIMAL_POINT if is_cents else " " if raised[:1].isdigit() else "", raised]
        elif node.is_element_node and node.tag not in _UNSEEN:
            ends.append(" " if node.tag in _APART else "")
            parts.append(ends[-1])
            waiting.append(node.iter(include_text=True))
    return " ".join("".join(parts).split())[:limit]
