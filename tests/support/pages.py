"""Short ways from HTML to a draft, a text or a fingerprint."""

from crawlround.config.model import Content
from crawlround.dedup.fingerprint import Fingerprint, fingerprint
from crawlround.parse.html import read_html
from crawlround.parse.model import Draft, Text
from crawlround.parse.text import finish

SITE = "https://site.test"
URL = f"{SITE}/folder/page.html"


def draft_of(html: str, **rules) -> Draft:
    return read_html(html, URL, Content(**rules), "MyBot")


def text_of(html: str, furniture: frozenset[int] = frozenset(), **rules) -> Text:
    return finish(draft_of(html, **rules), furniture)


def keys_of(html: str, furniture: frozenset[int] = frozenset()) -> Fingerprint:
    draft = draft_of(html)
    return fingerprint(draft, finish(draft, furniture))
