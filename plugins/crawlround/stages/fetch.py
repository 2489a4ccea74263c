"""Fetches the round's list. Finished segments outlive a failed attempt, and the next one goes on after them."""

import json
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from crawlround.fetch.model import Secret
from crawlround.stages.fetch_task import FetchSetup, fetch_part, segments_folder
from crawlround.stages.lease import Permit
from crawlround.stages.rules import planned_scope
from crawlround.stages.work import Step, by_part, fetch_progress
from crawlround.store.parquet import footer, write_rows
from crawlround.store.schemas import WARCS


def fetch(step: Step, secrets: Mapping[str, Secret], on_progress: Callable[[int, int], None]) -> None:
    if step.plan.kind != "round":
        return
    permit = Permit.issue(step, "fetch")
    deadline = time.time() + step.settings.round.time_limit
    setup = FetchSetup(step.settings, step.places, step.plan, planned_scope(step)[0], permit, deadline, secrets)
    itinerary = by_part(step.paths("itinerary"))
    tasks = [(part, paths, itinerary.get(part, [])) for part, paths in by_part(step.paths("fetch_list")).items()]

    def report() -> None:
        if progress := fetch_progress(step.store):
            on_progress(*progress)

    permit.map(step, partial(fetch_part, setup), tasks, report)
    report()
    collect_segments(step)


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
