"""Renders the pages that `fetch` has set aside. Finished batches outlive a failed attempt, as a fetch's segments do."""

import json
import logging
import time
from collections import Counter
from functools import partial
from typing import Any

from crawlround.causes import Cause
from crawlround.fetch.model import OUT_OF_TIME
from crawlround.stages.fetch.stage import fetch_setup
from crawlround.stages.leases import Permit
from crawlround.stages.render.task import HOSTS_FILE, OUTCOMES_FILE, Part, batches_folder, render_part
from crawlround.store.parquet import count_rows, footer, read_rows, write_rows
from crawlround.store.schemas import OUTCOMES
from crawlround.work.context import StageContext, by_part

_LOGGED_EVERY = 30.0  # seconds

log = logging.getLogger(__name__)


def render(context: StageContext) -> None:
    permit = Permit.issue(context, "render")
    host_state = by_part(context.paths("host_state"))
    seen = {table: _by_fetch_task(context.paths(f"seen_{table}")) for table in ("hosts", "dns", "robots")}
    parts = [
        Part(n, paths, host_state.get(n, []), {t: own.get(n, []) for t, own in seen.items()}, context.paths("hosts"))
        for n, paths in _by_fetch_task(context.paths("for_browser")).items()
    ]
    function = partial(render_part, fetch_setup(context, permit))
    permit.watch(context, lambda: context.engine.map(function, parts), _Progress(context).report)
    collect_batches(context)


def collect_batches(context: StageContext) -> None:
    """Puts what all attempts have rendered into the round's outcomes. The other pages go on waiting."""
    files, sizes = context.files, context.files.sizes(batches_folder(context.commit))
    finished = [path for path in sizes if path.endswith(OUTCOMES_FILE)]
    abouts = [json.loads(footer(files, path).metadata[b"batch"]) for path in finished]
    context.add_rows("new_warcs", [{"round": context.plan.round, **about} for about in abouts if about["warc"]])
    context.add({"seen_hosts": {path: size}} for path, size in sizes.items() if path.endswith(HOSTS_FILE))

    results = {row["url"]: row for row in read_rows(files, finished)}
    waiting = {"result": "deferred", "cause": OUT_OF_TIME.cause, "reason": OUT_OF_TIME.message}
    outcomes = dict(context.tables["round_outcomes"])
    for number, path in enumerate(context.paths("for_browser")):
        set_aside = {row["url"] for row in read_rows(files, [path], ["url"])}
        segment = path.removesuffix("for_browser.parquet") + "round_outcomes.parquet"
        rows = [
            results.get(row["url"], row | waiting) if row["url"] in set_aside else row
            for row in read_rows(files, [segment])
        ]
        del outcomes[segment]
        outcomes |= write_rows(files, context.attempt.path("round_outcomes", f"{number:06d}"), OUTCOMES, rows)
    context.put("round_outcomes", outcomes)

    context.figures["rendered"] = sum(row["result"] == "ok" for row in results.values())
    requests = sum(about["requests"] for about in abouts)
    context.figures["requests"] = context.markers["fetch"].figures["requests"] + requests
    _report_failures(context, [row for row in results.values() if row["result"] != "ok"])


def _by_fetch_task(paths: list[str]) -> dict[int, list[str]]:
    """Groups the files of a fetch's segments, which lie in a folder for each task."""
    parts: dict[int, list[str]] = {}
    for path in paths:
        parts.setdefault(int(path.split("/")[-2]), []).append(path)
    return parts


def _report_failures(context: StageContext, failed: list[dict[str, Any]]) -> None:
    examples = {row["cause"]: row for row in failed}
    for cause, number in Counter(row["cause"] for row in failed).most_common():
        pages = f"{number:,} page{'s were' if number > 1 else ' was'} not rendered"
        message = f"{pages}, such as {examples[cause]['url']}: {examples[cause]['reason']}."
        if cause == Cause.NO_BROWSER:
            context.warnings.append(message)
        else:
            log.info("render: %s", message)


class _Progress:
    def __init__(self, context: StageContext) -> None:
        self._context, self._logged_at = context, time.monotonic()

    def report(self) -> None:
        context = self._context
        if time.monotonic() - self._logged_at >= _LOGGED_EVERY and log.isEnabledFor(logging.INFO):
            self._logged_at = time.monotonic()
            finished = [p for p in context.files.sizes(batches_folder(context.commit)) if p.endswith(OUTCOMES_FILE)]
            done, total = (count_rows(context.files, paths) for paths in (finished, context.paths("for_browser")))
            log.info(f"render: {done:,} of {total:,} pages.")
