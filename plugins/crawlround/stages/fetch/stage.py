"""Fetches the round's list. Finished segments outlive a failed attempt, and the next one goes on after them."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from crawlround.stages.fetch.handover import counted_segments
from crawlround.stages.fetch.log import FetchLog
from crawlround.stages.fetch.round_cost import round_cost
from crawlround.stages.fetch.setup import FetchSetup
from crawlround.stages.fetch.task import Part, fetch_part, segments_folder
from crawlround.stages.leases import Permit, polled
from crawlround.state.rules import planned_scope
from crawlround.store.parquet import footer
from crawlround.work.context import StageContext, by_part
from crawlround.work.plan import fetch_progress


def fetch(context: StageContext) -> None:
    permit = Permit.issue(context, "fetch")
    setup = fetch_setup(context, permit)
    lists, host_state, settled = (by_part(context.paths(table)) for table in ("fetch_list", "host_state", "settled"))
    tasks = [(part, paths, host_state.get(part, []), settled.get(part, [])) for part, paths in lists.items()]

    log = FetchLog(context)

    def report() -> None:
        if progress := fetch_progress(context.store):
            context.on_progress(*progress)
            log.progress(*progress)

    if context.settings.fetch.engine == "mapreduce":
        _as_mapreduce(context, setup, tasks, polled(context.files, report))
    else:
        permit.watch(
            context, lambda: context.engine.map(partial(fetch_part, setup), tasks), polled(context.files, report)
        )
    report()
    collect_segments(context)
    log.finish()


def fetch_setup(context: StageContext, permit: Permit) -> FetchSetup:
    """What each task of a stage needs in order to send requests."""
    cost = round_cost(context)
    deadline = time.time() + context.settings.round.time_limit
    scope = planned_scope(context)
    login_seeds = scope.roots.home_pages
    return FetchSetup(
        context.settings, context.attempt, context.plan, scope, permit, deadline, context.secrets, login_seeds, cost
    )


def _as_mapreduce(context: StageContext, setup: FetchSetup, tasks: Sequence[Part], report: Callable[[], None]) -> None:
    from crawlround.engines.mapreduce import StreamingJob

    name = f"crawlround {context.settings.name} fetch {context.plan.round}"
    function = partial(fetch_part, replace(setup, secrets={}))
    with StreamingJob(context.settings, context.files, context.attempt.folder("mapreduce"), name) as job:
        finished = setup.permit.watch(context, lambda: job.run(function, tasks), report)
    context.figures |= {"hadoop_job": finished.id, "hadoop_counters": finished.counters}


def collect_segments(context: StageContext) -> None:
    """Takes the finished segments of all attempts as the stage's output. URLs in none of them go on waiting."""
    folder = segments_folder(context.commit)
    sizes = context.files.sizes(folder)
    by_task: dict[str, list[str]] = {}
    for path in sizes:
        task, _, name = path.rpartition("/")
        by_task.setdefault(task, []).append(name)
    counted = {f"{task}/{stem}" for task in by_task for stem in counted_segments(context.files, task, by_task[task])}
    totals: Counter[str] = Counter(requests=0, dns_hits=0, dns_misses=0)
    warcs = []
    for path, size in sizes.items():
        stem, _, table = path.removesuffix(".parquet").rpartition(".")
        if stem not in counted or not path.endswith(".parquet"):
            continue
        context.add([{table: {path: size}}])
        if table == "round_outcomes":
            about = json.loads(footer(context.files, path).metadata[b"segment"])
            totals.update({name: about[name] for name in totals})
            if about["warc"]:
                warcs.append({"round": context.plan.round, **about})
    context.add_rows("new_warcs", warcs)
    lookups = totals["dns_hits"] + totals["dns_misses"]
    context.figures |= {**totals, "dns_hit_rate": totals["dns_hits"] / lookups if lookups else None}
