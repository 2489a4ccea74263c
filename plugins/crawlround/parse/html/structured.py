"""A page's JSON-LD and microdata, as items of one shape: JSON-LD's."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.parse.html.fields import text_of
from crawlround.parse.html.rule import HAS_LINKED_DATA, HAS_MICRODATA

MAX_SIZE = 1_000_000  # characters of JSON-LD in a page
MAX_PROPERTIES = 5_000  # of microdata in a page
MAX_VALUE = 2_000  # characters of one of those
MAX_DEPTH = 32

Item = dict[str, Any]

_START = re.compile(r"(?:\s|<!--|//|/\*|\*/|<!\[CDATA\[|[;,])*+(?=[\[{])")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[\]}])', re.S)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_DECODER = json.JSONDecoder(strict=False)  # sites put line breaks into strings
_ADDRESS_IN = {"a": "href", "area": "href", "link": "href", "object": "data"}
_ADDRESS_IN |= dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
_VALUE_IN = {"data": "value", "meter": "value", "time": "datetime"}


def read_structured(tree: LexborHTMLParser, notes: int, resolve: Callable[[str], str | None]) -> list[Item]:
    """`notes`, from the walk, spare most pages a search of their tree."""
    items = list(_linked_data(tree)) if notes & HAS_LINKED_DATA else []
    if notes & HAS_MICRODATA:
        items += _Microdata(tree, resolve).items()
    return items


def _linked_data(tree: LexborHTMLParser) -> Iterator[Item]:
    room = MAX_SIZE
    for script in tree.css('script[type*="ld+json" i]'):
        if len(source := script.text()) <= room:
            room -= len(source)
            for value in _decoded(source):
                yield from _items_in(_storable(value, MAX_DEPTH), {})


def _decoded(source: str) -> list[Any]:
    """As search engines do, it allows for wrappers, several values in a row, and a comma too many."""
    values: list[Any] = []
    for mend in (False, True):
        source = _TRAILING_COMMA.sub(r"\1", source) if mend else source
        values, position = [], 0
        with suppress(ValueError, RecursionError):
            while start := _START.match(source, position):
                value, position = _DECODER.raw_decode(source, start.end())
                values.append(value)
            break
    return values


def _storable(value: Any, depth: int) -> Any:
    """Without what JSON, Parquet or a database would refuse."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_storable(key, 0): _storable(each, depth - 1) for key, each in value.items()} if depth else None
    if isinstance(value, list):
        return [_storable(each, depth - 1) for each in value] if depth else None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _items_in(value: Any, context: Item) -> Iterator[Item]:
    if isinstance(value, list):
        for each in value:
            yield from _items_in(each, context)
    elif isinstance(value, dict):
        if "@graph" in value and "@type" not in value:
            # Each item gets a copy, so a long context stays behind.
            is_short = "@context" in value and len(str(value["@context"])) < 200
            yield from _items_in(value["@graph"], {"@context": value["@context"]} if is_short else context)
        elif value:
            yield context | value


class _Microdata:
    def __init__(self, tree: LexborHTMLParser, resolve: Callable[[str], str | None]) -> None:
        self._resolve, self._room = resolve, MAX_PROPERTIES
        self._scopes = {node.mem_id: node for node in tree.css("[itemscope]")[:MAX_PROPERTIES]}
        self._referrers = self._find_referrers(tree)
        self._owners: dict[int, list[int]] = {}  # by element: the items that the properties within it belong to
        self._properties: dict[int, list[LexborNode]] = defaultdict(list)
        self._nested = set()
        for node in tree.css("[itemprop]")[:MAX_PROPERTIES]:
            for owner in self._referrers.get(node.mem_id, []) + self._owners_within(node.parent):
                self._properties[owner].append(node)
                self._nested.add(node.mem_id)

    def items(self) -> list[Item]:
        found = (self._item(node, ()) for key, node in self._scopes.items() if key not in self._nested)
        return [item for item in found if any(not key.startswith("@") for key in item)]

    def _find_referrers(self, tree: LexborHTMLParser) -> dict[int, list[int]]:
        """By element: the items that name it in `itemref`."""
        wanted = defaultdict(list)
        for key, node in self._scopes.items():
            for name in (node.attrs.get("itemref") or "").split()[:20]:
                wanted[name].append(key)
        named = tree.css("[id]") if wanted else []
        return {node.mem_id: wanted.pop(name)[:20] for node in named if (name := node.id or "") in wanted}

    def _owners_within(self, node: LexborNode | None) -> list[int]:
        path = []
        while node is not None and (key := node.mem_id) not in self._owners and key not in self._scopes:
            path.append(key)
            node = node.parent
        owners = [] if node is None else self._owners.get(node.mem_id, [node.mem_id])
        for key in reversed(path):
            owners = self._owners[key] = [*owners, *self._referrers[key]][:20] if key in self._referrers else owners
        return owners

    def _item(self, scope: LexborNode, around: tuple[int, ...]) -> Item:
        item, key = _identity(scope.attributes, is_outermost=not around), scope.mem_id
        values = defaultdict(list)
        for node in self._properties[key] if key not in around and len(around) < MAX_DEPTH // 2 else ():
            for name in dict.fromkeys((node.attrs.get("itemprop") or "").split()[:20]):
                if self._room > 0:
                    self._room -= 1
                    value = self._item(node, (*around, key)) if node.mem_id in self._scopes else self._value(node)
                    values[name[:MAX_VALUE]].append(value)
        return item | {name: each[0] if len(each) == 1 else each for name, each in values.items()}

    def _value(self, node: LexborNode) -> str:
        attributes, tag = node.attributes, node.tag or ""
        if (value := attributes.get("content") or attributes.get(_VALUE_IN.get(tag, ""))) is not None:
            return value.strip()[:MAX_VALUE]
        if address := (attributes.get(_ADDRESS_IN.get(tag, "")) or "").strip():
            return (address if "://" in address else self._resolve(address) or address)[:MAX_VALUE]
        return text_of(node, MAX_VALUE)


def _identity(attributes: dict[str, str | None], is_outermost: bool) -> Item:
    item: Item = {}
    types = (attributes.get("itemtype") or "")[:MAX_VALUE].split()
    if types and all(re.match(r"https?://(www\.)?schema\.org/", kind) for kind in types):
        item |= {"@context": "https://schema.org"} if is_outermost else {}
        types = [kind.rstrip("/").rpartition("/")[2] for kind in types]
    if types:
        item["@type"] = types[0] if len(types) == 1 else types
    if name := attributes.get("itemid"):
        item["@id"] = name[:MAX_VALUE]
    return item
