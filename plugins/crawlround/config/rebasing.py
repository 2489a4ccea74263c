"""Rewrites the paths in an extended file, so that they lead to the same place from the crawl file's folder.

They stay relative, since rules are compared between runs and a DAG bundle's folder changes.
"""

import os
from collections.abc import Callable
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from crawlround.config.imports import IMPORT_PATH

_PATHS = ("store", "seeds", "network.ca_file", "spark.environment")
_IMPORT_PATHS = (
    "strategy",
    "scope.filters.*",
    "steps.*",
    "parse.parsers.*",
    "sites.*.scope.filters.*",
    "sites.*.steps.*",
    "sinks.*.type",
    "sinks.*.embed",
    "embedding.model",
)


def rebased(content: dict[Any, Any], own: Path, folders: list[Path]) -> dict[Any, Any]:
    """`own` is the folder of the file that holds `content`. `folders` are those of all files, the crawl's first."""
    crawl = folders[0]

    def moved(path: str) -> str:
        if not path or "://" in path or path.startswith(("/", "~")):
            return path
        return f"./{os.path.relpath(own / path, crawl)}"

    if own != crawl:
        for key in _PATHS:
            content = _changed(content, key.split("."), moved)
        content = _changed(content, ["render", "browser"], lambda path: moved(path) if "/" in path else path)
        content = _changed(content, ["embedding", "model"], lambda path: moved(path) if (own / path).is_dir() else path)
    for key in _IMPORT_PATHS:
        content = _changed(content, key.split("."), partial(_located, [own, *folders], crawl))
    return content


def _located(folders: list[Path], crawl: Path, path: str) -> str:
    """An import path, with the first of these folders that holds its module."""
    if not IMPORT_PATH.fullmatch(path):
        return path
    bare, _, written = path.partition("@")
    module = bare.replace(":", ".").partition(".")[0]
    holding = (folder for folder in folders if PathFinder.find_spec(module, [str(folder.absolute())]))
    place = os.path.relpath(folders[0] / written if written else next(holding, crawl), crawl)
    return bare if place == "." else f"{bare}@{place}"


def _changed(value: Any, key: list[str], change: Callable[[str], str]) -> Any:
    """A copy in which the texts at a key are changed. `*` is each entry, or the one value that stands for a list."""
    if isinstance(value, str) and key in ([], ["*"]):
        return change(value)
    if isinstance(value, list) and key[:1] == ["*"]:
        return [_changed(entry, key[1:], change) for entry in value]
    if isinstance(value, dict) and key:
        return {name: _changed(v, key[1:], change) if key[0] in ("*", name) else v for name, v in value.items()}
    return value
