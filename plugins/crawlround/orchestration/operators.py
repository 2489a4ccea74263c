"""The operators of a round's stages."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowSkipException

from crawlround.config.model import Settings
from crawlround.errors import CrawlError, UsageError
from crawlround.orchestration.assets import crawl_asset, event_extra
from crawlround.orchestration.jobs import PROGRAM, Job, prepared_job
from crawlround.orchestration.plan import order_for
from crawlround.orchestration.spark import StageHook, find_connection
from crawlround.orchestration.stores import open_store
from crawlround.orchestration.turns import Turn
from crawlround.pipeline import STAGES
from crawlround.store.commits import Store


@contextmanager
def plain_errors() -> Iterator[None]:
    """A wrong setting fails the task at once; anything else may be retried."""
    try:
        yield
    except UsageError as error:
        raise AirflowFailException(str(error)) from None
    except CrawlError as error:
        raise AirflowException(str(error)) from None


def plan_of(turn: Turn, context: Context) -> dict[str, Any]:
    """What `generate` returned: its `decision`, and the `series` that the round belongs to."""
    plan = context["ti"].xcom_pull(task_ids=turn.sibling("generate"))
    if not plan:
        raise AirflowSkipException("generate has prepared no round in this run.")
    return dict(plan)


class StageOperator(SparkSubmitOperator):
    """Submits the stage that its task is named after, while its DAG run holds the store."""

    template_fields = ()
    ui_color = "#d6ecf3"

    def __init__(self, *, settings: Settings, **kwargs: Any) -> None:
        super().__init__(application=PROGRAM, conn_id=settings.spark.connection, **kwargs)
        self.settings = settings
        self.stage = self.task_id.rpartition(".")[2]
        self._job: Job | None = None

    def execute(self, context: Context) -> Any:
        with plain_errors():
            store = open_store(self.settings)
            return self._run(store, Turn(store, context), context)

    def on_kill(self) -> None:
        # The provider would end only the JVM, and leave the Python driver, its workers and Tika running.
        if self._job:
            self._job.processes.stop()

    def _run(self, store: Store, turn: Turn, context: Context) -> Any:
        plan = plan_of(turn, context)
        decision = plan["decision"]
        if decision["commit"] <= max(store.numbers(), default=0):
            self.log.info("Commit %d has been made already, so there is nothing to do.", decision["commit"])
            return None
        if decision["action"] == "replay" and STAGES[self.stage].sends_requests:
            self.log.info("A replay sends no request.")
            return None
        with turn.held() as claim:
            secrets = self._secrets() if STAGES[self.stage].needs_logins else {}
            return self._submit(context, epoch=claim.epoch, commit=decision["commit"], secrets=secrets)

    def _submit(self, context: Context, **request: Any) -> dict[str, Any]:
        request |= {"stage": self.stage, "settings": self.settings.model_dump(mode="json", exclude_unset=True)}
        with prepared_job(request) as job:
            self._job, self._hook = job, None
            try:
                if self.settings.engine == "embedded":
                    job.run_embedded(self.log.info)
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
        urls = open_store(self.settings).latest().next_seq
        return StageHook(self.settings, self.stage, self._job, urls, self.conf or {})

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
        with turn.held() as claim:
            before = store.latest().number
            if is_idle(self.settings, store, order):
                reason = refusal_of(self.settings, store, store.latest(), order)
                decision = {"action": "nothing", "message": reason or "Nothing is due."}
            else:
                decision = self._submit(context, epoch=claim.epoch, commit=None, order=asdict(order))
            # It may have committed a change of scope, or an interrupted round that stood in the way of a replay.
            commits = [store.commit(number) for number in store.numbers() if number > before]
        for commit in commits:
            extra = event_extra(commit, store.files.root)
            context["outlet_events"][self.outlets[0]].add(crawl_asset(self.settings.name), extra=extra)
        self.log.info("%s", decision["message"])
        if decision["action"] != "nothing":
            return {"decision": decision, "series": asdict(turn.series)}
        turn.give_up()
        if commits:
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
        turn.keep_place_for(turn.series)
        turn.free_store()
        commit = store.record(plan_of(turn, context)["decision"]["commit"])
        memory = context["task_state_store"]  # unlike XCom, it outlasts a clearing of the task
        identity = f"{commit.number} at {commit.committed_at}"
        if memory.get("announced") == identity:
            raise AirflowSkipException(f"Commit {commit.number} has been made and announced already.")
        for warning in commit.figures.get("warnings", ()):
            self.log.warning("%s", warning)
        extra = event_extra(commit, store.files.root)
        context["outlet_events"][self.outlets[0]].extra = extra
        memory.set("announced", identity)
        return extra
