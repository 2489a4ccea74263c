"""Finds mistakes in the strategy and the focus before any round. A user's strategy is tried on an empty table."""

import re

import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.frontier.strategies import BUILT_IN, COLUMNS, strategy_named
from crawlround.store.schemas import LONG, QUEUE

_NEEDS_A_TOPIC = 'needs a topic. Add one, such as `focus: {about: "railways and trains"}`.'
_UNKNOWN_COLUMN = re.compile(r'Referenced (?:column|table) "(.*?)" (?:was )?not found').search


def check_strategy(settings: Settings) -> None:
    _check_focus(settings)
    order = strategy_named(settings.strategy, settings.folder).order
    if settings.strategy in BUILT_IN:
        return
    from crawlround.engines.embedded import objection_to  # DuckDB is slow to import

    schema = pa.schema([(name, LONG) if name == "host_waiting" else QUEUE.field(name) for name in COLUMNS])
    objection = objection_to(f"SELECT row_number() OVER (ORDER BY {order}, seq) FROM waiting", "waiting", schema)
    if objection and (unknown := _UNKNOWN_COLUMN(objection)):
        raise UsageError(
            f"strategy: {settings.strategy} orders by {unknown[1]!r}, which is no column. "
            f"It can use {', '.join(COLUMNS)}."
        )
    if objection and settings.engine != "spark":  # Spark has functions that DuckDB lacks
        raise UsageError(f"strategy: the `order` of {settings.strategy} is no valid ORDER BY list. {objection}")


def _check_focus(settings: Settings) -> None:
    if settings.focus is None:
        if settings.strategy == "focus":
            raise UsageError(f"strategy: focus {_NEEDS_A_TOPIC}")
        if settings.has_min_relevance:
            raise UsageError(f"keep.min_relevance {_NEEDS_A_TOPIC}")
    elif not (settings.focus.examples or settings.embedding.model):
        from crawlround.frontier.focus.words import terms_in

        if not terms_in("en").of(settings.focus.about or ""):
            raise UsageError("focus.about has only the commonest words. Name what the pages should be about.")
