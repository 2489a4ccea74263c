"""Finds the URL that someone meant.

People leave out the scheme, `www.`, a final slash or `index.html`, and give a query in another order.
"""

import re
from typing import TYPE_CHECKING

from crawlround.config.seeds import parse_seed
from crawlround.config.text import quoted
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.web.urls import host_of, origin_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ENDING = r"(/(index|default)\.[a-z]{3,5}|/)?"
_PARTS = re.compile(rf"https?://(?:www\.)?(?P<place>[^?#]*?){_ENDING}(?:\?(?P<query>[^#]*))?(?P<route>#.*)?", re.S)

# Each takes the ids of the host and its twin, and a pattern.
_KNOWN = """
    SELECT url FROM (
        SELECT u.url, s.kept, s.seq
        FROM (FROM raw.urls WHERE host IN ($1, $2) AND regexp_full_match(url, $3)) u JOIN raw.state s USING (seq)
        UNION ALL SELECT url, false, NULL FROM raw.sources WHERE host IN ($1, $2) AND regexp_full_match(url, $3)
    ) ORDER BY kept DESC, seq"""
_LINKED = """
    SELECT DISTINCT url FROM (SELECT unnest(targets) AS url FROM raw.live_links)
    WHERE regexp_full_match(url, $1) ORDER BY url"""
_ORIGINS = "SELECT origin FROM raw.robots WHERE name IN ($1, $2) ORDER BY origin DESC"


def normalised(typed: str) -> str:
    url = parse_seed(typed)
    if url is None:
        raise UsageError(f"{quoted(typed)} is not an http(s) URL.")
    return url


def known_forms(database: "DuckDBPyConnection", url: str) -> list[str]:
    """The forms of a normalised URL that are in the crawl, those in the corpus first."""
    return _forms(database, _KNOWN, url, *map(text_id, _twins(url)))


def meant_url(database: "DuckDBPyConnection", url: str) -> str:
    """The form that the crawl knows, else one that a page links to, else the URL on an origin that was visited."""
    query = "SELECT 1 FROM raw.state WHERE hash = $1 UNION ALL SELECT 1 FROM raw.sources WHERE hash = $1"
    if database.execute(query, [text_id(url)]).fetchall():
        return url
    if forms := known_forms(database, url) or _forms(database, _LINKED, url):
        return url if url in forms else forms[0]
    origins = [origin for (origin,) in database.execute(_ORIGINS, _twins(url)).fetchall()]
    own = origin_of(url)
    alike = [origin for origin in origins if _key(origin) == _key(own)]
    return url if own in origins or not alike else alike[0] + url.removeprefix(own)


def _twins(url: str) -> list[str]:
    bare = host_of(url).removeprefix("www.")
    return [bare, f"www.{bare}"]


def _key(url: str) -> tuple[str, list[str], str]:
    parts = _PARTS.fullmatch(url)
    assert parts
    return parts["place"], sorted(filter(None, (parts["query"] or "").split("&"))), parts["route"] or ""


def _forms(database: "DuckDBPyConnection", query: str, url: str, *hosts: int) -> list[str]:
    place, parameters, route = _key(url)
    any_order = rf"\?[^#]*{re.escape(max(parameters, key=len))}[^#]*" if parameters else r"\??"
    pattern = rf"https?://(www\.)?{re.escape(place)}{_ENDING}{any_order}{re.escape(route)}"
    found = database.execute(query, [*hosts, pattern]).fetchall()
    return [form for (form,) in found if _key(form) == _key(url)]
