"""Short ways from HTML to a draft, a text, its terms or a fingerprint."""

from crawlround.config.model import Content
from crawlround.dedup.fingerprint import Fingerprint, fingerprints
from crawlround.ids import text_id
from crawlround.parse.html.page import read_html
from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.terms import weigh

SITE = "https://site.test"
URL = f"{SITE}/folder/page.html"


def draft_of(html: str, **rules) -> ParsedPage:
    parsed = read_html(html, URL, Content(**rules), "MyBot")
    parsed.body_id = text_id(html.encode(errors="replace").decode())
    return parsed


def text_of(html: str, boilerplate: frozenset[int] = frozenset(), **rules) -> Text:
    return finish(draft_of(html, **rules), boilerplate)


def weights_of(html: str) -> dict[str, float]:
    terms, weights = weigh([text_of(html)]).as_lists()
    return dict(zip(terms[0].as_py(), weights[0].as_py(), strict=True))


def fingerprint_of(parsed: ParsedPage, boilerplate: frozenset[int] = frozenset()) -> Fingerprint:
    texts = [finish(parsed, boilerplate)]
    return fingerprints([parsed], texts, weigh(texts))[0]


def keys_of(html: str, boilerplate: frozenset[int] = frozenset()) -> Fingerprint:
    return fingerprint_of(draft_of(html), boilerplate)
