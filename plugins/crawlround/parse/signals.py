"""What a response's headers say about its content."""

import re

from crawlround.parse.directives import apply_robots
from crawlround.parse.model import Capture, ParsedPage
from crawlround.web.languages import language_tag
from crawlround.web.urls import normalise

NAMES = frozenset({"x-robots-tag", "tdm-reservation", "content-signal", "link", "refresh", "content-language"})
MAX_REDIRECT_DELAY = 5  # seconds; a page that waits longer is meant to be read first

_LINK = re.compile(r'<([^<>]*+)>((?:"[^"]*+"|[^,"<])*+)')
_PARAMETER = re.compile(r'([\w*-]++)\s*+(?:=\s*+(?:"([^"]*)"|([^\s;]*)))?')
_REFRESH = re.compile(r"""\s*+(\d{1,9})[\d.]*+\s*+[;,]?\s*+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I)
_REFUSAL = re.compile(r"([\w-]++)\s*=\s*(?:no|n)\b")
_OF_USE = re.compile(r"canonical|\+xml|next|prev|hreflang", re.I)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


def apply_signals(parsed: ParsedPage, capture: Capture, robots_name: str) -> None:
    """The document's own canonical URL and language win over the headers'; restrictions add up."""
    if capture.content_signal:
        _content_signal(parsed, capture.content_signal)
    directives = []
    for name, raw in capture.headers:
        if name not in NAMES:
            continue
        value = _unicode(raw).strip()
        if name == "x-robots-tag":
            directives.append(value)
        elif name == "tdm-reservation":
            if value == "1":
                _opt_out(parsed, name)
        elif name == "content-signal":
            _content_signal(parsed, value)
        elif name == "link":
            _links(parsed, value, capture.url)
        elif name == "refresh":
            _refresh(parsed, value, capture.url)
        elif "," not in value:  # a list of languages names an audience, not the text's language
            parsed.language = parsed.language or language_tag(value)
    for value in directives:  # last, so that nofollow covers a link that a header added
        apply_robots(parsed, value, robots_name)


def outdates(not_modified: Capture, opt_out: list[str], robots_name: str) -> bool:
    """Whether a 304, with the Content-Signal of robots.txt, restricts a kept page otherwise than its `opt_out` says.

    A 304 need not repeat X-Robots-Tag, so there only a new restriction counts.
    """
    if not (opt_out or not_modified.content_signal or any(name in NAMES for name, _ in not_modified.headers)):
        return False
    said = ParsedPage()
    apply_signals(said, not_modified, robots_name)
    lifted = any(signal.endswith("=no") and signal not in said.opt_out for signal in opt_out)
    return said.verdict == "noindex" or lifted or not set(said.opt_out) <= set(opt_out)


def _unicode(value: str) -> str:
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _opt_out(parsed: ParsedPage, signal: str) -> None:
    if signal not in parsed.opt_out:
        parsed.opt_out.append(signal)


def _content_signal(parsed: ParsedPage, value: str) -> None:
    for use in _REFUSAL.findall(value[:1000].lower()):
        _opt_out(parsed, f"{use}=no")


def _links(parsed: ParsedPage, value: str, url: str) -> None:
    if not _OF_USE.search(value):  # most name only fonts and scripts to load early
        return
    for target, rest in _LINK.findall(value):
        parameters = {name: quoted or bare for name, quoted, bare in _PARAMETER.findall(rest.lower())}
        relations = parameters.get("rel", "").strip("'").split()
        if "anchor" in parameters or not (link := normalise(target, url)):
            continue
        if "canonical" in relations:
            parsed.canonical = parsed.canonical or link
        elif (
            "alternate" in relations and parameters.get("type") in _FEED_TYPES and (link, "feed") not in parsed.sources
        ):
            parsed.sources.append((link, "feed"))
        elif {"next", "prev"}.intersection(relations) or ("alternate" in relations and "hreflang" in parameters):
            _add_link(parsed, link)


def _add_link(parsed: ParsedPage, link: str) -> None:
    if link not in parsed.links and parsed.verdict != "redirect":
        parsed.links.append(link)
        parsed.anchors.append("")


def _refresh(parsed: ParsedPage, value: str, url: str) -> None:
    found = _REFRESH.match(value)
    target = found and normalise(found[2] or found[3] or found[4] or "", url)
    if not found or not target or target == url or parsed.verdict in ("redirect", "sitemap", "feed"):
        return
    if int(found[1]) <= MAX_REDIRECT_DELAY:
        parsed.verdict, parsed.redirect, parsed.reason = "redirect", target, "Refresh header"
    else:
        _add_link(parsed, target)
