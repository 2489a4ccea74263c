"""The tasks that `continue_for` adds: small rounds in one job, and another DAG run for what those leave."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from airflow.providers.common.compat.sdk import AirflowSkipException, DagRunTriggerException
from airflow.sdk import Context

from crawlround.orchestration.operators.control import StoreOperator
from crawlround.orchestration.operators.stages import StageOperator, last_round_of, plan_of
from crawlround.orchestration.plan import Series, conf_for, end_of, order_for
from crawlround.orchestration.round_size import was_large
from crawlround.orchestration.thresholds import breaches
from crawlround.orchestration.turns import Turn
from crawlround.store.commits import Store


class MoreRoundsOperator(StageOperator):
    """Runs the small rounds that follow the run's own, for which seven jobs each would be nearly all the cost."""

    program = str(Path(__file__).parent.parent / "small_rounds.py")

    def _run(self, store: Store, turn: Turn, context: Context) -> dict[str, Any]:
        series = Series(**plan_of(turn)["series"])
        result = {"commit": last_round_of(turn), "is_due": True}
        if message := self._reason_not_to_start(store, turn, series, result["commit"]):
            self.log.info("%s", message)
            return result
        order = order_for(series.next(), turn.owner.id, context["params"])
        order.extra_seeds, order.followed_until = [], series.began + (self.settings.continue_for or 0)
        settings = self.settings
        if settings.has_embedded_small_rounds(store.latest().next_seq):
            settings = settings.model_copy(update={"engine": "embedded"})
        with turn.held() as claim:
            result = self._submit(
                context,
                settings,
                epoch=claim.epoch,
                commit=result["commit"],
                order=asdict(order),
                series=asdict(series),
                secrets=self._secrets(),
                most_urls=settings.spark.embedded_up_to if settings.engine != self.settings.engine else None,
            )
            self._announce_through_alias(store, context)
        turn.keep_place_for(series)
        turn.free_store()
        self.log.info("%s", result["message"])
        return result

    def _reason_not_to_start(self, store: Store, turn: Turn, series: Series, number: int) -> str | None:
        """What can be told without a job. A retry always starts one, since it may have commits to announce."""
        from crawlround.stages.generate.stage import is_idle  # too heavy for every parse of the DAG file

        commit = store.record(number)
        if other := turn.goes_before(series.next()):
            return f"The store goes to {other} first."
        if store.latest().rounds > commit.rounds:
            return None
        if ended := end_of(series, self.settings, commit):
            return ended
        if breaches(self.settings.thresholds, commit.figures):
            return f"Round {commit.rounds} broke a threshold."
        if was_large(commit):
            return f"Round {commit.rounds} was a large one, so the next gets a DAG run of its own."
        if is_idle(self.settings, store, order_for(series.next(), series.next().run_id, {})):
            return "Nothing more is due."
        return None


class NextRoundOperator(StoreOperator):
    """Triggers another run of this DAG while URLs are due and `continue_for` has not run out."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        from crawlround.stages.generate.stage import is_idle  # too heavy for every parse of the DAG file

        following = Series(**plan_of(turn)["series"]).next()
        order = order_for(following, following.run_id, context["params"])
        if ended := end_of(following, self.settings, store.record(last_round_of(turn))):
            raise AirflowSkipException(ended)
        if not (turn.result_of("more_rounds") or {}).get("is_due", True) or is_idle(self.settings, store, order):
            raise AirflowSkipException("Nothing more is due.")
        turn.keep_place_for(following)
        raise DagRunTriggerException(
            trigger_dag_id=self.dag_id,
            dag_run_id=following.run_id,
            conf=conf_for(following, order),
            reset_dag_run=False,
            skip_when_already_exists=True,
            wait_for_completion=False,
            allowed_states=[],
            failed_states=[],
            poke_interval=0,
            deferrable=False,
        )
