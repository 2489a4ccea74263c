"""Tells which responses need a browser. It runs inside the fetch, so most pages must be ruled out unparsed."""

import re
from functools import cache

from crawlround.config.model import Parse, Settings
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.payload import unpack, with_shortfall
from crawlround.parse.reader import Reader
from crawlround.render.more import ends_in_load_more
from crawlround.render.program import has_browser
from crawlround.web.charset import to_text
from crawlround.web.messages import Response
from crawlround.web.urls import host_of

_SCRIPT = re.compile(rb"<script", re.I)
# A long run of text, up to a tag that code and styles do not end with.
_PROSE = re.compile(rb">([^<>{}]{60,}+)<(?!/(?:script|style|noscript))", re.I)
_EMPTY_MOUNT_POINT = re.compile(
    rb"""<(?:main\b[^>]*+|[a-z]+-(?:root|app)\b[^>]*+
        |div\s[^>]*?(?:id=["']?[\w-]*?(?:root|app|application|next|nuxt|gatsby|svelte|content|main|mount)\b|ng-view|ui-view)[^>]*+
    )>\s*+(?:<(?:div|span|i)\b[^>]*+>\s*+){0,4}(?:[^<>]{0,20}(?:oading|\.\.\.|\xe2\x80\xa6)[^<>]{0,30})?</""",
    re.X,
)
_CONSENT = re.compile(rb"ookie|onsent|gdpr")
_ENOUGH_PROSE = 2000  # bytes; more than a shell's notices and small print
_MANY_PARTS = 300  # closing tags


class Need:
    """Applies `render.when`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._has_browser = cache(lambda: has_browser(settings))
        self._reader = Reader(settings.model_copy(update={"parse": Parse(boilerplate=settings.parse.boilerplate)}))

    def __call__(self, url: str, response: Response) -> bool:
        rules = self._settings.render_for(host_of(url))
        if rules.when == "never":
            return False
        headers = [(name.lower(), value) for name, value in response.headers]
        payload = unpack(Capture(url, headers, response.body.read()), self._settings.fetch.max_size)
        if payload.family != "html" or not payload.body:
            return False
        if rules.when == "always" or "#" in url:  # what lies behind a route, only scripts can tell
            return True
        plain = Capture(url, [pair for pair in headers if pair[0] != "content-encoding"], payload.body)
        if may_be_shell(payload.body) and self.read(plain).verdict == "shell":
            return True
        # Such a page is of use as it is, so it does not wait for a browser that is not there.
        return rules.expand and self._has_browser() and ends_in_load_more(to_text(payload.body, payload.header)[0])

    def as_served(self, capture: Capture, why: str) -> bytes | None:
        """What stands in for a failed rendering of a page that was rendered only for its "load more" control."""
        if self._settings.render_for(host_of(capture.url)).when != "auto" or "#" in capture.url:
            return None
        if self.read(capture).verdict != "document":
            return None
        payload = unpack(capture, self._settings.fetch.max_size)
        return with_shortfall(to_text(payload.body, payload.header)[0].encode(errors="replace"), why)

    def read(self, capture: Capture, html: bytes | None = None) -> ParsedPage:
        """What `parse` will make of a response, or of the HTML rendered from it."""
        parsed = self._reader.read(capture if html is None else capture.as_rendered(html))
        return parsed or ParsedPage("unreadable")


def may_be_shell(html: bytes) -> bool:
    """False for nearly every page with content of its own, and at little cost."""
    prose, body = 0, max(html.find(b"<body"), 0)
    for run in _PROSE.finditer(html, body):
        prose += len(run[1].strip())
        if prose > _ENOUGH_PROSE:  # but a consent notice can be of any length
            may_be_notice = _CONSENT.search(html, max(run.start() - 5 * _ENOUGH_PROSE, body), run.end())
            return bool(may_be_notice and _EMPTY_MOUNT_POINT.search(html) and _SCRIPT.search(html))
    if not _SCRIPT.search(html):
        return False
    return html.count(b"</") < _MANY_PARTS or _EMPTY_MOUNT_POINT.search(html) is not None
