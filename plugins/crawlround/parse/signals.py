"""What a response's headers say about its content."""

import re

from crawlround.parse.directives import apply_robots
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.usage import TDM_RESERVATION, refused_by_signal, refused_by_usage
from crawlround.parse.xmp import reserves_mining
from crawlround.web.languages import language_tag
from crawlround.web.urls import normalise

NAMES = frozenset(
    {"x-robots-tag", TDM_RESERVATION, "content-signal", "content-usage", "link", "refresh", "content-language"}
)
MAX_REDIRECT_DELAY = 5  # seconds; a page that waits longer is meant to be read first

_LINK = re.compile(r'<([^<>]*+)>((?:"[^"]*+"|[^,"<])*+)')
_PARAMETER = re.compile(r'([\w*-]++)\s*+(?:=\s*+(?:"([^"]*)"|([^\s;]*)))?')
_REFRESH = re.compile(r"""\s*+(\d{1,9})[\d.]*+\s*+[;,]?\s*+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I)
_OF_USE = re.compile(r"canonical|\+xml|next|prev|hreflang", re.I)
_IN_THE_BODY = "reserved-in-the-body"  # which a 304 leaves as it is
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


def apply_signals(parsed: ParsedPage, capture: Capture, robots_name: str) -> None:
    """The document's own canonical URL and language win over the headers'; restrictions add up."""
    parsed.reserves_itself = TDM_RESERVATION in parsed.opt_out
    if capture.content_signal:
        _opt_out(parsed, *refused_by_signal(capture.content_signal))
        # TDMRep lets a response's header except it from the site's file.
        if TDM_RESERVATION in capture.content_signal and (TDM_RESERVATION, "0") not in capture.headers:
            _opt_out(parsed, TDM_RESERVATION)
    directives, usage = [], []
    for name, raw in capture.headers:
        if name not in NAMES:
            continue
        value = _unicode(raw).strip()
        if name == "x-robots-tag":
            directives.append(value)
        elif name == TDM_RESERVATION:
            if value == "1":
                _opt_out(parsed, name)
        elif name == "content-signal":
            _opt_out(parsed, *refused_by_signal(value))
        elif name == "content-usage":
            usage.append(value)
        elif name == "link":
            _links(parsed, value, capture.url)
        elif name == "refresh":
            _refresh(parsed, value, capture.url)
        elif "," not in value:  # a list of languages names an audience, not the text's language
            parsed.language = parsed.language or language_tag(value)
    if usage:
        _opt_out(parsed, *refused_by_usage(", ".join(usage)))
    for value in directives:  # last, so that nofollow covers a link that a header added
        apply_robots(parsed, value, robots_name)


def apply_pdf_signals(parsed: ParsedPage, body: bytes) -> None:
    """`body` is decoded, and may be of any type."""
    if b"%PDF-" in body[:1024] and reserves_mining(body):
        _opt_out(parsed, TDM_RESERVATION)
        parsed.reserves_itself = True


def noted_opt_outs(parsed: ParsedPage) -> str:
    """What `outdates` is given at the page's next visit, with spaces between."""
    return " ".join(parsed.opt_out + [_IN_THE_BODY] * parsed.reserves_itself)


def outdates(not_modified: Capture, opt_out: list[str], robots_name: str) -> bool:
    """Whether a 304, with what the site's files say, restricts a kept page otherwise than its `opt_out` says.

    A 304 need not repeat X-Robots-Tag, so there only a new restriction counts.
    """
    if not (opt_out or not_modified.content_signal or any(name in NAMES for name, _ in not_modified.headers)):
        return False
    said = ParsedPage(opt_out=[TDM_RESERVATION] * (_IN_THE_BODY in opt_out))
    apply_signals(said, not_modified, robots_name)
    lifted = any(signal.endswith(("=no", TDM_RESERVATION)) and signal not in said.opt_out for signal in opt_out)
    return said.verdict == "noindex" or lifted or not set(said.opt_out) <= set(opt_out)


def _unicode(value: str) -> str:
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _opt_out(parsed: ParsedPage, *signals: str) -> None:
    parsed.opt_out += [signal for signal in dict.fromkeys(signals) if signal not in parsed.opt_out]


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
