"""The small tasks around a round. None of them starts Spark."""

import time
from typing import Any

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException, DagRunTriggerException

from crawlround.config.model import Settings
from crawlround.orchestration.operators import plain_errors, plan_of
from crawlround.orchestration.plan import Series, conf_for, order_for
from crawlround.orchestration.stores import open_store
from crawlround.orchestration.thresholds import breaches
from crawlround.orchestration.turns import Turn
from crawlround.store.commits import Store


class _Chore(BaseOperator):
    def __init__(self, *, settings: Settings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = settings

    def execute(self, context: Context) -> None:
        with plain_errors():
            store = open_store(self.settings)
            self._run(store, Turn(store, context), context)

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        raise NotImplementedError


class ThresholdsOperator(_Chore):
    """Fails the run over a bad round. The round stays committed: its failures are worth keeping too."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        commit = store.record(plan_of(turn, context)["decision"]["commit"])
        if commit.kind == "round" and (found := breaches(self.settings.thresholds, commit.figures)):
            raise AirflowFailException(f"Round {commit.rounds} was committed, but: {' '.join(found)}")


class NextRoundOperator(_Chore):
    """Triggers another run of this DAG while URLs are due and `continue_for` has not run out."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        from crawlround.stages.generate.stage import is_idle  # too heavy for every parse of the DAG file

        plan = plan_of(turn, context)
        following = Series(**plan["series"]).next()
        order = order_for(following, following.run_id, context["params"])
        if store.record(plan["decision"]["commit"]).kind == "replay":
            raise AirflowSkipException("A replay is not continued: the links that it found join the next live round.")
        if time.time() >= following.began + (self.settings.continue_for or 0):
            raise AirflowSkipException("continue_for has run out; the next scheduled run goes on from here.")
        if is_idle(self.settings, store, order):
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


class ReleaseOperator(_Chore):
    """Leaves the queue, and frees the store if the round did not reach its commit."""

    def _run(self, store: Store, turn: Turn, context: Context) -> None:
        turn.give_up()


class BrokenCrawlOperator(BaseOperator):
    ui_color = "#f8d7da"

    def __init__(self, *, problem: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.problem = problem

    def execute(self, context: Context) -> None:
        raise AirflowFailException(self.problem)
