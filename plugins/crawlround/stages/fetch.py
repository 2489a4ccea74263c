"""Fetches the round's list. Finished segments outlive a failed attempt, and the next one goes on after them."""

import json
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from crawlround.fetch.model import Secret
from crawlround.frontier.urls import host_of
from crawlround.stages.fetch_task import FetchSetup, Part, fetch_part, segments_folder
from crawlround.stages.lease import Permit, polled
from crawlround.stages.rules import planned_scope
from crawlround.stages.work import Step, by_part, fetch_progress
from crawlround.store.parquet import footer, write_rows
from crawlround.store.schemas import WARCS


def fetch(step: Step, secrets: Mapping[str, Secret], on_progress: Callable[[int, int], None]) -> None:
    if step.plan.kind != "round":
        return
    permit = Permit.issue(step, "fetch")
    deadline = time.time() + step.settings.round.time_limit
    scope, seeds = planned_scope(step)
    with_login = {host for host, site in step.settings.sites.items() if site.login}
    login_seeds = sorted(seed for seed in seeds if host_of(seed) in with_login)
    setup = FetchSetup(step.settings, step.places, step.plan, scope, permit, deadline, secrets, login_seeds)
    lists, itinerary, settled = (by_part(step.paths(table)) for table in ("fetch_list", "itinerary", "settled"))
    tasks = [(part, paths, itinerary.get(part, []), settled.get(part, [])) for part, paths in lists.items()]

    def report() -> None:
        if progress := fetch_progress(step.store):
            on_progress(*progress)

    if step.settings.fetch.engine == "mapreduce":
        _as_mapreduce(step, setup, tasks, polled(step.files, report))
    else:
        permit.map(step, partial(fetch_part, setup), tasks, polled(step.files, report))
    report()
    collect_segments(step)


def _as_mapreduce(step: Step, setup: FetchSetup, tasks: Sequence[Part], report: Callable[[], None]) -> None:
    from crawlround.engines.mapreduce import StreamingJob

    name = f"crawlround {step.settings.name} fetch {step.plan.round}"
    function = partial(fetch_part, replace(setup, secrets={}))
    with StreamingJob(step.settings, step.files, step.places.folder("mapreduce"), name) as job:
        finished = setup.permit.watch(step, lambda: job.run(function, tasks), report)
    step.figures |= {"hadoop_job": finished.id, "hadoop_counters": finished.counters}


def collect_segments(step: Step) -> None:
    """Takes the finished segments of all attempts as the stage's output. URLs in none of them go on waiting."""
    folder = segments_folder(step.work.commit)
    sizes = {path: size for path, size in step.files.sizes(folder).items() if path.endswith(".parquet")}
    totals: Counter[str] = Counter(requests=0, dns_hits=0, dns_misses=0)
    warcs = []
    for path, size in sizes.items():
        stem, _, table = path.removesuffix(".parquet").rpartition(".")
        if f"{stem}.answers.parquet" not in sizes:
            continue
        step.add([{table: {path: size}}])
        if table == "answers":
            about = json.loads(footer(step.files, path).metadata[b"segment"])
            totals.update({name: about[name] for name in totals})
            if about["warc"]:
                warcs.append({"round": step.plan.round, **about})
    step.put("new_warcs", write_rows(step.files, step.places.path("new_warcs", 0), WARCS, warcs))
    lookups = totals["dns_hits"] + totals["dns_misses"]
    step.figures |= {**totals, "dns_hit_rate": totals["dns_hits"] / lookups if lookups else None}
