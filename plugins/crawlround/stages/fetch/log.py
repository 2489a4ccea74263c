"""What the log of `fetch` says: how far it has come, and what is going wrong."""

import logging
import time

from crawlround.stages.fetch.outcome_tally import OutcomeTally
from crawlround.stages.fetch.task import segments_folder
from crawlround.work.context import StageContext

EVERY = 30.0  # seconds
_FAILURES_SHOWN = 5

log = logging.getLogger(__name__)


class FetchLog:
    """Tasks may run on other machines, so it learns of their failures from the segments that they have finished."""

    def __init__(self, context: StageContext) -> None:
        self._files, self._folder = context.files, segments_folder(context.commit)
        self._began = self._logged_at = time.monotonic()
        self._tally = OutcomeTally()
        self._counted: set[str] = set()

    def progress(self, done: int, total: int) -> None:
        now = time.monotonic()
        if now - self._logged_at >= EVERY and log.isEnabledFor(logging.INFO):
            self._logged_at = now
            log.info(f"fetch: {done:,} of {total:,} URLs after {now - self._began:.0f} s.")
            self._log_failures()

    def finish(self) -> None:
        self._log_failures()
        log.info(
            "fetch: outcomes: %s.",
            ", ".join(f"{n:,} {name}" for name, n in self._tally.results.most_common()) or "none",
        )
        for url, reason in self._tally.failed_seeds.items():
            log.warning("the seed %s was not fetched: %s", url, reason)

    def _log_failures(self) -> None:
        finished = {path for path in self._files.sizes(self._folder) if path.endswith(".round_outcomes.parquet")}
        self._tally.add(self._files, sorted(finished - self._counted))
        self._counted |= finished
        for reason, count in self._tally.commonest(_FAILURES_SHOWN):
            log.info(f"fetch: {count:,} × {reason}, such as {self._tally.examples[reason]}")
