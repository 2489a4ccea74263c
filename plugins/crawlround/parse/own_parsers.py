"""Users' own parsers: `parser(url, body)` returns a mapping with any of text, title, links and metadata."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from crawlround.config.imports import import_object
from crawlround.config.model import Content, Settings
from crawlround.errors import UsageError
from crawlround.parse.html.page import read_html
from crawlround.parse.model import ParsedPage
from crawlround.parse.tika.page import well_formed

_KEYS = {"text": str, "title": str, "links": (list, tuple), "metadata": Mapping}


class OwnParser:
    def __init__(self, path: str, settings: Settings) -> None:
        self._path = path
        self._parse: Callable[[str, bytes], Any] = import_object(path, settings.folder)
        if not callable(self._parse):
            raise UsageError(f"parse.parsers: {path} is not a function of (url, body).")

    def __call__(self, url: str, body: bytes) -> ParsedPage:
        try:
            return _to_draft(self._parse(url, body), url)
        except (Exception, SystemExit) as error:
            reason = f"parser {self._path} failed: {type(error).__name__}: {error}"
            return ParsedPage(verdict="unreadable", reason=well_formed(reason[:400]))


def _to_draft(result: Any, url: str) -> ParsedPage:
    if not isinstance(result, Mapping):
        raise TypeError(f"it must return a mapping, not {type(result).__name__}")
    for key, value in result.items():
        if key not in _KEYS:
            raise TypeError(f"it returned {key!r}, which is none of {', '.join(_KEYS)}")
        if value is not None and not isinstance(value, _KEYS[key]):  # type: ignore[arg-type]
            raise TypeError(f"its {key} cannot be a {type(value).__name__}")
    # By way of HTML, so that the rules and limits for a page's text and links hold here too.
    markup = [f"<p>{escape(paragraph)}</p>" for paragraph in re.split(r"\n\s*\n", result.get("text") or "")]
    markup += [f'<a href="{escape(str(link))}"></a>' for link in result.get("links") or ()]
    parsed = read_html(
        well_formed("<!DOCTYPE html><html><body>" + "".join(markup)), url, Content(), "", boilerplate=False
    )
    parsed.title = well_formed(result.get("title") or "").strip() or None
    metadata = (result.get("metadata") or {}).items()
    parsed.metadata = {well_formed(str(name)): well_formed(str(value)) for name, value in metadata if value is not None}
    parsed.verdict, parsed.content_type = "document", None
    if not (parsed.blocks or parsed.title or parsed.metadata):
        parsed.verdict, parsed.reason = "unreadable", "its parser found no text"
    return parsed
