"""Answers that only other answers show to be no page: a site's "not found" page, and a redirect to an error."""

import re
from typing import Any

import numpy as np

from crawlround.parse.error_notices import BRIEF, tells_of_an_error
from crawlround.parse.model import ParsedPage
from crawlround.store.commits import Kind
from crawlround.store.parquet import read_batches
from crawlround.web.urls import origin_of
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles
from crawlround.work.task_writer import TaskWriter

_SQL = SqlFiles(__package__)
_GUESSED = re.compile(r"https?://[^/]+/sitemap\.(?:xml|htm)")  # asked of every site, whether it has one or not
_TEMPORARY = (302, 303, 307)
# For a target that is not fetched, or that is served with 200, only its address can tell.
_OF_TROUBLE = (
    "(^|[^a-z])(errors?|50[0-4]|outage|maintenance|wartung|unavailable|offline|sorry|queue|waiting.?room|captcha"
    "|challenge)([^a-z0-9]|$)"
)


def note_short_page(out: TaskWriter, outcome: dict[str, Any], parsed: ParsedPage) -> None:
    """A page in place of a guessed sitemap shows what the site sends for any address, at no request of its own."""
    url = outcome["url"]
    if outcome["kind"] != "page":
        # Some sites send a real page for any address, and name it as canonical.
        if _GUESSED.fullmatch(url) and (parsed.canonical in (None, url) or "404" in (parsed.canonical or "")):
            out["seen_not_found"].add({"host": outcome["host"], "notice": parsed.notice, "round": outcome["round"]})
    else:
        may_be_missing = outcome["depth"] and "sitemap" not in url  # that real page is mostly the seed
        notice = parsed.notice if may_be_missing else None
        out["short_pages"].add(
            {"hash": outcome["hash"], "host": outcome["host"], "notice": notice, "gist": parsed.gist}
        )
        if sum(map(len, parsed.blocks)) <= BRIEF:
            is_error = tells_of_an_error(parsed, url.removeprefix(origin_of(url)))
            out["brief_pages"].add({"hash": outcome["hash"], "brief": parsed.gist, "is_error": is_error})


def unmask_stand_ins(context: StageContext) -> None:
    """Corrects `page_outcomes`. parse.stand_ins has dealt with those that give themselves away."""
    if context.paths("short_pages") and (context.paths("not_found") or context.paths("seen_not_found")):
        context.write("page_outcomes", _SQL["soft_404s"])
    _fail_detours(context)


def _fail_detours(context: StageContext) -> None:
    """A temporary redirect to an error says that the site is in trouble, not that the page has moved."""
    if context.plan.kind != Kind.ROUND or context.plan.archive_date is not None:
        return
    statuses = read_batches(context.files, context.paths("round_outcomes"), ["http_status"], 1 << 17)
    if any(np.isin(batch["http_status"].to_numpy(zero_copy_only=False), _TEMPORARY).any() for batch in statuses):
        values: dict[str, Any] = {"temporary": ", ".join(map(str, _TEMPORARY)), "of_trouble": _OF_TROUBLE}
        if context.write("detours", _SQL["detours"], split=False, retries=context.settings.fetch.retries, **values):
            context.write("page_outcomes", _SQL["outcomes_after_detours"])
            context.write("new_edges", "SELECT * FROM new_edges WHERE source NOT IN (SELECT seq FROM detours)")
