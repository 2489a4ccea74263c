"""The operators of a round's stages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException, AirflowSkipException
from airflow.sdk import Context

from crawlround.config.model import Settings
from crawlround.errors import CrawlError, UsageError
from crawlround.orchestration import ledger
from crawlround.orchestration.assets import crawl_asset, event_extra
from crawlround.orchestration.connections import find_connection
from crawlround.orchestration.jobs import PROGRAM, Job, prepared_job
from crawlround.orchestration.plan import BACKFILL, end_of_interval, order_for
from crawlround.orchestration.spark import StageHook
from crawlround.orchestration.stores import open_store, store_variables
from crawlround.orchestration.turns import Turn
from crawlround.pipeline import FIRST, LAST, STAGES
from crawlround.store.commits import Store

BEGAN = "began"  # the key of an XCom that only a task which ended by itself has: the time at which it began


@contextmanager
def plain_errors() -> Iterator[None]:
    """A wrong setting fails the task at once; anything else may be retried."""
    try:
        yield
    except UsageError as error:
        raise AirflowFailException(str(error)) from None
    except CrawlError as error:
        raise AirflowException(str(error)) from None


@contextmanager
def own_work(context: Context) -> Iterator[None]:
    """Also leaves the sign by which `check_run` knows a task's own success or skip from one that was forced on it."""
    began = time.time()
    try:
        with plain_errors():
            yield
    except AirflowSkipException:
        context["ti"].xcom_push(BEGAN, began)
        raise
    context["ti"].xcom_push(BEGAN, began)


def plan_of(turn: Turn) -> dict[str, Any]:
    """What `generate` returned: its `decision`, the `series` that the round belongs to, and the `store` that it saw."""
    plan = turn.result_of(FIRST.name)
    if not plan:
        raise AirflowSkipException("generate has prepared no round in this run.")
    return dict(plan)


def last_round_of(turn: Turn) -> int:
    """The number of the commit that ended this run's last round."""
    result = turn.result_of("more_rounds") or turn.result_of(LAST.name)
    if not result:
        raise AirflowSkipException("This run has committed no round.")
    return int(result["commit"])


class StageOperator(SparkSubmitOperator):
    """Submits the stage that its task is named after, while its DAG run holds the store."""

    template_fields = ()
    ui_color = "#d6ecf3"
    program = PROGRAM

    def __init__(self, *, settings: Settings, **kwargs: Any) -> None:
        super().__init__(application=self.program, conn_id=settings.spark.connection, **kwargs)
        self.settings = settings
        self.stage = self.task_id.rpartition(".")[2]
        self._job: Job | None = None

    def execute(self, context: Context) -> Any:
        with own_work(context):
            store = open_store(self.settings)
            return self._run(store, Turn(store, context), context)

    def on_kill(self) -> None:
        # The provider would end only the JVM, and leave the Python driver, its workers and Tika running.
        if self._job:
            self._job.processes.stop()

    def _run(self, store: Store, turn: Turn, context: Context) -> Any:
        from crawlround.work.plan import Work  # too heavy for every parse of the DAG file

        plan = plan_of(turn)
        ledger.require_same_store(store, plan.get("store"))
        decision = plan["decision"]
        if decision["commit"] <= max(store.numbers(), default=0):
            self.log.info("Commit %d has been made already, so there is nothing to do.", decision["commit"])
            return None
        if decision["action"] == "replay" and STAGES[self.stage].sends_requests:
            self.log.info("A replay sends no request.")
            return None
        if Work(store, decision["commit"]).leaves_out(STAGES[self.stage]):
            self.log.info("This round has nothing for `%s`, so no job is started.", self.stage)
            return None
        with turn.held() as claim:
            ledger.begin(store, decision["commit"] - 1)  # a round that began before an upgrade has none
            secrets = self._secrets() if STAGES[self.stage].needs_logins else {}
            return self._submit(context, self.settings, epoch=claim.epoch, commit=decision["commit"], secrets=secrets)

    def _submit(self, context: Context, settings: Settings, **request: Any) -> dict[str, Any]:
        request |= {"stage": self.stage, "settings": settings.model_dump(mode="json", exclude_unset=True)}
        with prepared_job(request | {"variables": store_variables(settings)}) as job:
            self._job, self._hook = job, None
            try:
                if settings.engine == "embedded":
                    job.run_embedded(self.log.info, self.program)
                else:
                    super().execute(context)
            except (AirflowException, CrawlError):
                if message := job.result().get("error"):
                    raise CrawlError(message) from None
                raise
            finally:
                self._job = None
            return job.result()

    def _get_hook(self) -> StageHook:
        assert self._job
        return StageHook(self.settings, self.stage, self._job, open_store(self.settings), self.conf or {})

    def _announce_through_alias(self, store: Store, context: Context, own_after: int | None = None) -> bool:
        """Sends an event for each commit that is owed one, and says if there was any. The task must then succeed."""
        commits = ledger.take_unannounced(store, own_after)
        for commit in commits:
            extra = event_extra(commit, store.files.root)
            context["outlet_events"][self.outlets[0]].add(crawl_asset(self.settings.name), extra=extra)
        return bool(commits)

    def _secrets(self) -> dict[str, dict[str, str]]:
        secrets = {}
        for connection, key in self.settings.site_connections.items():
            found = find_connection(connection, f"{key}.connection")
            secrets[connection] = {"login": found.login or "", "password": found.password or ""}
        return secrets


class GenerateOperator(StageOperator):
    """Waits for the run's turn, then decides between crawling, resuming, replaying and skipping."""

    def _run(self, store: Store, turn: Turn, context: Context) -> dict[str, Any] | None:
        from crawlround.stages.generate.stage import (
            is_idle,  # too heavy for every parse of the DAG file
            refusal_of,
        )

        order = order_for(turn.series, turn.owner.id, context["params"])
        if self.settings.continue_for and self.dag.has_task(turn.sibling("next_round")):
            order.followed_until = turn.series.began + self.settings.continue_for
        if self._follows_a_round():
            order.replay_if_crawled = False
        elif turn.series.precedence == BACKFILL and order.replay_if_crawled:
            order.date_ends = end_of_interval(context["dag_run"], self.dag.schedule, self.dag.timezone)
        with turn.held() as claim:
            before = store.latest().number
            signed = ledger.sign(ledger.begin(store, before))
            if is_idle(self.settings, store, order):
                reason = refusal_of(self.settings, store, store.latest(), order)
                decision = {"action": "nothing", "message": reason or "Nothing is due."}
            else:
                decision = self._submit(context, self.settings, epoch=claim.epoch, commit=None, order=asdict(order))
            # It may have committed a change of scope, or an interrupted round that stood in the way of a replay.
            has_announced = self._announce_through_alias(store, context, own_after=before)
        self.log.info("%s", decision["message"])
        if decision["action"] != "nothing":
            return {"decision": decision, "series": asdict(turn.series), "store": signed}
        turn.give_up()
        if has_announced:
            return None  # only a task that succeeds updates assets; the later ones find no plan, and skip
        raise AirflowSkipException(decision["message"])

    def _follows_a_round(self) -> bool:
        """In a DAG with several rounds of one crawl, the later ones go on from the first rather than replay it."""
        earlier = self.get_flat_relatives(upstream=True)
        return any(isinstance(task, MergeOperator) and task.settings.store == self.settings.store for task in earlier)


class MergeOperator(StageOperator):
    """Commits the round, frees the store and updates the crawl's asset."""

    def _run(self, store: Store, turn: Turn, context: Context) -> dict[str, Any]:
        super()._run(store, turn, context)
        commit = store.record(plan_of(turn)["decision"]["commit"])
        # A later run may have finished this one's round, or told of a commit that this task failed to tell of.
        is_owed = ledger.is_owed(store, commit.number)
        if is_owed:
            with turn.held():
                ledger.note_announced(store, commit.number)
        turn.keep_place_for(turn.series)
        turn.free_store()
        if not is_owed:
            raise AirflowSkipException(f"Commit {commit.number} has been made and announced already.")
        for warning in commit.figures.get("warnings", ()):
            self.log.warning("%s", warning)
        extra = event_extra(commit, store.files.root)
        context["outlet_events"][self.outlets[0]].extra = extra
        return extra
