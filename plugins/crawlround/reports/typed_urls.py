"""Finds the URL that someone meant; see web/forms.py."""

from collections.abc import Iterable

import pyarrow.compute as pc

from crawlround.config.seeds import parse_seed
from crawlround.config.text import quoted
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.reports.snapshot import Snapshot, of_hosts, of_urls, with_text
from crawlround.store.pointers import URL_BY_FORM
from crawlround.store.selection import Condition, Wanted
from crawlround.web.forms import Form
from crawlround.web.urls import host_of, origin_of


def normalised(typed: str) -> str:
    url = parse_seed(typed)
    if url is None:
        raise UsageError(f"{quoted(typed)} is not an http(s) URL.")
    return url


def known_forms(snapshot: Snapshot, url: str) -> list[str]:
    """The forms of a normalised URL that are in the crawl, those in the corpus first."""
    form, hosts = Form.of(url), [text_id(host) for host in twin_hosts(url)]
    alike = of_hosts(
        hosts, Condition(("url",), lambda rows: pc.match_substring_regex(rows["url"], form.pattern).to_numpy())
    )
    found = snapshot.find_by(URL_BY_FORM, [form.id], alike, ["url"])["url"].to_pylist()
    pages = {text_id(page): page for page in (*form.guesses(), *_forms(url, found))}
    states = snapshot.rows("state", Wanted.among("hash", pages, hosts), ["hash", "kept", "seq"])
    states.sort(key=lambda row: (not row["kept"], row["seq"]))
    sources = _forms(url, snapshot.find("sources", alike, ["url"])["url"].to_pylist())
    return [pages[row["hash"]] for row in states] + sources


def meant_url(snapshot: Snapshot, url: str, linked: Iterable[str] = ()) -> str:
    """The form that the crawl knows, else one among the `linked` URLs, else the URL on an origin that was visited."""
    if any(snapshot.row(table, of_urls(url), ["hash"]) for table in ("state", "sources")):
        return url
    if forms := known_forms(snapshot, url) or _forms(url, linked):
        return url if url in forms else forms[0]
    visited = snapshot.find("robots", with_text("name", *twin_hosts(url)), ["origin"])
    origins = sorted(visited["origin"].to_pylist(), reverse=True)
    own = origin_of(url)
    alike = _forms(own, origins)
    return url if own in origins or not alike else alike[0] + url.removeprefix(own)


def twin_hosts(url: str) -> list[str]:
    bare = host_of(url).removeprefix("www.")
    return [bare, f"www.{bare}"]


def _forms(url: str, candidates: Iterable[str]) -> list[str]:
    return [other for other in candidates if Form.of(other) == Form.of(url)]
