"""The YAML of a crawl file. Messages give line numbers and never quote a line, which may hold a password."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from crawlround.config.text import quoted, read_text
from crawlround.errors import UsageError

Key = tuple[str | int, ...]

_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")
_HINTS = {
    "character '@'": 'Put a value that starts with @ in quotes: "@daily".',
    "unknown escape": "Put a regular expression in 'single quotes', where a backslash stands for itself.",
    "alias": "Put a value that starts with * in quotes.",
    "mapping values": "Check the indentation, and put a value that holds `: ` in quotes.",
    "flow sequence": "Close the bracket, and put values that hold ? , [ or ] in quotes.",
    "single document": "Keep one crawl in each file.",
}


class Document(NamedTuple):
    """Shared between callers, so it must not be changed."""

    content: Any
    lines: dict[Key, int]  # of each key
    nulls: set[Key]  # the keys that say `null`, as against nothing


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text, for their setting to read: YAML 1.1 takes 010 for 8, 1:30 for 90 and `no` for false."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def read_document(path: Path) -> Document:
    text = read_text(path).replace("\xa0", " ")
    try:
        try:
            return _parse(text, path)
        except yaml.YAMLError:
            if "\t" not in text:
                raise
            step = min(map(len, re.findall(r"(?m)^ +(?=\w)", text)), default=2)  # a tab is one level of indentation
            return _parse(text.expandtabs(step), path)
    except yaml.MarkedYAMLError as error:
        problem = ", ".join(filter(None, (error.context, error.problem)))
        hint = next((hint for sign, hint in _HINTS.items() if sign in problem), "Check the indentation and the quotes.")
        is_unclosed = "flow" in problem or "quoted scalar" in problem or "simple key" in problem
        mark = (error.context_mark if is_unclosed else None) or error.problem_mark
        problem = re.sub(r"'[^']{4,}'", "...", problem) if "found undefined" in problem or "tag" in problem else problem
        raise UsageError(f"{path}:{mark.line + 1 if mark else 1}: not valid YAML ({problem}). {hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = getattr(error, "reason", type(error).__name__)
        raise UsageError(f"{path}: not valid YAML ({reason}).") from None


@lru_cache(maxsize=1024)  # hundreds of crawl files may extend one
def _parse(text: str, path: Path) -> Document:
    loader, document = _Loader(text), Document(None, {}, set())
    root = loader.get_single_node()
    if root is None:
        return document
    _index(root, (), document, path, set())
    return document._replace(content=loader.construct_document(root))


def _index(node: yaml.Node, key: Key, document: Document, path: Path, seen: set[int]) -> None:
    lines = document.lines
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            child, line = (*key, str(name.value)), name.start_mark.line + 1
            if child in lines:
                raise UsageError(
                    f"{path}:{line}: {quoted(name.value)} is set twice, here and on line {lines[child]}. Join the two."
                )
            lines[child] = line
            _index(value, child, document, path, seen)
    elif isinstance(node, yaml.SequenceNode):
        for index, value in enumerate(node.value):
            lines[(*key, index)] = value.start_mark.line + 1
            _index(value, (*key, index), document, path, seen)
    elif node.tag == _KEPT_TAGS[0] and node.value:
        document.nulls.add(key)
    elif not getattr(node, "style", None) and re.fullmatch("[“‘„].*[”’“]", node.value):
        name = ".".join(part for part in key if isinstance(part, str))
        raise UsageError(f"{path}:{node.start_mark.line + 1}: {name} has curly quotes. Use straight ones.")
