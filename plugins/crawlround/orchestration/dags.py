"""Builds DAGs and task groups from crawl files. Runs whenever Airflow parses: no Spark, and no store is opened."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, AssetAlias, BaseOperator, Param, TaskGroup, chain

from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.config.operation import Thresholds
from crawlround.errors import UsageError
from crawlround.orchestration.assets import crawl_asset
from crawlround.orchestration.catalogue import Broken, read_catalogue
from crawlround.orchestration.operators.continuing import MoreRoundsOperator, NextRoundOperator
from crawlround.orchestration.operators.control import (
    BrokenCrawlOperator,
    CheckRunOperator,
    ReleaseOperator,
    ThresholdsOperator,
)
from crawlround.orchestration.operators.sinks import SyncOperator
from crawlround.orchestration.operators.stages import GenerateOperator, MergeOperator, StageOperator
from crawlround.orchestration.stores import require_lasting_store
from crawlround.pipeline import FIRST, LAST, STAGES

BEFORE_THE_WEB = datetime(1971, 1, 1)  # naive, so that schedules follow Airflow's default time zone
TASK_DEFAULTS = {"retries": 2, "retry_delay": timedelta(seconds=30)}
# What the dashboard has no use for, and may hold a password.
NOT_FOR_THE_DASHBOARD: dict[str, Any] = {
    "network": True,
    "backfill": True,
    "sinks": {"__all__": {"options"}},
    "spark": {"conf", "stages"},
    "parse": {"tika_url"},
}


def crawl_dags(folder: str | Path, **options: Any) -> dict[str, DAG]:
    """One DAG for each crawl file in `folder`, or in the folder that CRAWLROUND_CRAWLS names, by DAG id.

    `options` go to each `DAG`: `default_args`, `on_failure_callback`, `tags` and the like.
    """
    dags = {}
    for entry in read_catalogue(folder):
        crawl = entry.crawl
        if isinstance(crawl, Settings):
            try:
                require_lasting_store(crawl, entry.file)
            except UsageError as error:
                crawl = Broken(str(error), crawl.schedule)
        if isinstance(crawl, Broken):
            dags[entry.dag_id] = _broken_dag(entry.dag_id, entry.file, crawl, options)
        else:
            dags[entry.dag_id] = _crawl_dag(entry.dag_id, entry.file, crawl, options)
    return dags


def crawl_round(crawl_file: str | Path, group_id: str | None = None, **options: Any) -> TaskGroup:
    """One round of a crawl, as a group of tasks in the DAG being defined. `options` go to the `TaskGroup`."""
    settings = load(Path(crawl_file))
    require_lasting_store(settings, Path(crawl_file))
    with TaskGroup(group_id or f"crawl_{settings.name}".replace(".", "_"), **options) as group:
        _add_round(settings, continues=False)
    return group


def _defaults(schedule: str | None) -> dict[str, Any]:
    # Runs take turns by the store's lock. Airflow's own limit must leave room for a scheduled run to join the queue.
    at_once = 1 if schedule == "@continuous" else 8
    # Without a start date, a daily crawl that is unpaused at noon would do nothing until midnight.
    start = {} if schedule in (None, "@once", "@continuous") else {"start_date": BEFORE_THE_WEB}
    return start | {"schedule": schedule, "catchup": False, "max_active_runs": at_once, "is_paused_upon_creation": True}


def _crawl_dag(dag_id: str, file: Path, settings: Settings, options: dict[str, Any]) -> DAG:
    own: dict[str, Any] = {
        "description": f"One round of the crawl in {file.name}",
        "doc_md": f"Each run is one round of the crawl in `{file.name}`, or replays the rounds of its logical date.",
    }
    options = options | {
        "default_args": TASK_DEFAULTS | options.get("default_args", {}),
        "params": _trigger_form() | options.get("params", {}),
        "tags": ["crawlround", *options.get("tags", ())],
    }
    with DAG(dag_id, **(_defaults(settings.schedule) | own | options)) as dag:
        _add_round(settings, continues=bool(settings.continue_for))
    return dag


def _broken_dag(dag_id: str, file: Path, crawl: Broken, options: dict[str, Any]) -> DAG:
    """An import error would switch off every DAG of the same Python file, so the error gets a DAG of its own.

    Nothing is logged: each task parses the DAG file again, so the line would be in the logs of every crawl.
    """
    own: dict[str, Any] = {
        "dag_display_name": f"{dag_id} (broken crawl file)",
        "description": crawl.problem[:1000],
        "doc_md": f"**{file.name} cannot be used.**\n\n" + "".join(f"    {x}\n" for x in crawl.problem.splitlines()),
        "tags": ["crawlround", "broken", *options.get("tags", ())],
    }
    with DAG(dag_id, **(_defaults(crawl.schedule) | options | own)) as dag:
        BrokenCrawlOperator(task_id="read_crawl_file", problem=crawl.problem)
    return dag


def _trigger_form() -> dict[str, Param]:
    return {
        "extra_seeds": Param(
            [],
            type=["array", "null"],
            items={"type": "string"},
            title="Extra seeds",
            description="URLs to crawl besides those of the crawl file, one on each line.",
        ),
        "round_size": Param(
            None,
            type=["integer", "null"],
            minimum=1,
            title="Round size",
            description="The most pages to fetch in this round. Empty: round.size of the crawl file.",
        ),
    }


def _add_round(settings: Settings, continues: bool) -> None:
    # Through an alias, a task can update an asset only when it has something to say.
    seldom = AssetAlias(f"crawl_{settings.name}_from_generate")
    tasks: dict[str, BaseOperator] = {
        FIRST.name: GenerateOperator(task_id=FIRST.name, settings=settings, outlets=[seldom])
    }
    for name in list(STAGES)[1:-1]:
        tasks[name] = StageOperator(task_id=name, settings=settings)
    merge = tasks[LAST.name] = MergeOperator(
        task_id=LAST.name,
        settings=settings,
        outlets=[crawl_asset(settings.name)],
        doc_json=settings.model_dump_json(exclude_unset=True, exclude=NOT_FOR_THE_DASHBOARD),  # see plugin_crawls
    )
    for stage in STAGES.values():
        tasks[stage.name].set_upstream([tasks[name] for name in stage.after])
    afterwards: list[BaseOperator] = []
    if continues:
        alias = AssetAlias(f"crawl_{settings.name}_from_more_rounds")
        afterwards.append(MoreRoundsOperator(task_id="more_rounds", settings=settings, outlets=[alias]))
    if settings.thresholds != Thresholds():
        # Also after a skip: nothing may be due because the site is in back-off.
        afterwards.append(ThresholdsOperator(task_id="check_thresholds", settings=settings, trigger_rule="none_failed"))
    if continues:
        afterwards.append(NextRoundOperator(task_id="next_round", settings=settings))
    # A teardown runs however the tasks before it ended, and has no say in the state of the run.
    release = ReleaseOperator(task_id="release", settings=settings).as_teardown()
    check = CheckRunOperator(task_id="check_run", settings=settings).as_teardown(on_failure_fail_dagrun=True)

    chain(merge, *afterwards, release, check)
    for name in settings.sinks:
        sync = SyncOperator(task_id=f"sync_{name}", settings=settings, sink=name)
        sync.set_upstream([merge, *afterwards[:1]] if continues else merge)
    # When one branch fails, `merge` is given up at once, while the other may still be at work.
    release.set_upstream([tasks[name] for name in LAST.after])
