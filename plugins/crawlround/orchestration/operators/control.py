"""The small tasks that judge a run and clear up after it. None of them starts Spark."""

from typing import Any

from airflow.providers.common.compat.sdk import AirflowSkipException
from airflow.sdk import BaseOperator, Context

from crawlround.causes import Cause
from crawlround.config.model import Settings
from crawlround.orchestration import announcements
from crawlround.orchestration.operators.reasons import BEGAN, fail, own_work
from crawlround.orchestration.operators.stages import StageOperator, last_round_of
from crawlround.orchestration.plan import BACKFILL, Series
from crawlround.orchestration.stores import open_store
from crawlround.orchestration.thresholds import figures_of_run, run_breaches, standing_breaches
from crawlround.orchestration.turns import Turn
from crawlround.pipeline import FIRST
from crawlround.scratch import remove_abandoned
from crawlround.store.commits import Store
from crawlround.store.figures import Figures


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
    """Fails the run over its rounds taken together, or over the back-off that follows. The rounds stay committed."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        limits, plan = self.settings.thresholds, turn.result_of(FIRST.name)
        series, following = Series(**plan["series"]) if plan else turn.series, turn.sibling("next_round")
        figures = figures_of_run(store, turn.owner.id, series.first_commit) if series.first_commit else Figures()
        is_continued = turn.states([following]).get(following) == "success"
        if not is_continued and (found := run_breaches(limits, store, figures)):
            fail(*found, "What the run fetched is committed.")
        began = series.began if plan else turn.result_of(FIRST.name, BEGAN)
        is_live = began and series.precedence != BACKFILL
        is_idle = not series.first_commit
        if is_live and (found := standing_breaches(limits, store, began, is_idle, self.settings.file)):
            fail(*found)
        if is_idle:
            raise AirflowSkipException("This run had no round.")
        verdict = "The run that goes on from here judges them." if is_continued else "No threshold is broken."
        self.log.info("%d of %d attempts gave a page. %s", figures.pages, figures.tried, verdict)


class ReleaseOperator(StoreOperator):
    """Leaves the queue, frees the store if the round did not reach its commit, and clears up."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        turn.give_up()
        self.log.info("This run no longer holds the store, or waits for it.")
        for note in announcements.settle(store, turn.state_of):
            self.log.warning("The asset events of commits %s did not go out. The next run sends them.", note.commits)
        remove_abandoned()


class CheckRunOperator(StoreOperator):
    """The last task. It fails a run that Airflow would call a success, though its work was left undone."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        tasks = [task for task in self.get_flat_relatives(upstream=True) if self._is_own(task, turn)]
        states = turn.states([task.task_id for task in tasks])
        if stopped := _stopped_at(tasks, states, context):
            fail(f"This run was marked as failed, or otherwise stopped, before `{stopped}`.")
        is_archive = turn.series.precedence == BACKFILL and self.settings.backfill.missing == "archive"
        if is_archive and turn.result_of("merge") and states.get(turn.sibling("next_round")) != "success":
            figures = Figures.of(store.record(last_round_of(turn)).figures)
            if missed := figures.causes[Cause.ARCHIVE_FAILED]:
                fail(
                    f"The archive failed to give {missed:,} of the pages ({figures.reasons.most_common(1)[0][0]}).",
                    "Clear this run, or backfill its date again, to fetch the rest.",
                )
        if failed := sorted(task for task, state in states.items() if state == "failed"):
            self.log.info("The run fails at `%s`, whose log gives the reason.", failed[0])
        else:
            self.log.info("No task was stopped from outside, and no work is left undone.")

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
