"""Pydantic's findings, put as the key, the fault and the fix."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from crawlround.config.document import Key
from crawlround.config.model import Settings
from crawlround.config.text import quoted

SET_BY_LOADING = frozenset({"folder", "file", "has_default_store", "inherited"})
_EXPECTED = {
    "int": "is not a whole number. Write plain digits, such as 5000",
    "float": "is not a number. Write one such as 0.5",
    "bool": "is neither true nor false",
    "string_type": "is not text. Put it in quotes",
    "string_too_short": "is empty. Fill it in, or leave it out",
    "list": "is not a list. Write [first, second]",
    "tuple": 'is not a pair. Write ["start", "end"]',
    "too_long": 'is not a pair. Write ["start", "end"]',
    "dict": "is not a section. Write `key: value` lines, indented, below it",
    "greater_than_equal": "is too small. Write {ge} or more",
    "greater_than": "is too small. Write more than {gt:g}",
    "less_than_equal": "is too large. Write {le} or less",
    "less_than": "is too large. Write less than {lt:g}",
    "literal": "is not a choice here. Write {expected}",
}


def describe(problem: Mapping[str, Any]) -> str:
    kind, value, context = problem["type"], problem["input"], problem.get("ctx", {})
    key = tuple(part for part in problem["loc"] if part != "[key]")
    name = ".".join(part for part in key if isinstance(part, str))
    if kind in ("extra_forbidden", "invalid_key"):
        return unknown_key(key)
    if kind == "missing":
        if isinstance(key[-1], int):
            return f"{name} {_EXPECTED['tuple']}."
        return f"{name} is missing. Add " + ("`seeds: [URL]`, or the name of a file of URLs." if not key[1:] else "it.")
    if value is None:
        return f"{name} has no value. Give it one (in quotes, if it starts with #), or leave it out."
    if kind == "value_error":
        fault = str(context["error"])
    elif kind == "model_type":
        fault = f"{_EXPECTED['dict']}; its keys are {', '.join(_keys(section_at(key)))}"
    else:
        fault = next((text.format(**context) for sign, text in _EXPECTED.items() if kind.startswith(sign)), "")
    is_shown = not isinstance(value, dict | list) and "proxy" not in key and "login" not in key[-1:]
    is_shown = is_shown and "headers" not in key  # it may be a token
    is_shown &= not (name.startswith("store") and "@" in str(value))  # as in s3://KEY:SECRET@BUCKET
    return (f"{name}: {quoted(value)} " if is_shown else f"{name} ") + f"{fault or 'is wrong: ' + problem['msg']}."


def unknown_key(key: Key) -> str:
    word, inside = str(key[-1]), "".join(f"{part}." for part in key[:-1])
    known = _keys(section_at(key[:-1]))
    start = f"unknown key {quoted(inside + word)}."
    if key[-2:-1] == ("login",) and word in ("password", "user", "username", "token"):
        return f"{start} Keep secrets in an Airflow connection, and name it in {inside}connection."
    plain = word.lower().replace("-", "_")
    elsewhere = [name for name in _all_keys(Settings) if f".{name}".endswith(f".{plain}") and plain not in known]
    if elsewhere:
        return f"{start} Did you mean {' or '.join(elsewhere[:2])}? Keys of a section are indented below it."
    nearest = get_close_matches(plain, known, 1) or [name for name in known if name in plain or plain in name]
    if nearest:
        return f"{start} Did you mean {inside}{nearest[0]}?"
    nearest = get_close_matches(plain, known, 1, cutoff=0)
    return f"{start} The nearest is {inside}{''.join(nearest)}; the keys here are {', '.join(known)}."


@lru_cache(maxsize=4096)
def section_at(key: Key) -> Any:
    """The model or dict type that a key holds; None for a plain value or an unknown key."""
    kind: Any = Settings
    for part in key:
        if get_origin(kind) is dict:
            kind = get_args(kind)[1]
        elif _is_model(kind) and part in kind.model_fields:
            kind = kind.model_fields[part].annotation
        else:
            return None
        if get_origin(kind) is not dict:
            kind = next(filter(_is_model, (kind, *get_args(kind))), None)
    return kind


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _keys(model: Any) -> list[str]:
    names = [name for name in model.model_fields if name not in SET_BY_LOADING] if _is_model(model) else []
    return [*names, "extends"] if model is Settings else names


def _all_keys(model: Any, key: tuple[str, ...] = ()) -> Iterator[str]:
    for name in _keys(model):
        yield ".".join((*key, name))
        below = (*key, name, "HOST") if name == "sites" else (*key, name)
        yield from _all_keys(section_at(below), below)
