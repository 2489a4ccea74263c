"""A focused crawl learns only between rounds, so its rounds start small, and grow with what it knows."""

from crawlround.frontier.focus.examples import example_urls
from crawlround.work.context import StageContext

_FEWEST = 25
_GROWTH = 3  # a round adds at most a third to the pages visited
_ROUNDS_IN_A_BUDGET, _IN_A_SMALL_BUDGET = 16, 4


def first_visits_while_learning(context: StageContext) -> int:
    """Recrawls are not limited."""
    settings = context.settings
    assert settings.focus
    if not (settings.focus.about or context.base.rounds):
        return len(example_urls(settings))  # nothing else can be judged before them
    visited = sum(count for status, count in context.base.urls.items() if status not in ("queued", "skipped"))
    size = max(_FEWEST, visited // _GROWTH)
    if budget := settings.budget.pages:
        size = min(size, max(_FEWEST, budget // _ROUNDS_IN_A_BUDGET), -(-budget // _IN_A_SMALL_BUDGET))
    return size
