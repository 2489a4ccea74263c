"""The table `visits`: what became of each page, for the stages after `parse`."""

from crawlround.stages.work import Step

# A capture from an archive counts only if it is one, and only if nothing newer is held.
_FROM_AN_ARCHIVE = {
    "held": "LEFT JOIN state s ON v.hash = s.hash",
    "applies": "v.fate NOT IN ('deferred', 'retry', 'failed') AND v.fetched_at >= coalesce(s.visited_at, 0)",
}


def write_visits(step: Step) -> None:
    values: dict = _FROM_AN_ARCHIVE if step.plan.archive_date is not None else {"held": "", "applies": "true"}
    step.write("visits", **values)
