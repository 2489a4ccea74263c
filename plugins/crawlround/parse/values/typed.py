"""Turns the text that a page's selectors picked into numbers, dates and absolute URLs."""

import re
from collections.abc import Mapping
from typing import Any

from crawlround.config.fields import FieldRule, Selectors, split_selector
from crawlround.config.text import quoted
from crawlround.parse.model import ParsedPage
from crawlround.web.urls import Resolver

_FOR_READERS = (None, "title", "alt", "aria-label")  # any other attribute is written for programs
_PLAIN_NUMBER = re.compile(r"-?[0-9]+\.[0-9]+")
_OTHER_ADDRESS = re.compile(r"(?:mailto|tel|ftp):\S+", re.I)


def apply_types(parsed: ParsedPage, url: str, selectors: Selectors) -> None:
    """Needs the page's language. What is not HTML gets its names too, without values."""
    if not (selectors.fields or selectors.records):
        return
    convert = _Converter(parsed, url).convert
    parsed.fields = convert(parsed.fields, selectors.fields, "fields")
    parsed.records = {
        name: [convert(item, rule.fields, f"records.{name}.fields") for item in parsed.records.get(name, ())]
        for name, rule in selectors.records.items()
    }


class _Converter:
    def __init__(self, parsed: ParsedPage, url: str) -> None:
        self._parsed, self._url = parsed, url
        self._resolve = Resolver(parsed.base or url, parsed.charset)

    def convert(self, texts: Mapping[str, Any], rules: Mapping[str, FieldRule], section: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, rule in rules.items():
            path, found = f"{section}.{name}", texts.get(name)
            values[name] = (
                [self._value(text, rule, path) for text in found or ()] if rule.all else self._value(found, rule, path)
            )
        return values

    def _value(self, text: str | None, rule: FieldRule, path: str) -> str | float | None:
        if rule.type == "text":
            return text
        if not text:
            return None
        value = self._read(text, rule)
        if value is None and path not in self._parsed.unread:
            self._parsed.unread[path] = f"{path} is null on {self._url}: {quoted(text)} cannot be read as a {rule.type}"
        return value

    def _read(self, text: str, rule: FieldRule) -> str | float | None:
        # The libraries take a while to import, and most crawls need neither.
        if rule.type == "number":
            from crawlround.parse.values.numbers import read_number

            is_for_programs = _PLAIN_NUMBER.fullmatch(text) and split_selector(rule.select)[1] not in _FOR_READERS
            return read_number(text, "en" if is_for_programs else self._parsed.language)
        if rule.type == "date":
            from crawlround.parse.values.dates import read_date

            return read_date(text, self._parsed.language)
        if _OTHER_ADDRESS.fullmatch(text):
            return text
        address, _, fragment = text.partition("#")
        absolute = self._resolve(address) if address else self._parsed.base or self._url.partition("#")[0]
        return f"{absolute}#{fragment.replace(' ', '%20')}" if absolute and fragment else absolute
