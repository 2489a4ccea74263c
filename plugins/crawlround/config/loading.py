"""From a crawl file to its settings. Light enough for DAG parsing: it opens no store."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from crawlround.config.document import Key, read_document
from crawlround.config.fields import FieldRule
from crawlround.config.model import Settings
from crawlround.config.problems import SET_BY_LOADING, describe, section_at, unknown_key
from crawlround.config.stores import store_for
from crawlround.errors import UsageError


def load(path: str | os.PathLike[str]) -> Settings:
    """Raises UsageError, with one line for each wrong key."""
    file = Path(path)
    content, lines = read_document(file)
    if not isinstance(content, dict):
        raise UsageError(
            f"{file} is not a crawl file, which has at least the line `seeds: [URL]` or `seeds: FILE`. "
            "`crawlround init URL` writes one."
        )
    for name in content.keys() & SET_BY_LOADING:
        raise UsageError(f"{_place(file, (name,), lines)}: {unknown_key((name,))}")
    try:
        settings = Settings.model_validate({"name": name_from(file.stem)} | _without_empty_sections(content))
    except ValidationError as error:
        problems = [f"{_place(file, problem['loc'], lines)}: {describe(problem)}" for problem in error.errors()]
        raise UsageError("\n".join(dict.fromkeys(problems))) from None
    return _anchored(settings, Path(os.path.normpath(file.absolute())))


def name_from(text: str) -> str:
    """The nearest thing to `text` that can name a DAG and a folder."""
    return re.sub(r"[^\w.-]+|\.{2,}", "_", text).lstrip(".-")[:200] or "crawl"


def _without_empty_sections(content: dict[Any, Any], key: Key = ()) -> dict[Any, Any]:
    """A section whose lines are all commented out reads as null."""
    kept = {}
    for name, value in content.items():
        if section_at((*key, name)) in (None, FieldRule) or not isinstance(value, dict | None):
            kept[name] = value
        elif value is not None:
            kept[name] = _without_empty_sections(value, (*key, name))
    return kept


def _place(file: Path, key: Key, lines: dict[Key, int]) -> str:
    while key and key not in lines:
        key = key[:-1]
    return f"{file}:{lines[key]}" if key else str(file)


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
