"""Reads sitemaps and feeds. Too many are not well-formed for an XML parser, so this scans for tags.

No DTD is read, and so no entity is ever expanded.
"""

import re
from collections.abc import Iterator
from itertools import islice

from crawlround.parse.model import ParsedPage
from crawlround.web.dates import timestamp
from crawlround.web.urls import Resolver, host_of, normalise

MAX_ENTRIES = 250_000  # the protocol allows 50,000
MAX_TAGS = 2_000_000
_MAX_FIELD = 16 * 1024

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]++:)?(urlset|sitemapindex|rss|feed|rdf|html)(?=[\s>/])", re.I | re.S)
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(/?)(?:([\w.-]++):)?([\w.-]++)([^<>]*+)>|<",
    re.S,
)
_ATTRIBUTE = re.compile(r"""([\w:.-]++)\s*+(?:=\s*+(?:"([^"]*)"|'([^']*)'|([^\s"']*)))?""")
_ESCAPE = re.compile(
    r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});", re.S
)
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_LINE = re.compile(r"^[ \t]*+(https?://[^\t\n<]++)(?:\t|$)", re.I | re.M)

_ENTRIES = frozenset({"url", "sitemap", "item", "entry"})
_DATES = frozenset({"lastmod", "publication_date", "pubdate", "published", "updated", "date", "modified", "issued"})
_ADDRESSES = ("origlink", "loc", "link", "alternate", "permalink", "about", "id")  # the best first
_FIELDS = _DATES | {"origlink", "loc", "link", "guid", "id"}
# These have addresses and dates of their own, which are not the entry's.
_NESTED = frozenset({"image", "video", "source", "author", "content", "summary", "description", "encoded"})

Entry = tuple[str | None, float | None, bool]  # URL if it is valid, date, whether it is a sitemap


def read_listing(text: str, url: str, cut: bool = False) -> ParsedPage | None:
    """An XML sitemap, index or feed, or a text sitemap; None for anything else."""
    root = next((found for found in _ROOT.finditer(text, 0, 2**16) if found[1]), None)
    if root and root[1].lower() == "html":  # a site's template, or a tidier, may have wrapped the sitemap
        later = _ROOT.finditer(text, root.end(), 2**16)
        root = next((found for found in later if found[1] in ("urlset", "sitemapindex")), root)
    name = root[1].lower() if root else None
    if name == "html":
        return None
    parsed = ParsedPage(verdict="feed" if name in ("rss", "feed", "rdf") else "sitemap")
    entries = _xml_entries(text, root.start(), url, parsed) if root else _text_entries(text, cut)
    dates: dict[str, float | None] = {}
    children: dict[str, None] = {}
    for number, (link, date, is_sitemap) in enumerate(entries):
        if number == MAX_ENTRIES:
            parsed.reason = f"cut at {MAX_ENTRIES:,} entries"
            break
        if link is None:
            continue
        if is_sitemap or name == "sitemapindex":
            children[link] = None
        elif link not in dates or (date or 0) > (dates[link] or 0):
            dates[link] = date
    if not root and not dates:
        return None
    parsed.links, parsed.link_dates, parsed.anchors = list(dates), list(dates.values()), [""] * len(dates)
    parsed.sources = [(child, "sitemap") for child in children if child != url]
    return parsed


def _text_entries(text: str, cut: bool) -> Iterator[Entry]:
    text = text.replace("\r", "\n")
    for line in _LINE.finditer(text, 0, text.rfind("\n") + 1 if cut else len(text)):
        yield normalise(line[1].strip()), None, False


def _xml_entries(text: str, start: int, url: str, parsed: ParsedPage) -> Iterator[Entry]:
    entry = own_prefix = skipping = opened = None
    fields: dict[str, str] = {}
    opened_at = 0
    resolve = outer = Resolver(url)
    base = url
    tokens = _TOKEN.finditer(text, start)
    for token in islice(tokens, MAX_TAGS):
        closing, prefix, name, rest = token.groups()
        if name is None:
            continue
        name = name.lower()
        if skipping:
            if not closing or name not in (skipping, entry):
                continue
            skipping = None
        if name in _ENTRIES and (entry is None or (name, prefix) == (entry, own_prefix)):
            # An entry that was never closed ends where the next begins.
            if entry:
                yield _entry(fields, entry, resolve, url)
            entry, own_prefix, fields, opened, resolve = None if closing else name, prefix, {}, None, outer
            if rest and not closing:
                attributes = _attributes(rest)
                fields["about"] = attributes.get("rdf:about", "")
                if "xml:base" in attributes:
                    resolve = Resolver(normalise(attributes["xml:base"], base) or base)
        elif entry is None:
            if "xml:base" in rest and token.start() == start:
                base = normalise(_attributes(rest).get("xml:base", ""), base) or base
                outer = Resolver(base)
        elif closing:
            if opened and name in _FIELDS and token.start() - opened_at <= _MAX_FIELD:
                fields[opened] = fields.get(opened) or _unescape(text[opened_at : token.start()])
            opened = None
        elif name in _NESTED:
            skipping = None if rest.endswith("/") else name
        elif name in _FIELDS and (name != "loc" or prefix not in ("image", "video")):
            opened, opened_at = _open_field(name, rest, fields), token.end()
    if entry:
        yield _entry(fields, entry, resolve, url)
    if next(tokens, None):
        parsed.reason = f"cut at {MAX_TAGS:,} tags"


def _open_field(name: str, rest: str, fields: dict[str, str]) -> str | None:
    """The field that this element's text belongs to, if any."""
    attributes = _attributes(rest) if rest else {}
    if name == "link" and "href" in attributes:
        if attributes.get("rel", "alternate").lower() == "alternate":
            is_page = "html" in attributes.get("type", "html")
            fields.setdefault("alternate" if is_page else "permalink", attributes["href"])
        return None
    if name == "guid":
        return None if attributes.get("ispermalink", "").lower() == "false" else "id"
    return None if rest.endswith("/") else name


def _entry(fields: dict[str, str], element: str, resolve: Resolver, url: str) -> Entry:
    for name in ("loc",) if element in ("url", "sitemap") else _ADDRESSES:
        address = fields.get(name)
        if not address or (name in ("id", "about") and not address.startswith("http")):
            continue
        if not address.startswith(("http", "/")) and address.startswith(("www.", f"{host_of(url)}/")):
            address = f"//{address}"
        if link := resolve(address):
            dates = filter(None, (timestamp(value) for key, value in fields.items() if key in _DATES))
            return link, max(dates, default=None), element == "sitemap"
    return None, None, False


def _attributes(source: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(source[:_MAX_FIELD])
    return {name.lower(): _unescape(double or single or bare) for name, double, single, bare in found}


def _unescape(value: str) -> str:
    """Only XML's own escapes: in `?a=1&copy=2` the ampersand is meant."""
    return (_ESCAPE.sub(_character, value) if "&" in value or "<" in value else value).strip()


def _character(escape: re.Match[str]) -> str:
    name = escape[2]
    if name is None:
        return (escape[1] or "").replace("&amp;", "&")  # generators often escape within CDATA too
    if name in _NAMED:
        return _NAMED[name]
    number = int(name[2:], 16) if name[1] == "x" else int(name[1:])
    return chr(number) if number < 0x110000 and not 0xD800 <= number < 0xE000 else "\ufffd"
