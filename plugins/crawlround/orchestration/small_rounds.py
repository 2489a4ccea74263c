"""The job of `more_rounds`: small rounds, one after another in one process. It is started like rounds/job.py."""

import logging
import sys
from dataclasses import replace
from typing import Any

from crawlround.orchestration import waiting
from crawlround.orchestration.ending import end_of
from crawlround.orchestration.plan import Series
from crawlround.orchestration.round_size import will_be_large
from crawlround.orchestration.thresholds import figures_of_run
from crawlround.pipeline import FIRST
from crawlround.rounds.in_process import finish_round
from crawlround.rounds.job import main, opened_stages
from crawlround.rounds.runner import Stages
from crawlround.stages.generate.stage import is_idle
from crawlround.stages.request import RoundRequest
from crawlround.store.commits import Commit
from crawlround.store.figures import Figures
from crawlround.work.plan import Work

log = logging.getLogger("crawlround.rounds")


def run(request: dict[str, Any]) -> dict[str, Any]:
    """Returns the newest round's `commit`, why it was the last (`message`), and whether anything `is_due`."""
    series, round_request = Series(**request["series"]), RoundRequest(**request["round_request"])
    # On a cluster, the executors must be able to do all that `generate` can: it may finish an interrupted round.
    with opened_stages(request, FIRST.name) as stages:
        commit = stages.store.record(request["commit"])
        so_far = figures_of_run(stages.store, str(round_request.run), series.first_commit)
        while not (message := _reason_to_stop(stages, series, commit, so_far, request["most_urls"])):
            following = replace(round_request, run=f"{round_request.run}+{stages.store.latest().rounds + 1}")
            decision = None if is_idle(stages.settings, stages.store, following) else stages.generate(following)
            if decision is None or decision.commit is None:
                return {"commit": commit.number, "message": "Nothing more is due.", "is_due": False}
            if will_be_large(decision.urls, stages.settings, stages.store, commit):
                if decision.action == "crawl":  # the next run plans it again, for its own engine's slots
                    Work(stages.store, decision.commit).discard()
                message = f"The next round has {decision.urls:,} pages, and gets a DAG run of its own."
                break
            log.info("%s", decision.message)
            commit = finish_round(stages, decision.commit)
            so_far += Figures.of(commit.figures)
    return {"commit": commit.number, "message": message, "is_due": True}


def _reason_to_stop(stages: Stages, series: Series, last: Commit, so_far: Figures, most_urls: int | None) -> str | None:
    if ended := end_of(series, stages.settings, stages.store, last, so_far):
        return ended
    if first := waiting.outranking(stages.store.files, series.next().standing):
        return f"The DAG run {first.owner} is waiting, and goes first."
    if most_urls is not None and stages.store.latest().next_seq > most_urls:
        return f"The crawl now knows more than {most_urls:,} URLs, so it goes on with Spark."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], run))
