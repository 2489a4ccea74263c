"""Which figures are charted across rounds, and where their bars go. templates/parts.html draws them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

from crawlround.causes import Cause
from crawlround.dashboard import formats
from crawlround.pipeline import STAGES

Figures = Mapping[str, Any]
Series = tuple[str, str, Callable[[Figures], float | None]]  # label, colour, its value in a round

_FEWEST_SLOTS = 8  # or the bars of a young crawl would be as wide as the chart
_STAGE_COLOURS = ("grey", "teal", "blue", "green", "purple", "amber", "red", "pink")


@dataclass
class Column:
    """Lengths are percentages of the plot, from its top left corner."""

    x: float
    width: float
    tip: str
    bars: list[tuple[str, float, float]]  # colour, y, height


@dataclass
class Chart:
    title: str
    latest: str  # the newest round's total
    ceiling: str
    legend: list[tuple[str, str]]
    columns: list[Column]


def round_charts(rounds: list[dict[str, Any]], delay: float) -> list[Chart]:
    """`delay` is the crawl's, between two requests to a host."""
    if not rounds:
        return []

    def chart(title: str, *series: Series, unit: Callable[[Any], str] = formats.number, top: float = 0) -> Chart:
        return _stacked(title, rounds, series, unit, top)

    stages = [(stage, colour, _part("seconds", stage)) for stage, colour in zip(STAGES, cycle(_STAGE_COLOURS))]
    on_topic = ("of the pages read", "green", lambda figures: figures.get("on_topic"))
    has_focus = any("on_topic" in figures for figures in rounds)
    return [
        *([chart("On topic", on_topic, unit=formats.percent, top=1)] if has_focus else []),
        chart(
            "Pages fetched",
            ("downloaded", "blue", _part("outcomes", "ok")),
            ("unchanged", "teal", _part("outcomes", "unchanged")),
        ),
        chart("Fetch rate", ("requests a second", "blue", partial(_rate, delay))),
        chart("Frontier", ("URLs waiting", "grey", _part("urls", "queued"))),
        chart(
            "Corpus changes",
            ("added", "green", _part("changes", "added")),
            ("changed", "blue", _part("changes", "changed")),
            ("removed", "red", _part("changes", "removed")),
        ),
        chart("Duplicates", ("found in the round", "purple", lambda figures: figures.get("duplicates", 0))),
        chart(
            "Errors",
            ("failed", "red", _part("outcomes", "failed")),
            ("to retry", "amber", _part("outcomes", "retry")),
            ("host unreachable or paused", "purple", _unreachable),
            ("gone", "grey", _part("outcomes", "gone")),
        ),
        chart(
            "DNS hit rate",
            ("names found in the cache", "teal", lambda figures: figures.get("dns_hit_rate")),
            unit=formats.percent,
            top=1,
        ),
        chart("Time in stages", *stages, unit=formats.duration),
    ]


def _part(group: str, name: str) -> Callable[[Figures], float]:
    return lambda figures: figures.get(group, {}).get(name, 0)


def _unreachable(figures: Figures) -> float:
    """URLs that were put off for their host's sake, and not for lack of time."""
    return max(0, _part("outcomes", "deferred")(figures) - _part("causes", Cause.OUT_OF_TIME)(figures))


def _rate(delay: float, figures: Figures) -> float | None:
    """A fetch ends with its last answer, but that request uses up its host's delay too. One request has no rate."""
    seconds, requests = figures.get("seconds", {}).get("fetch"), figures.get("requests", 0)
    return requests / (seconds + delay) if seconds and requests != 1 else None


def _stacked(
    title: str, rounds: list[dict[str, Any]], series: tuple[Series, ...], unit: Callable[[Any], str], top: float
) -> Chart:
    table = [[value(figures) for *_, value in series] for figures in rounds]
    totals = [None if None in row else sum(filter(None, row)) for row in table]
    top = top or _round_up(max(total or 0 for total in totals))
    slot = 100 / max(len(rounds), min(_FEWEST_SLOTS, 2 * len(rounds)))
    margin = (100 - slot * len(rounds)) / len(rounds)
    columns = []
    for place, (figures, row) in enumerate(zip(rounds, table, strict=True)):
        tip, bars, y = [f"Round {figures['round']}, {formats.moment(figures['committed_at'])}"], [], 100.0
        for (label, colour, _), value in zip(series, row, strict=True):
            tip.append(f"{label}: {unit(value)}")
            if value:
                y -= (height := 100 * value / top)
                bars.append((colour, round(y, 2), round(height, 2)))
        columns.append(Column(round(place * (slot + margin) + margin / 2, 2), round(slot, 2), "\n".join(tip), bars))
    return Chart(title, unit(totals[-1]), unit(top), [(label, colour) for label, colour, _ in series], columns)


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * power >= value * (1 - 1e-9))
