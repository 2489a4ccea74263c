"""A focused crawl learns only between rounds, so its rounds start small, and grow with what it knows."""

from crawlround.frontier.focus.examples import example_urls
from crawlround.work.context import StageContext

_FEWEST = 25
_GROWTH, _GROWTH_WITHOUT_LIMITS = 1 / 3, 9  # what a round adds, as a multiple of the pages visited


def first_visits_while_learning(context: StageContext, pages_left: int | None) -> int:
    """Recrawls are not limited. `pages_left` is what `--max-pages` leaves."""
    settings = context.settings
    assert settings.focus
    if not (settings.focus.about or context.base.rounds):
        return len(example_urls(settings))  # nothing else can be judged before them
    visited = sum(count for status, count in context.base.urls.items() if status not in ("queued", "skipped"))
    if budget := settings.budget.pages or (pages_left and visited + pages_left):
        most = max(_FEWEST, budget // 16)
        return min(max(_FEWEST, int(visited * _GROWTH), budget // 64), most, -(-budget // 4))
    # Where all will soon be fetched anyway, many rounds would cost more than a good order gains.
    is_limited = settings.budget.per_site or settings.politeness.delay or settings.scope.follow == "any"
    return max(_FEWEST, int(visited * (_GROWTH if is_limited else _GROWTH_WITHOUT_LIMITS)))
