"""From a crawl file to its settings. Light enough for DAG parsing: it opens no store."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from crawlround.config.document import read_document
from crawlround.config.inheritance import Merged, extended_path, merge
from crawlround.config.model import Settings
from crawlround.config.problems import SET_BY_LOADING, describe, unknown_key
from crawlround.config.stores import store_for
from crawlround.config.values import site_name
from crawlround.errors import UsageError

_NAME_OF_DEFAULTS = re.compile(r"_.*|(?:.*[-_.])?defaults?|base|common|shared", re.I)
_TOP_LEVEL_LINE = re.compile(r"""^(\w+):[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^#\n]*))""", re.M)


def load(path: str | os.PathLike[str]) -> Settings:
    """Raises UsageError, with one line for each wrong key."""
    file = Path(path)
    merged = merge(file)
    for name in merged.content.keys() & SET_BY_LOADING:
        raise UsageError(f"{merged.place((name,))}: {unknown_key((name,))}")
    try:
        settings = Settings.model_validate({"name": name_from(file.stem)} | merged.content)
    except ValidationError as error:
        problems = [f"{merged.place(problem['loc'])}: {describe(problem)}" for problem in error.errors()]
        raise UsageError("\n".join(dict.fromkeys(problems))) from None
    if inherited := _inherited(merged):
        settings = settings.model_copy(update={"inherited": inherited})
    return _anchored(settings, Path(os.path.normpath(file.absolute())))


def crawl_files(folder: Path) -> list[Path]:
    """In order, and broken ones too. A file holds defaults if two of these are true of it:

    it has no seeds; another file extends it; its name is one like `defaults.yaml`.
    """
    files = _yaml_files(folder)
    nearby = files + [file for below in folder.iterdir() if below.is_dir() for file in _yaml_files(below)]
    extended = {base for file in nearby for base in _bases(file)}

    def holds_defaults(file: Path) -> bool:
        signs = (extended_path(file, file.name) in extended) + bool(_NAME_OF_DEFAULTS.fullmatch(file.stem))
        return signs == 2 or (signs == 1 and "seeds" not in readable_keys(file))

    return [file for file in files if not holds_defaults(file)]


def readable_keys(file: Path) -> dict[Any, Any]:
    """As much of a crawl file and of those that it extends as can be read, unchecked. It never fails."""
    try:
        return merge(file).content if file.is_file() else {}
    except (UsageError, OSError, ValueError, RecursionError):
        inherited = {name: value for base in _bases(file) for name, value in _own_keys(base).items() if name != "name"}
        return inherited | _own_keys(file)


def name_from(text: str) -> str:
    """The nearest thing to `text` that can name a DAG and a folder."""
    return re.sub(r"[^\w.-]+|\.{2,}", "_", text).lstrip(".-")[:200] or "crawl"


def _inherited(merged: Merged) -> list[str]:
    sites = [
        f"sites.{site_name(key)}" for key in merged.content.get("sites", ()) if merged.is_inherited(("sites", key))
    ]
    return ["store", *sites] if merged.is_inherited(("store",)) else sites


def _anchored(settings: Settings, file: Path) -> Settings:
    folder = file.parent

    def absolute(path: str) -> str:
        if path.startswith("file:///"):
            path = unquote(path.removeprefix("file://"))
        return os.path.normpath(folder / os.path.expanduser(path))  # noqa: PTH111 - Path's raises for an unknown ~user

    changes: dict[str, Any] = {"folder": str(folder), "file": str(file)}
    if store := settings.store:
        changes["store"] = store.rstrip("/") if "://" in store and not store.startswith("file:") else absolute(store)
    if isinstance(settings.seeds, str):
        is_url = re.match("https?://", settings.seeds, re.I)
        changes["seeds"] = re.split(r",?\s+", settings.seeds.strip()) if is_url else absolute(settings.seeds)
    if settings.network.ca_file:
        changes["network"] = settings.network.model_copy(update={"ca_file": absolute(settings.network.ca_file)})
    if "/" in (browser := settings.render.browser or ""):  # a bare name is looked for on PATH
        changes["render"] = settings.render.model_copy(update={"browser": absolute(browser)})
    settings = settings.model_copy(update=changes)
    return settings if store else settings.model_copy(update={"store": store_for(settings), "has_default_store": True})


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*") if file.suffix in (".yaml", ".yml"))


def _bases(file: Path) -> list[Path]:
    names = _own_keys(file).get("extends")
    listed = names if isinstance(names, list) else [names]
    return [extended_path(file, name) for name in listed if name and isinstance(name, str) and "\0" not in name]


def _own_keys(file: Path) -> dict[Any, Any]:
    if not os.path.isfile(file):  # noqa: PTH113 - Path's may raise. To read a pipe would hold up a whole folder.
        return {}
    try:
        content = read_document(file).content
        return content if isinstance(content, dict) else {}
    except UsageError:
        pass
    try:
        text = file.read_text("utf-8-sig", "replace")
    except (OSError, ValueError):
        return {}
    return {name: "".join(value).strip() for name, *value in _TOP_LEVEL_LINE.findall(text)}
