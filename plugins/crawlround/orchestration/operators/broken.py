"""The task of a crawl whose file cannot be used."""

from typing import Any

from airflow.sdk import BaseOperator, Context

from crawlround.config.model import Settings
from crawlround.orchestration.operators.reasons import fail, plain_errors
from crawlround.orchestration.operators.stages import STORE_KEYS
from crawlround.orchestration.stores import open_store
from crawlround.orchestration.turns import Turn
from crawlround.pipeline import FIRST

OWN_ID = "read_crawl_file"


class BrokenCrawlOperator(BaseOperator):
    """It also stands in for the tasks of a run that began before the file broke."""

    ui_color = "#f8d7da"

    def __init__(self, *, problem: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.problem = problem

    def execute(self, context: Context) -> None:
        keys = context["ti"].xcom_pull(task_ids=FIRST.name, key=STORE_KEYS)
        # Once Airflow has parsed the file again, a run under way loses `release`, and gets this task instead.
        if keys and self.task_id in (OWN_ID, "release"):
            with plain_errors():
                Turn(open_store(Settings(seeds="-", **keys)), context).give_up()
        if self.task_id != "release":
            fail(self.problem)
