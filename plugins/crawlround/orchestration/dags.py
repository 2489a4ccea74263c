"""Builds DAGs and task groups from crawl files. Runs whenever Airflow parses: no Spark, and no store is opened."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, BaseOperator, Param, TaskGroup, chain, get_parsing_context

from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.config.operation import Thresholds
from crawlround.errors import UsageError
from crawlround.orchestration.assets import alias_for, crawl_asset
from crawlround.orchestration.catalogue import Broken, Entry, read_catalogue
from crawlround.orchestration.operators.broken import OWN_ID, BrokenCrawlOperator
from crawlround.orchestration.operators.continuing import MoreRoundsOperator, NextRoundOperator
from crawlround.orchestration.operators.control import (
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
    dags, running = _Dags(read_catalogue(folder), options), get_parsing_context()
    # Each task parses the DAG file again, and needs only its own DAG.
    dags.update({dag_id: dags[dag_id] for dag_id in dags.entries if not running.task_id or dag_id == running.dag_id})
    return dags


class _Dags(dict[str, DAG]):
    """Builds a DAG that was left out, should the DAG file ask for it by its id."""

    def __init__(self, entries: list[Entry], options: dict[str, Any]) -> None:
        self.entries, self._options = {entry.dag_id: entry for entry in entries}, options

    def __missing__(self, dag_id: str) -> DAG:
        entry = self.entries[dag_id]
        crawl = entry.crawl
        if isinstance(crawl, Settings):
            try:
                return self.setdefault(dag_id, _crawl_dag(dag_id, entry.file, crawl, self._options))
            except Exception as error:  # whatever Airflow refuses in one DAG would switch off all of them
                problem = str(error) if isinstance(error, UsageError) else f"{entry.file}: Airflow refuses it: {error}"
                crawl = Broken(problem, crawl.schedule, crawl.owner, crawl.tags)
        return self.setdefault(dag_id, _broken_dag(dag_id, entry.file, crawl, self._options))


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


def _labelled(options: dict[str, Any], crawl: Settings | Broken, *tags: str) -> dict[str, Any]:
    owner = {"owner": _printable(crawl.owner)[:200]} if crawl.owner else {}
    return options | {
        "default_args": TASK_DEFAULTS | options.get("default_args", {}) | owner,
        "tags": ["crawlround", *tags, *options.get("tags", ()), *map(_printable, crawl.tags)],
    }


def _printable(text: str) -> str:
    """Airflow's database takes no NUL and no half of a character, as the name of a file may have."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)


def _crawl_dag(dag_id: str, file: Path, settings: Settings, options: dict[str, Any]) -> DAG:
    require_lasting_store(settings, file)
    own: dict[str, Any] = {
        "description": f"One round of the crawl in {_printable(file.name)}",
        "doc_md": f"Each run is one round of the crawl in `{_printable(file.name)}`, "
        "or replays the rounds of its logical date.",
    }
    arguments = _defaults(settings.schedule) | own | _labelled(options, settings)
    arguments["auto_register"] = False
    with DAG(dag_id, **arguments) as dag:
        _add_round(settings, continues=bool(settings.continue_for))
        # After the tasks, which get the DAG's params when they run. Copies in each would make parsing thrice as slow.
        dag.params.update({name: param for name, param in _trigger_form().items() if name not in dag.params})
        dag.validate()
        dag.auto_register = options.get("auto_register", True)  # only now, so that Airflow finds no half-built DAG
    return dag


def _broken_dag(dag_id: str, file: Path, crawl: Broken, options: dict[str, Any]) -> DAG:
    """An import error would switch off every DAG of the same Python file, so the error gets a DAG of its own.

    Nothing is logged: each task parses the DAG file again, so the line would be in the logs of every crawl.
    """
    problem = _printable(crawl.problem.replace(f"{file.parent}/", ""))
    own: dict[str, Any] = {
        "dag_display_name": f"{dag_id} (broken crawl file)",
        "description": problem[:1000],
        "doc_md": f"**{_printable(file.name)} cannot be used.**\n\n"
        + "".join(f"    {x}\n" for x in problem.splitlines()),
    }
    schedule, running = crawl.schedule, get_parsing_context()
    with DAG(dag_id, **(_defaults(schedule) | _labelled(options, crawl, "broken") | own)) as dag:
        BrokenCrawlOperator(task_id=(running.dag_id == dag_id and running.task_id) or OWN_ID, problem=problem)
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
    tasks: dict[str, BaseOperator] = {
        FIRST.name: GenerateOperator(
            task_id=FIRST.name, settings=settings, outlets=[alias_for(settings.name, FIRST.name)]
        )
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
        alias = alias_for(settings.name, "more_rounds")
        afterwards.append(MoreRoundsOperator(task_id="more_rounds", settings=settings, outlets=[alias]))
        afterwards.append(NextRoundOperator(task_id="next_round", settings=settings))
    if settings.thresholds != Thresholds():
        # Also after a skip: nothing may be due because the site is in back-off.
        afterwards.append(ThresholdsOperator(task_id="check_thresholds", settings=settings, trigger_rule="none_failed"))
    # A teardown runs however the tasks before it ended, and has no say in the state of the run.
    release = ReleaseOperator(task_id="release", settings=settings).as_teardown()
    check = CheckRunOperator(task_id="check_run", settings=settings).as_teardown(on_failure_fail_dagrun=True)

    chain(merge, *afterwards, release, check)
    for name in settings.sinks:
        sync = SyncOperator(task_id=f"sync_{name}", settings=settings, sink=name)
        sync.set_upstream([merge, *afterwards[:1]] if continues else merge)
    # When one branch fails, `merge` is given up at once, while the other may still be at work.
    release.set_upstream([tasks[name] for name in LAST.after])
