"""The settings that pick values from a page: `fields` and `records`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from crawlround.config import values as v

ITSELF = ("", ":scope")  # selectors for a record's own element


def split_selector(text: str) -> tuple[str, str | None]:
    """A field's CSS selector, and the attribute that is wanted in place of the text."""
    if found := re.fullmatch(r"""(?s)(.*)::(?:text|attr\(\s*["']?([^\s"'()]+)["']?\s*\))\s*""", text):
        return found[1].strip(), found[2] and found[2].lower()
    return text.strip(), None


def _plain_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,99}", text):
        raise ValueError("is not a plain name. Use up to 100 letters, digits, underscores and dashes")
    return text


def _field_selector(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    try:
        if not text.strip() or (css := split_selector(text)[0]) not in ITSELF:
            LexborHTMLParser("").css(css)
    except Exception:
        raise ValueError("is not a CSS selector. Write one such as '.price' or 'img.main::attr(src)'") from None
    return text


class FieldRule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    select: Annotated[v.Text, AfterValidator(_field_selector)]
    type: Literal["text", "number", "date", "url"] = "text"
    all: bool = False


def _as_rule(value: Any) -> Any:
    if isinstance(value, dict | FieldRule):
        return value
    if not isinstance(value, str):
        raise ValueError("is not a field. Write a selector such as '.price', or {select: .price, type: number}")
    return {"select": _field_selector(value)}


def _names_an_element(rule: FieldRule) -> FieldRule:
    if split_selector(rule.select)[0] in ITSELF:
        raise ValueError("is not a CSS selector outside a record. Name the element, as in 'img.main::attr(src)'")
    return rule


def _some(fields: dict[str, FieldRule]) -> dict[str, FieldRule]:
    if not fields:
        raise ValueError("is empty. Name at least one field, such as {name: h2}")
    return fields


PlainName = Annotated[str, AfterValidator(_plain_name)]
FieldRules = dict[PlainName, Annotated[FieldRule, BeforeValidator(_as_rule), AfterValidator(_names_an_element)]]


class RecordRule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    each: v.Selector
    fields: Annotated[dict[PlainName, Annotated[FieldRule, BeforeValidator(_as_rule)]], AfterValidator(_some)]


RecordRules = dict[PlainName, RecordRule]


class Selectors(NamedTuple):
    """What is to be picked from the pages of one host."""

    fields: Mapping[str, FieldRule]
    records: Mapping[str, RecordRule]

    def by_path(self) -> dict[str, str]:
        """Each selector, under the path by which `documents.matched` and warnings name it."""
        paths = {f"fields.{name}": rule.select for name, rule in self.fields.items()}
        for record, rule in self.records.items():
            paths[f"records.{record}"] = rule.each
            paths |= {f"records.{record}.fields.{name}": field.select for name, field in rule.fields.items()}
        return paths


NO_SELECTORS = Selectors({}, {})
