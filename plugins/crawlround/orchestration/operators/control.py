"""The small tasks that judge a run and clear up after it. None of them starts Spark."""

from typing import Any

from airflow.providers.common.compat.sdk import AirflowFailException, AirflowSkipException
from airflow.sdk import BaseOperator, Context

from crawlround.causes import Cause
from crawlround.config.model import Settings
from crawlround.orchestration.operators.stages import BEGAN, StageOperator, last_round_of, own_work
from crawlround.orchestration.plan import BACKFILL
from crawlround.orchestration.stores import open_store
from crawlround.orchestration.thresholds import breaches, standing_breaches
from crawlround.orchestration.turns import Turn
from crawlround.pipeline import FIRST
from crawlround.store.commits import Store


class StoreOperator(BaseOperator):
    """A task that reads the crawl's store, and does not hold it."""

    def __init__(self, *, settings: Settings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = settings

    def execute(self, context: Context) -> None:
        with own_work(context):
            store = open_store(self.settings)
            self._run(store, Turn(store, context), context)

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        raise NotImplementedError


class ThresholdsOperator(StoreOperator):
    """Fails the run over a bad round, or over the back-off that follows one. The round stays committed."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        limits, plan = self.settings.thresholds, turn.result_of(FIRST.name)
        if plan:
            commit = store.record(last_round_of(turn))
            if commit.kind == "round" and (found := breaches(limits, commit.figures)):
                raise AirflowFailException(f"Round {commit.rounds} was committed, but: {' '.join(found)}")
        began = plan["series"]["began"] if plan else turn.result_of(FIRST.name, BEGAN)
        is_live = began and turn.series.precedence != BACKFILL
        if is_live and (found := standing_breaches(limits, store, began, is_idle=not plan)):
            raise AirflowFailException(" ".join(found))
        if not plan:
            raise AirflowSkipException("This run had no round.")


class ReleaseOperator(StoreOperator):
    """Leaves the queue, and frees the store if the round did not reach its commit."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        turn.give_up()


class CheckRunOperator(StoreOperator):
    """The last task. It fails a run that Airflow would call a success, though its work was left undone."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        tasks = [task for task in self.get_flat_relatives(upstream=True) if self._is_own(task, turn)]
        states = turn.states([task.task_id for task in tasks])
        if stopped := _stopped_at(tasks, states, context):
            raise AirflowFailException(f"This run was marked as failed, or otherwise stopped, before `{stopped}`.")
        is_archive = turn.series.precedence == BACKFILL and self.settings.backfill.missing == "archive"
        if is_archive and turn.result_of("merge") and states.get(turn.sibling("next_round")) != "success":
            figures = store.record(last_round_of(turn)).figures
            if figures.get("archive") and (missed := figures["causes"].get(Cause.ARCHIVE_FAILED)):
                raise AirflowFailException(
                    f"The archive failed to give {missed:,} of the pages ({figures['reasons'][0][0]}). "
                    "Clear this run, or backfill its date again, to fetch the rest."
                )

    def _is_own(self, task: Any, turn: Turn) -> bool:
        is_sibling = task.task_id == turn.sibling(task.task_id.rpartition(".")[2])
        return is_sibling and isinstance(task, StageOperator | StoreOperator) and not task.is_teardown


def _stopped_at(tasks: list[Any], states: dict[str, str | None], context: Context) -> str | None:
    """Marking a run that has a teardown only skips its waiting tasks, and skipped tasks count as a success."""

    def ended_by_itself(task: Any) -> bool:
        return context["ti"].xcom_pull(task_ids=task.task_id, key=BEGAN) is not None

    stopped = [
        task.task_id
        for task in tasks
        if states.get(task.task_id) == "skipped"
        # After a task of the user's, which may be a branch, or after a skipped one, a skip is in order.
        and all(states.get(earlier, "skipped") != "skipped" for earlier in task.upstream_task_ids)
        and not ended_by_itself(task)
    ]
    if not stopped:
        return None
    if "failed" not in states.values():
        succeeded = [task for task in tasks if states.get(task.task_id) == "success"]
        if not all(map(ended_by_itself, succeeded)):
            return None  # it was marked as a success, and so was the task that was running
    return str(min(stopped))


class BrokenCrawlOperator(BaseOperator):
    ui_color = "#f8d7da"

    def __init__(self, *, problem: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.problem = problem

    def execute(self, context: Context) -> None:
        raise AirflowFailException(self.problem)
