"""What a page says about itself: title, description, language, canonical URL, feeds, robots, refresh."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from crawlround.parse.html import rule as r
from crawlround.parse.html.rule import Element
from crawlround.parse.model import ParsedPage
from crawlround.web.languages import language_tag

MAX_VALUE = 2_000
MAX_SOURCES = 20
MAX_TRANSLATIONS = 300

_METADATA_NAMES = ("author", "keywords", "generator", "og:site_name", "og:type", "og:image", "article:modified_time")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_REFRESH = re.compile(r"""\s*+([\d.]++)[\s;,]++(?:url\s*+=\s*+)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)


@dataclass(slots=True)
class Head:
    title: str | None = None
    base: str | None = None
    language: str | None = None  # of the root element
    meta: dict[str, str] = field(default_factory=dict)  # the first value for each name
    robots: list[str] = field(default_factory=list)
    refresh: tuple[float, str] | None = None  # seconds, href
    canonicals: list[str] = field(default_factory=list)
    translations: list[tuple[str, str]] = field(default_factory=list)  # hreflang, href
    related: list[str] = field(default_factory=list)  # the next and previous page, and those in other languages
    sources: list[tuple[str, str]] = field(default_factory=list)
    linked_data: list[str] = field(default_factory=list)  # JSON-LD
    times: list[Element] = field(default_factory=list)
    noframes: str = ""  # markup


def read_head(elements: list[Element], robots_name: str) -> Head:
    """`elements` are those that a walk collected, wherever in the page they stand."""
    head = Head()
    for element in elements:
        tag, attributes = element.tag, element.attributes
        if tag == "meta":
            _read_meta(head, element, robots_name)
        elif tag == "link":
            _read_link(head, element)
        elif tag == "html":
            head.language = attributes.get("lang") or attributes.get("xml:lang")
        elif tag == "base":
            head.base = head.base or attributes.get("href")
        elif tag == "script":
            head.linked_data.append(element.text or "")
        elif tag == "time":
            head.times.append(element)
        elif tag == "noframes":
            head.noframes = head.noframes or element.text or ""
        elif head.title is None:
            head.title = _tidy(element.text)
    return head


def describe(parsed: ParsedPage, head: Head, resolve: Callable[[str], str | None]) -> None:
    """Fills in what the page declares."""
    meta = head.meta
    parsed.title = head.title or _tidy(meta.get("og:title"))
    parsed.description = _tidy(meta.get("description") or meta.get("og:description"))
    parsed.keywords = _tidy(meta.get("keywords")) or ""
    parsed.language = language_tag(head.language or meta.get("content-language") or meta.get("og:locale"))
    parsed.metadata = {name: _tidy(meta[name]) or "" for name in _METADATA_NAMES if name in meta}
    canonicals = set(map(resolve, head.canonicals[:MAX_SOURCES]))
    parsed.canonical = canonicals.pop() if len(canonicals) == 1 else None  # two that disagree say nothing
    parsed.translations = [(tag, url) for tag, href in head.translations[:MAX_TRANSLATIONS] if (url := resolve(href))]
    sources = {url: kind for href, kind in head.sources[:MAX_SOURCES] if (url := resolve(href))}
    parsed.sources = list(sources.items())
    if meta.get("tdm-reservation", "").strip() == "1":
        parsed.opt_out.append("tdm-reservation")


def _read_meta(head: Head, element: Element, robots_name: str) -> None:
    attributes = element.attributes
    content = attributes.get("content")
    name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
    name = (name or attributes.get("itemprop") or "").strip().lower()
    if not content or not name:
        return
    if name in ("robots", "x-robots-tag", robots_name.lower()):
        head.robots.append(content)
    elif name != "refresh":
        head.meta.setdefault(name, content)
    elif head.refresh is None and (refresh := _REFRESH.match(content)):
        # Inside <noscript> it leads to a page about turning scripts on, which must not replace this one.
        delay = float("inf") if element.context & r.IN_NOSCRIPT else float(refresh[1].partition(".")[0] or 0)
        head.refresh = delay, refresh[2] or refresh[3] or refresh[4] or ""


def _read_link(head: Head, element: Element) -> None:
    attributes = element.attributes
    relations, href = attributes.get("rel", "").lower().split(), attributes.get("href")
    if not href:
        return
    if "alternate" in relations and (tag := attributes.get("hreflang")):
        head.translations.append((tag.strip().lower(), href))
    if "canonical" in relations:
        if element.context & r.IN_HEAD:
            head.canonicals.append(href)
    elif "sitemap" in relations:
        head.sources.append((href, "sitemap"))
    elif "alternate" in relations and attributes.get("type", "").strip().lower().startswith(_FEED_TYPES):
        head.sources.append((href, "feed"))
    elif ("alternate" not in relations or "hreflang" in attributes) and "nofollow" not in relations:
        head.related.append(href)


def _tidy(value: str | None) -> str | None:
    return " ".join((value or "").split())[:MAX_VALUE] or None
