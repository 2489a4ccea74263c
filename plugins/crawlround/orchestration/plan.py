"""What a DAG run asks of its round, and what it hands on to the run that continues it."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, tzinfo
from typing import Any

from croniter import croniter

from crawlround.orchestration.form import Form
from crawlround.stages.request import RoundRequest

CONF_KEY = "continues"
SCHEDULED, TRIGGERED, BACKFILL = range(3)  # the lowest gets the store first
CONTINUED = TRIGGERED + 0.5  # a live run's later rounds


@dataclass(frozen=True)
class Series:
    """The rounds of one logical date: a first run, and those that `continue_for` adds."""

    first_run: str
    precedence: int
    logical_date: float | None
    date: float  # orders the queue for the store: the logical date, else when the run was asked for
    began: float
    position: int = 1
    times_cleared: int = 0  # the first run; the runs that followed it before must not stand in the way
    first_commit: int = 0  # earlier ones under the same run's name are from before it was cleared

    @property
    def run_id(self) -> str:
        again = f"_again_{self.times_cleared}" if self.times_cleared else ""
        return self.first_run if self.position == 1 else f"{self.first_run[:220]}__round_{self.position}{again}"

    @property
    def standing(self) -> float:
        """In the queue for the store."""
        return self.precedence if self.position == 1 else max(self.precedence, CONTINUED)

    def next(self) -> "Series":
        return replace(self, position=self.position + 1)


def first_run_of(run: str) -> str:
    """From the name under which any round of a series is recorded."""
    return re.sub(r"(__round_\d+(_again_\d+)?)?(\+\d+)?$", "", run, count=1)


def series_of(dag_run: Any, now: float) -> Series:
    if handed_on := (dag_run.conf or {}).get(CONF_KEY):
        # Airflow's "trigger again" copies the conf into a run that is not part of the series.
        series = Series(**handed_on)
        if series.run_id == dag_run.run_id:
            return series
    precedence = {"scheduled": SCHEDULED, "backfill": BACKFILL}.get(dag_run.run_type, TRIGGERED)
    date = (dag_run.logical_date or dag_run.run_after).timestamp()
    logical_date = date if dag_run.logical_date else None
    return Series(dag_run.run_id, precedence, logical_date, date, now, times_cleared=dag_run.clear_number)


def end_of_interval(dag_run: Any, schedule: object, zone: tzinfo) -> float | None:
    """When the next scheduled date begins. Airflow 3's usual timetables give a run an interval of no length."""
    start, end = dag_run.logical_date, dag_run.data_interval_end
    if end and end > start:
        return float(end.timestamp())
    if isinstance(schedule, timedelta):
        return float((start + schedule).timestamp())
    cron = "0 0 1 */3 *" if schedule == "@quarterly" else getattr(schedule, "expression", schedule)
    if isinstance(cron, str) and croniter.is_valid(cron):
        return float(croniter(cron, datetime.fromtimestamp(start.timestamp(), zone)).get_next(float))
    return None


def conf_for(series: Series, round_request: RoundRequest) -> dict[str, Any]:
    return {CONF_KEY: asdict(series), "round_size": round_request.size}


def request_for(series: Series, run: str, form: Form) -> RoundRequest:
    first = series.position == 1
    return RoundRequest(
        run=run,
        logical_date=series.logical_date,
        replay_if_crawled=first and series.logical_date is not None,
        backfill=series.precedence == BACKFILL,
        extra_seeds=form.extra_seeds if first else [],
        size=form.round_size,
        recrawl_before=None if first else series.began,
    )
