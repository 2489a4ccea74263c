"""One page of the corpus, as it is stored."""

from typing import Any

from crawlround.ids import text_id
from crawlround.reports.export import Export, as_dicts, read
from crawlround.reports.typed_urls import known_forms, normalised
from crawlround.store.commits import Commit, Store
from crawlround.store.views import connect
from crawlround.web.routes import route_of


def stored_page(
    store: Store, url: str, commit: Commit | None = None, markdown: bool = False, links: bool = True
) -> dict[str, Any] | None:
    """Its row of `documents`. A loosely typed URL gives the page that was meant."""
    commit = commit or store.latest()
    key = _kept_form(store, commit, normalised(url), route_of(url.strip()))
    if key is None:
        return None
    with read(store, Export("documents", markdown=markdown, links=links), commit, f"hash = {key}") as pages:
        return next(as_dicts(pages), None)


def _kept_form(store: Store, commit: Commit, url: str, route: str) -> int | None:
    with connect(store, commit) as database:

        def state_of(form: str) -> tuple[bool, str] | None:
            return database.execute("SELECT kept, status FROM raw.state WHERE hash = ?", [text_id(form)]).fetchone()

        for form in dict.fromkeys((url + route, url)):
            kept, status = state_of(form) or (False, None)
            if kept:
                return text_id(form)
            if status not in (None, "redirected", "duplicate"):
                return None
        best = next(iter(known_forms(database, url + route)), None)
        return text_id(best) if best and (state_of(best) or [False])[0] else None
