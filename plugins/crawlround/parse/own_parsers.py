"""Users' own parsers: `parser(url, body)` returns a mapping with any of text or markdown, title, links and metadata."""

import logging
import re
from collections.abc import Callable, Mapping
from typing import Any

from crawlround.config.imports import import_object
from crawlround.config.model import Settings
from crawlround.errors import CrawlError, UsageError
from crawlround.parse.html.links import set_links
from crawlround.parse.model import ParsedPage
from crawlround.parse.plain import read_markdown, without_controls
from crawlround.parse.text import kinds
from crawlround.parse.text.marks import set_blocks
from crawlround.parse.text.model import Block
from crawlround.parse.tika.page import well_formed
from crawlround.web.urls import Resolver

_log = logging.getLogger(__name__)
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_KEYS = {"text": str, "markdown": str, "title": str, "links": (list, tuple), "metadata": Mapping}


class OwnParser:
    def __init__(self, path: str, settings: Settings) -> None:
        self._path = path
        self._has_failed = False
        self._parse: Callable[[str, bytes], Any] = import_object(path, settings.folder)
        if not callable(self._parse):
            raise UsageError(f"parse.parsers: {path} is not a function of (url, body).")

    def __call__(self, url: str, body: bytes) -> ParsedPage:
        try:
            result = _checked(self._parse(url, body))
        except ImportError as error:  # it would fail on every page
            raise CrawlError(f"parse.parsers: {self._path} cannot run on this machine: {error}") from error
        except (Exception, SystemExit) as error:  # raising is how a parser refuses a page
            if not self._has_failed:
                _log.warning("The parser %s failed on %s.", self._path, url, exc_info=True)
            self._has_failed = True
            reason = f"parser {self._path} failed: {type(error).__name__}: {error}"
            return ParsedPage(verdict="unreadable", reason=well_formed(reason[:400]))
        return _to_page(result, url)


def _checked(result: Any) -> Mapping[str, Any]:
    if not isinstance(result, Mapping):
        raise TypeError(f"it must return a mapping, not {type(result).__name__}")
    for key, value in result.items():
        if key not in _KEYS:
            raise TypeError(f"it returned {key!r}, which is none of {', '.join(_KEYS)}")
        if value is not None and not isinstance(value, _KEYS[key]):  # type: ignore[arg-type]
            raise TypeError(f"its {key} cannot be a {type(value).__name__}")
    if result.get("text") and result.get("markdown"):
        raise TypeError("it returned both text and markdown, and must choose one")
    return result


def _to_page(result: Mapping[str, Any], url: str) -> ParsedPage:
    parsed, links = ParsedPage(has_own_metadata=True), []
    if markdown := result.get("markdown"):
        page = read_markdown(without_controls(well_formed(markdown)), url)
        parsed.blocks, parsed.block_kinds, parsed.marks = page.blocks, page.block_kinds, page.marks
        parsed.title, parsed.reason = page.title, page.reason
        links = [part for link, anchor in zip(page.links, page.anchors, strict=True) for part in (link, anchor, "")]
    else:
        paragraphs = (" ".join(each.split()) for each in _BLANK_LINE.split(well_formed(result.get("text") or "")))
        set_blocks(parsed, (Block(kinds.PARAGRAPH, paragraph) for paragraph in paragraphs))
    links += [part for link in result.get("links") or () if link for part in (well_formed(str(link)), "", "")]
    set_links(parsed, links, Resolver(url))
    parsed.title = well_formed(result.get("title") or "").strip() or parsed.title
    metadata = (result.get("metadata") or {}).items()
    parsed.metadata = {well_formed(str(name)): well_formed(str(value)) for name, value in metadata if value is not None}
    if not (parsed.blocks or parsed.title or parsed.metadata):
        parsed.verdict, parsed.reason = "unreadable", "its parser found no text"
    return parsed
