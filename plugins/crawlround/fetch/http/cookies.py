"""Cookies after RFC 6265, for one host's visit. They are kept in memory only, and no two visits share them."""

import re
import time
from typing import NamedTuple

from crawlround.web.dates import timestamp
from crawlround.web.messages import Response, target_of
from crawlround.web.urls import host_of, registered_domain

_COOKIE_SIZE, _JAR_SIZE = 4096, 7000  # servers refuse a header of over 8 KB


class _Key(NamedTuple):
    name: str
    domain: str  # with a leading dot if it covers subdomains
    path: str


class _Cookie(NamedTuple):
    pair: str
    secure: bool
    expires_at: float


class Jar:
    def __init__(self) -> None:
        self._cookies: dict[_Key, _Cookie] = {}

    def header(self, url: str) -> str:
        if not self._cookies:
            return ""
        host, path, now = host_of(url), target_of(url).partition("?")[0], time.time()
        fitting = [
            (key.path, cookie.pair)
            for key, cookie in self._cookies.items()
            if _covers(key.domain, host)
            and (path == key.path or path.startswith(key.path.removesuffix("/") + "/"))
            and cookie.expires_at > now
            and (url.startswith("https:") or not cookie.secure)
        ]
        return "; ".join(pair for _, pair in sorted(fitting, key=lambda found: -len(found[0])))

    def take(self, response: Response) -> None:
        for line in response.values("set-cookie"):
            self._set(line, response.request.url)
        while sum(len(cookie.pair) + 2 for cookie in self._cookies.values()) > _JAR_SIZE:
            # The newest go, so that a site that sets one on every page cannot push its own session out.
            self._cookies.popitem()

    def clear(self) -> None:
        self._cookies.clear()

    def _set(self, line: str, url: str) -> None:
        first, *rest = line.split(";")
        name, equals, value = (part.strip(" \t") for part in first.partition("="))
        attributes = {part.partition("=")[0].strip().lower(): part.partition("=")[2].strip() for part in rest}
        host = domain = host_of(url)
        if wider := attributes.get("domain", "").lstrip(".").lower():
            domain = f".{wider}"
            if wider != host and not (_covers(domain, host) and _covers(f".{registered_domain(host)}", wider)):
                return
        if not (name and equals) or len(first) > _COOKIE_SIZE:
            return
        path = attributes.get("path", "")
        if not path.startswith("/"):
            path = target_of(url).partition("?")[0].rpartition("/")[0] or "/"
        key, expires_at = _Key(name, domain, path), _expiry(attributes)
        if expires_at <= time.time():
            self._cookies.pop(key, None)
        else:
            self._cookies[key] = _Cookie(f"{name}={value}", "secure" in attributes, expires_at)


def _covers(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain


def _expiry(attributes: dict[str, str]) -> float:
    if re.fullmatch(r"-?[0-9]+", attributes.get("max-age", "")):
        return time.time() + float(attributes["max-age"])
    date = timestamp(attributes.get("expires", ""), any_year=True)
    return float("inf") if date is None else date
