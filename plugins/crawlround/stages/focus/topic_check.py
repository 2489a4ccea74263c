"""Stops a crawl whose focus has nothing to go by, before it spends its budget blindly."""

from crawlround.errors import UsageError
from crawlround.frontier.focus.examples import example_forms
from crawlround.ids import text_id
from crawlround.stages.focus.topic_table import read_topic
from crawlround.store.selection import Wanted
from crawlround.web.urls import host_of
from crawlround.work.context import StageContext

_WITHOUT_A_PAGE = ("gone", "failed", "blocked", "skipped")


def require_topic(context: StageContext) -> None:
    """For a focus of examples alone."""
    forms = example_forms(context.settings)
    wanted = Wanted.among("hash", map(text_id, forms), (text_id(host_of(url)) for url in forms))
    examples = context.stored("state").find(wanted, ["status", "due", "reason"]).to_pylist()
    if not examples or any(row["status"] not in _WITHOUT_A_PAGE for row in examples):
        return
    is_asked_again = any(row["due"] is not None and row["due"] <= context.plan.started_at for row in examples)
    if not is_asked_again and context.paths("topic") and read_topic(context.files, context.paths("topic")).is_empty:
        raise UsageError(
            f"No URL in focus.examples gave a page ({examples[0]['reason']}), so the crawl has no topic. "
            "Correct them, add focus.about, or have them asked for again with `crawlround refetch`."
        )
