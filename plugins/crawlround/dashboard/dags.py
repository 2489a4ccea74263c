"""What the dashboard learns from Airflow about a DAG."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crawlround.config.model import Settings


@dataclass(frozen=True)
class Dag:
    id: str
    crawls: Mapping[str, Settings] = field(default_factory=dict)  # by name
    problem: str | None = None  # with its crawl file
    is_paused: bool = False
    next_run_at: float | None = None
    last_run_state: str | None = None  # Airflow's word for it
    last_run_at: float | None = None
