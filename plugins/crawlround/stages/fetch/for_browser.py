"""How a fetch sets pages aside for `render`, which then need not look at any other."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from crawlround.config.model import Settings, Site
from crawlround.fetch.model import Item, Segment
from crawlround.web.urls import host_of


def unconditional_if_rendered(items: Iterator[Item], settings: Settings) -> Iterator[Item]:
    """Under `when: always`, a 304 would keep the browser from a page that was stored without it."""
    if all(settings.render_for(host).when != "always" for host in ("", *settings.sites)):
        return items
    return (
        replace(item, etag=None, last_modified=None)
        if item.kind == "page" and settings.render_for(host_of(item.url)).when == "always"
        else item
        for item in items
    )


def for_browser(segment: Segment, outcomes: pa.Table, settings: Settings) -> pa.Table:
    """The segment's rows of that table. Cookies that a secret may have earned are not written down."""
    chosen = {row: each for row, each in enumerate(segment.outcomes) if each.for_browser is not None}
    cookies = ["" if _has_secrets(settings, host_of(each.url)) else each.for_browser for each in chosen.values()]
    return outcomes.take(pa.array(list(chosen), pa.int64())).append_column("cookies", pa.array(cookies, pa.string()))


def _has_secrets(settings: Settings, host: str) -> bool:
    site = settings.sites.get(host) or Site()
    headers = settings.fetch.headers | site.fetch.headers
    return site.login is not None or not all(isinstance(value, str) for value in headers.values())
