"""What a page says about itself: title, description, language, canonical URL, feeds, robots, refresh."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from crawlround.parse.model import ParsedPage
from crawlround.web.languages import language_tag

MAX_VALUE = 2_000
MAX_SOURCES = 20

_METADATA_NAMES = ("author", "keywords", "generator", "og:site_name", "og:type", "og:image", "article:modified_time")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_REFRESH = re.compile(r"""\s*+([\d.]++)[\s;,]++(?:url\s*+=\s*+)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)


@dataclass(slots=True)
class Head:
    title: str | None = None
    base: str | None = None
    meta: dict[str, str] = field(default_factory=dict)  # the first value for each name
    robots: list[str] = field(default_factory=list)
    refresh: tuple[float, str] | None = None  # seconds, href
    canonicals: list[str] = field(default_factory=list)
    sources: list[tuple[str, str]] = field(default_factory=list)


def read_head(nodes: list[LexborNode], robots_name: str) -> Head:
    head = Head()
    for node in nodes:
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            _read_meta(head, node, attributes, robots_name)
        elif tag == "link":
            _read_link(head, node, attributes)
        elif tag == "base":
            head.base = head.base or attributes.get("href")
        elif head.title is None and not _is_within(node, "svg"):
            head.title = _tidy(node.text())
    return head


def describe(parsed: ParsedPage, head: Head, root: LexborNode, resolve: Callable[[str], str | None]) -> None:
    meta, declared = head.meta, root.attributes
    parsed.title = head.title or _tidy(meta.get("og:title"))
    parsed.description = _tidy(meta.get("description") or meta.get("og:description"))
    parsed.keywords = _tidy(meta.get("keywords")) or ""
    parsed.language = language_tag(
        declared.get("lang") or declared.get("xml:lang") or meta.get("content-language") or meta.get("og:locale")
    )
    parsed.metadata = {name: _tidy(meta[name]) or "" for name in _METADATA_NAMES if name in meta}
    canonicals = set(map(resolve, head.canonicals))
    parsed.canonical = canonicals.pop() if len(canonicals) == 1 else None  # two that disagree say nothing
    sources = {url: kind for href, kind in head.sources[:MAX_SOURCES] if (url := resolve(href))}
    parsed.sources = list(sources.items())
    if meta.get("tdm-reservation", "").strip() == "1":
        parsed.opt_out.append("tdm-reservation")


def _read_meta(head: Head, node: LexborNode, attributes: dict[str, str | None], robots_name: str) -> None:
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
        delay = float("inf") if _is_within(node, "noscript") else float(refresh[1].partition(".")[0] or 0)
        head.refresh = delay, refresh[2] or refresh[3] or refresh[4] or ""


def _read_link(head: Head, node: LexborNode, attributes: dict[str, str | None]) -> None:
    relations, href = (attributes.get("rel") or "").lower().split(), attributes.get("href")
    if not href:
        return
    if "canonical" in relations and _is_within(node, "head"):
        head.canonicals.append(href)
    elif "sitemap" in relations:
        head.sources.append((href, "sitemap"))
    elif "alternate" in relations and (attributes.get("type") or "").strip().lower().startswith(_FEED_TYPES):
        head.sources.append((href, "feed"))


def _is_within(node: LexborNode, tag: str) -> bool:
    """Looks a few levels up, which is as far as these elements stand from the one in question."""
    parent = node.parent
    for _ in range(6):
        if parent is None or parent.tag == tag:
            return parent is not None
        parent = parent.parent
    return False


def _tidy(value: str | None) -> str | None:
    return " ".join((value or "").split())[:MAX_VALUE] or None
