"""The operators of a round's stages."""

from dataclasses import asdict, replace
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.providers.common.compat.sdk import AirflowException, AirflowSkipException
from airflow.sdk import Context

from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.orchestration import announcements, ledger
from crawlround.orchestration.assets import crawl_asset, event_extra
from crawlround.orchestration.clusters import is_embedded
from crawlround.orchestration.connections import find_connection
from crawlround.orchestration.form import KEYS, Form, unknown_keys
from crawlround.orchestration.jobs import PROGRAM, Job, prepared_job
from crawlround.orchestration.operators.reasons import own_work, plain_errors
from crawlround.orchestration.plan import BACKFILL, CONF_KEY, end_of_interval, request_for
from crawlround.orchestration.spark import StageHook
from crawlround.orchestration.stores import open_store, store_variables
from crawlround.orchestration.turns import Turn
from crawlround.pipeline import FIRST, LAST, STAGES
from crawlround.stages.request import Decision, RoundRequest
from crawlround.store.commits import Store
from crawlround.store.ownership import new_store_notice, own_store

STORE_KEYS = "store_keys"  # the key of an XCom of `generate`: the settings by which to reach the store
_TO_REACH_THE_STORE: dict[str, Any] = {"store": True, "store_connection": True, "spark": {"hdfs_connection"}}
_REPLAYS = "This date has been crawled, so the run replays it. Trigger a run without a logical date instead."


def form_of(context: Context) -> Form:
    # Airflow can be set to keep a run's conf out of its params.
    return Form.read({**context["params"], **(context["dag_run"].conf or {})})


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
    # Up to 3.1.6, Airflow starts a task that waits for the store again at once, unless it is marked as a sensor is.
    _is_sensor = reschedule = True

    @classmethod
    def get_serialized_fields(cls) -> frozenset[str]:
        return super().get_serialized_fields() | {"_is_sensor", "reschedule"}

    def __init__(self, *, settings: Settings, **kwargs: Any) -> None:
        super().__init__(application=self.program, conn_id=settings.spark.connection, **kwargs)
        self.settings = settings
        self.stage = self.task_id.rpartition(".")[2]
        self._job: Job | None = None

    def execute(self, context: Context) -> Any:
        with own_work(context):
            store = open_store(self.settings)
            turn = Turn(store, context)
            if self.outlets:
                announcements.void_earlier_attempt(store, turn.sender)
            return self._run(store, turn, context)

    def on_kill(self) -> None:
        # The provider would end only the JVM, and leave the Python driver, its workers and Tika running.
        if self._job:
            self._job.processes.stop()

    def _run(self, store: Store, turn: Turn, context: Context) -> Any:
        from crawlround.work.plan import Work  # too heavy for every parse of the DAG file

        plan = plan_of(turn)
        ledger.require_same_store(store, plan["store"])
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
            secrets = self._secrets() if STAGES[self.stage].needs_logins else {}
            embedded = is_embedded(self.settings, store)
            return self._submit(context, embedded, epoch=claim.epoch, commit=decision["commit"], secrets=secrets)

    def _submit(self, context: Context, embedded: bool, **request: Any) -> dict[str, Any]:
        settings = self.settings.model_copy(update={"engine": "embedded"}) if embedded else self.settings
        request |= {"stage": self.stage, "settings": settings.model_dump(mode="json", exclude_unset=True)}
        with prepared_job(request | {"variables": store_variables(settings)}) as job:
            self._job, self._hook = job, None
            try:
                if embedded:
                    self.log.info("This job runs on the Airflow worker, with the embedded engine.")
                    job.run_embedded(self.log.info, self.program)
                else:
                    super().execute(context)
            except (AirflowException, CrawlError) as error:
                if message := job.result().get("error"):
                    raise CrawlError(message) from None
                if isinstance(error, CrawlError):
                    raise
                self.log.info("%s", error)  # the whole command line
                raise CrawlError(f"Spark could not finish the job of `{self.stage}`; its output is above.") from None
            finally:
                self._job = None
            return job.result()

    def _get_hook(self) -> StageHook:
        assert self._job
        return StageHook(self.settings, self.stage, self._job, open_store(self.settings), self.conf or {})

    def _announce_through_alias(self, store: Store, turn: Turn, context: Context, own_after: int | None = None) -> bool:
        """Adds an event for each commit that is owed one, and says if there was any. The task must then succeed."""
        commits = announcements.take_owed(store, turn.sender, turn.state_of, own_after)
        for commit in map(store.record, commits):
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

    def execute(self, context: Context) -> Any:
        with plain_errors():
            self.settings = own_store(self.settings, open_store)
        return super().execute(context)

    def _run(self, store: Store, turn: Turn, context: Context) -> dict[str, Any] | None:
        from crawlround.stages.generate.stage import (  # too heavy for every parse of the DAG file
            is_idle,
            refusal_of,
            rounds_to_replay,
        )

        context["ti"].xcom_push(STORE_KEYS, self.settings.model_dump(include=_TO_REACH_THE_STORE))
        if notice := new_store_notice(self.settings, store):
            self.log.info("%s", notice)
        form = form_of(context)
        round_request = self._round_request(turn, form, context)
        with turn.held() as claim:
            before = store.latest()
            signed = ledger.sign(ledger.begin(store, before.number))
            is_replay = bool(rounds_to_replay(store, before, round_request))
            no_round = _REPLAYS if is_replay else refusal_of(self.settings, store, before, round_request)
            if is_idle(self.settings, store, round_request):
                decision = Decision("nothing", no_round or "Nothing is due.")
            else:
                embedded = is_embedded(self.settings, store)
                decision = Decision(
                    **self._submit(context, embedded, epoch=claim.epoch, round_request=asdict(round_request))
                )
            # It may have committed a change of scope, or an interrupted round that stood in the way of a replay.
            has_announced = self._announce_through_alias(store, turn, context, own_after=before.number)
        for warning in self._unknown_keys(context) + form.unused(decision, no_round):
            self.log.warning("%s", warning)
        if decision.action == "nothing":
            turn.give_up()
            if not has_announced:  # only a task that succeeds updates assets; the later ones find no plan, and skip
                raise AirflowSkipException(decision.message)
        self.log.info("%s", decision.message)
        if decision.commit is None:
            return None
        series = replace(turn.series, first_commit=turn.series.first_commit or decision.commit)
        return {"decision": asdict(decision), "series": asdict(series), "store": signed}

    def _round_request(self, turn: Turn, form: Form, context: Context) -> RoundRequest:
        round_request = request_for(turn.series, turn.owner.id, form)
        round_request.is_manual = context["dag_run"].run_type == "manual" and turn.series.position == 1
        if self.settings.continue_for and self.dag.has_task(turn.sibling("next_round")):
            round_request.followed_until = turn.series.began + self.settings.continue_for
        if self._follows_a_round():
            round_request.replay_if_crawled = round_request.is_manual = False
        elif turn.series.precedence == BACKFILL and round_request.replay_if_crawled:
            round_request.date_ends = end_of_interval(context["dag_run"], self.dag.schedule, self.dag.timezone)
        return round_request

    def _unknown_keys(self, context: Context) -> list[str]:
        is_in_a_group = self.task_id != self.stage  # the DAG's other tasks may have keys of their own
        return [] if is_in_a_group else unknown_keys(context["dag_run"].conf or {}, {*KEYS, CONF_KEY, *self.dag.params})

    def _follows_a_round(self) -> bool:
        """In a DAG with several rounds of one crawl, the later ones go on from the first rather than replay it."""
        earlier = self.get_flat_relatives(upstream=True)
        return any(isinstance(task, MergeOperator) and task.settings.store == self.settings.store for task in earlier)


class MergeOperator(StageOperator):
    """Commits the round, frees the store and updates the crawl's asset."""

    def _run(self, store: Store, turn: Turn, context: Context) -> dict[str, Any]:
        super()._run(store, turn, context)
        commit = store.record(plan_of(turn)["decision"]["commit"])
        is_owed = announcements.is_owed(store, turn.sender, commit.number)
        if is_owed:
            with turn.held():
                announcements.take_own(store, turn.sender, commit.number)
        turn.keep_place_for(turn.series)
        turn.free_store()
        if not is_owed:
            raise AirflowSkipException(f"Commit {commit.number} has been made and announced already.")
        for warning in commit.figures.get("warnings", ()):
            self.log.warning("%s", warning)
        extra = event_extra(commit, store.files.root)
        context["outlet_events"][self.outlets[0]].extra = extra
        return extra
