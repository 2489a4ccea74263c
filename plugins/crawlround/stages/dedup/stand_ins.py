"""Answers that only other answers show to be no page: a site's "not found" page, and a redirect to an error."""

from typing import Any

import numpy as np

from crawlround.store.commits import Kind
from crawlround.store.parquet import read_batches
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
_TEMPORARY = (302, 303, 307)
# For a target that is not fetched, or that is served with 200, only its address can tell.
_OF_TROUBLE = (
    "(^|[^a-z])(errors?|50[0-4]|outage|maintenance|wartung|unavailable|offline|sorry|queue|waiting.?room|captcha"
    "|challenge)([^a-z0-9]|$)"
)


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
        if context.write("detours", _SQL["detours"], retries=context.settings.fetch.retries, **values):
            context.write("page_outcomes", _SQL["outcomes_after_detours"])
            context.write("new_edges", "SELECT * FROM new_edges WHERE source NOT IN (SELECT seq FROM detours)")
