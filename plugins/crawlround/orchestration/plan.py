"""What a DAG run asks of its round, and what it hands on to the run that continues it."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from crawlround.config.seeds import parse_seed
from crawlround.errors import UsageError
from crawlround.work.request import RoundRequest

CONF_KEY = "continues"
SCHEDULED, TRIGGERED, BACKFILL = range(3)  # the lowest gets the store first


@dataclass(frozen=True)
class Series:
    """The rounds of one logical date: a first run, and those that `continue_for` adds."""

    first_run: str
    precedence: int
    logical_date: float | None
    date: float  # orders the queue for the store: the logical date, else when the run was asked for
    began: float
    position: int = 1

    @property
    def run_id(self) -> str:
        return self.first_run if self.position == 1 else f"{self.first_run[:230]}__round_{self.position}"

    def next(self) -> "Series":
        return replace(self, position=self.position + 1)


def series_of(dag_run: Any, now: float) -> Series:
    if handed_on := (dag_run.conf or {}).get(CONF_KEY):
        # Airflow's "trigger again" copies the conf into a run that is not part of the series.
        series = Series(**handed_on)
        if series.run_id == dag_run.run_id:
            return series
    precedence = {"scheduled": SCHEDULED, "backfill": BACKFILL}.get(dag_run.run_type, TRIGGERED)
    date = (dag_run.logical_date or dag_run.run_after).timestamp()
    return Series(dag_run.run_id, precedence, date if dag_run.logical_date else None, date, now)


def conf_for(series: Series, order: RoundRequest) -> dict[str, Any]:
    return {CONF_KEY: asdict(series), "round_size": order.size}


def order_for(series: Series, run: str, params: Any) -> RoundRequest:
    first = series.position == 1
    return RoundRequest(
        run=run,
        logical_date=series.logical_date,
        replay_if_crawled=first and series.logical_date is not None,
        backfill=series.precedence == BACKFILL,
        extra_seeds=_extra_seeds(params.get("extra_seeds") or []),
        size=params.get("round_size"),
        recrawl_before=None if first else series.began,
    )


def _extra_seeds(lines: list[str]) -> list[str]:
    seeds = {line: parse_seed(line.strip()) for line in lines if line.strip()}
    if wrong := [line for line, url in seeds.items() if url is None]:
        raise UsageError(f"extra_seeds: not an http(s) URL: {', '.join(map(repr, wrong))}")
    return list(dict.fromkeys(url for url in seeds.values() if url))
