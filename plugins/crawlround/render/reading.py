"""Tells the requests that only read from those that may change something. After a press, only the former are sent.

A button's label proves nothing, so this judges what the button does.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from crawlround.render.model import PageRequest

_CHANGES = re.compile(
    r"add|addtocart|buy|purchase|pay|checkout|reserve|bid|donate|create|insert|update|edit|save|set|toggle|mark|submit"
    r"|send|publish|delete|del|remove|destroy|erase|purge|clear|reset|cancel|revoke|deactivate|disable|enable"
    r"|(?:up|down|un)?vote|(?:dis|un)?like|rate|(?:un)?follow|(?:un)?subscribe|(?:log|sign)(?:out|off|up)|accept"
    r"|agree|consent|optin|optout|approve|confirm|reject|execute|mutation|put|patch|track"
)
_READS = re.compile(r"load|more|loadmore|list|search|query|queries|fetch|get|find|browse|feed|filter|results|paginate")
_PAGING = re.compile(r"pages?|paged|offset|cursor|after|before|start|from|skip|limit|next|continuation|range")
_SAYS_WHAT_TO_DO = re.compile(r"action|act|do|op|operation|operationname|cmd|command|method|task|event|intent|mode")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TWO_WORDS = re.compile(r"(log|sign|opt|check)[-_ ]?(out|off|up)|(opt)[-_ ]?(in)", re.I)
_STATIC = (".js", ".mjs", ".css", ".md")
_GRAPHQL = re.compile(r"(?:\s|#.*\n)*+(?:query\b|fragment\b|\{)")
_MUTATION = re.compile(r"(?:^|[}\n])\s*(?:mutation|subscription)\b")
_LONGEST_NAME = 3  # words; a longer part of a path is a title, such as how-to-delete-an-account
_LONGEST_BODY = 200_000  # bytes

Pairs = list[tuple[str, str]]


class Reading:
    """For one page. What it asked for while it loaded shows how it reads."""

    def __init__(self) -> None:
        self._loading: list[PageRequest] = []

    def note(self, asked: PageRequest) -> None:
        self._loading.append(asked)

    def allows(self, asked: PageRequest) -> bool:
        if asked.kind == "Document" or any("method-override" in name for name in asked.headers):
            return False
        path, pairs = _path(asked), _parameters(asked)
        if pairs is None or any(_changes(name, value) for name, value in pairs):
            return False
        alike = [each for each in self._loading if each.method == asked.method and _path(each) == path]
        segments = unquote(urlsplit(asked.url).path).split("/")
        is_static = asked.method == "GET" and path.endswith(_STATIC)
        if not (is_static or (alike and asked.method == "GET")) and any(map(_is_a_change, segments)):
            return False
        if asked.method != "POST":
            return True
        if documents := [value for name, value in pairs if name == "query" and _GRAPHQL.match(value)]:
            return all("{" in document for document in documents)
        if not any(_is_paging(name) for name, _ in pairs):
            return False
        names = segments + [value for name, value in pairs if _SAYS_WHAT_TO_DO.fullmatch(name.lower())]
        is_named_so = any(_READS.fullmatch(word) for name in names for word in _words(name))
        return is_named_so or any(_but_paging(_parameters(each) or []) == _but_paging(pairs) for each in alike)


def is_harmless(url: str) -> bool:
    """Whether an address that a press led to may be given to the crawl as a link."""
    return Reading().allows(PageRequest(url, "GET", "Fetch", {}))


def _path(asked: PageRequest) -> str:
    return asked.url.partition("?")[0]


def _words(name: str) -> list[str]:
    joined = _TWO_WORDS.sub(lambda found: " " + "".join(filter(None, found.groups())).lower() + " ", name)
    return [word.lower() for word in _WORD.findall(joined)]


def _is_a_change(name: str) -> bool:
    words = _words(re.sub(r"\.\w{2,4}$", "", name))
    return 0 < len(words) <= _LONGEST_NAME and any(map(_CHANGES.fullmatch, words))


def _changes(name: str, value: str) -> bool:
    if name == "query":
        return bool(_MUTATION.search(value))
    if _SAYS_WHAT_TO_DO.fullmatch(name.lower().strip("_")):
        return any(map(_CHANGES.fullmatch, _words(value)))
    return bool(_CHANGES.fullmatch("".join(_words(name))))


def _is_paging(name: str) -> bool:
    return any(map(_PAGING.fullmatch, _words(name)))


def _but_paging(pairs: Pairs) -> Pairs:
    return sorted(pair for pair in pairs if not _is_paging(pair[0]))


def _parameters(asked: PageRequest) -> Pairs | None:
    """Those of the query and the body. None if the body cannot be read."""
    pairs = parse_qsl(urlsplit(asked.url).query, keep_blank_values=True)
    if not asked.body:
        return pairs
    if len(asked.body) > _LONGEST_BODY:
        return None
    text, kind = asked.body.decode(errors="replace"), asked.headers.get("content-type", "")
    if "graphql" in kind and "json" not in kind:
        return [*pairs, ("query", text)]
    if "multipart" in kind:
        return None if "filename=" in text else pairs + re.findall(r' name="([^"]*)"\r\n\r\n([^\r]*)', text)
    try:
        return pairs + list(_flat("", json.loads(text)))
    except (ValueError, RecursionError):
        return pairs + parse_qsl(text, keep_blank_values=True)


def _flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _flat(key, each)
    elif isinstance(value, list):
        for each in value:
            yield from _flat(name, each)
    elif name == "params" and isinstance(value, str):  # Algolia's, which are a query string
        yield from parse_qsl(value, keep_blank_values=True)
    else:
        yield name, str(value)
