"""`show`."""

import json
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from crawlround import api
from crawlround.cli.terminal import show, show_field
from crawlround.errors import CrawlError

_SHOWN = ("url", "title", "headline", "description", "language", "published", "content_type", "canonical")


def show_page(arguments: Namespace) -> None:
    crawl = api.open(arguments.crawl)
    page = crawl.page(arguments.url, markdown=arguments.markdown, links=not arguments.no_links)
    if page is None:
        answer = crawl.why(arguments.url)
        raise CrawlError(f"{answer.url} has no stored page. {answer.summary}")
    page["fetched_at"] = page["fetched_at"].isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if arguments.json:
        show(json.dumps(page))
        return
    for name in _SHOWN:
        show_field(name.replace("_", " "), page.get(name))
    show_field("fetched", f"{page['fetched_at']}, in round {page['round']}")
    show_field("opts out", *page["opt_out"] or ())
    show_data(page["fields"], page["structured"], page["records"])
    show(f"\n{page['text']}")


def show_data(fields: Mapping[str, Any], structured: list[Any], records: Mapping[str, list[Any]]) -> None:
    show_field("fields", *(f"{name}: {_as_shown(value)}" for name, value in fields.items()))
    for name, rows in records.items():
        show_field("records", f"{name}: {len(rows) or '(no match)'}", *(f"  {_as_shown(row)}" for row in rows))
    items = (json.dumps(item, ensure_ascii=False) for item in structured)
    show_field("structured", *(item if len(item) <= 300 else f"{item[:300]} …" for item in items))


def _as_shown(value: Any) -> str:
    if value is None:
        return "(no match)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
