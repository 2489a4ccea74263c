"""A step, a URL filter, a parser and a strategy. custom.yaml uses them all."""

import json
import re

import crawlround


def without_emails(value):
    if isinstance(value, dict):
        return {name: without_emails(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_emails(item) for item in value]
    return re.sub(r"\w[\w.+*\\-]*@[\w-]+(\.[\w-]+)+", "EMAIL", value) if isinstance(value, str) else value


def redact(document):
    for name in ("markdown", "title", "headline", "description", "fields", "records", "metadata", "structured"):
        setattr(document, name, without_emails(getattr(document, name)))
    return document


def no_news(url: str) -> str | None:
    return "news is crawled separately" if "/news/" in url else None


def parse_json(url: str, body: bytes) -> dict:
    item = json.loads(body)
    return {"title": item["name"], "text": item["about"]}


class GuideFirst(crawlround.Strategy):
    order = "url LIKE '%/guide/%' DESC, rank DESC"
