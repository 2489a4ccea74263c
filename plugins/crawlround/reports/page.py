"""One page of the corpus, as it is stored."""

from typing import Any

from crawlround.config.seeds import parse_seed
from crawlround.config.text import quoted
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.reports.export import Export, as_dicts, read
from crawlround.store.commits import Commit, Store
from crawlround.store.views import connect
from crawlround.web.routes import route_of
from crawlround.web.urls import look_alikes


def stored_page(
    store: Store, url: str, commit: Commit | None = None, markdown: bool = False, links: bool = True
) -> dict[str, Any] | None:
    """Its row of `documents`. A URL that the crawl does not know may lack its scheme, `www.` or final slash."""
    normalised = parse_seed(url)
    if normalised is None:
        raise UsageError(f"{quoted(url)} is not an http(s) URL.")
    commit = commit or store.latest()
    keys = [text_id(form) for form in (normalised + route_of(url.strip()), normalised, *look_alikes(normalised))]
    with connect(store, commit) as database:
        query = f"SELECT hash, kept, status FROM raw.state WHERE hash IN ({', '.join(map(str, keys))})"
        known = {key: (kept, status) for key, kept, status in database.execute(query).fetchall()}
    for key in (key for key in keys if key in known):
        kept, status = known[key]
        if kept:
            with read(store, Export("documents", markdown=markdown, links=links), commit, f"hash = {key}") as pages:
                return next(as_dicts(pages), None)
        if key in keys[:2] and status not in ("redirected", "duplicate"):
            break
    return None
