"""What goes into the renderer and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass

from crawlround.fetch.model import HostState, Refusal
from crawlround.parse.model import Capture
from crawlround.web.messages import Header


@dataclass(slots=True)
class Page:
    """A page that has been fetched, and waits for the browser."""

    url: str
    position: int  # in the fetch list
    read: Callable[[], Capture]  # its response; raises Refusal if that is lost
    cookies: str = ""  # that the site had set by then, as a Cookie header


@dataclass(slots=True)
class Batch:
    """A finished piece of the work. Host states are those that changed since the last batch."""

    pages: list[tuple[Page, bytes | Refusal]]  # each with its HTML in UTF-8, or why there is none
    hosts: list[HostState]
    requests: int


@dataclass(slots=True)
class PageRequest:
    """What a page asks of the network."""

    url: str
    method: str
    kind: str  # Chromium's resource type: Script, Stylesheet, XHR, ...
    headers: dict[str, str]  # names in lower case
    body: bytes | None = None


@dataclass(slots=True)
class Reply:
    status: int
    headers: list[Header]  # names in lower case
    body: bytes  # without content codings


class BrowserUnavailableError(Exception):
    """The message says what to install or change."""


class CrashError(Exception):
    """The tab or the whole browser is lost, which need not be the doing of the page at hand."""
