"""Runs one stage, for the command line and for Spark jobs alike. A stage that is done is not run again."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawlround.config.model import Settings
from crawlround.engines.base import Engine
from crawlround.engines.pool import WorkerDiedError
from crawlround.errors import CrawlError
from crawlround.fetch.model import Secret
from crawlround.stages.dedup.stage import dedup
from crawlround.stages.dns_prefetch import dns_prefetch
from crawlround.stages.fetch.stage import collect_segments, fetch
from crawlround.stages.generate.stage import archive_date, generate, pages, refusal_of, rounds_to_replay
from crawlround.stages.merge.stage import merge
from crawlround.stages.pagerank.stage import pagerank
from crawlround.stages.parse.stage import parse
from crawlround.store import lock
from crawlround.store.commits import Store
from crawlround.upkeep.cleanup import clean_up
from crawlround.upkeep.compaction import compact
from crawlround.upkeep.expiry import missing_from_replay
from crawlround.work import leases
from crawlround.work.attempts import removed_on_failure
from crawlround.work.context import StageContext
from crawlround.work.plan import Marker, Plan, Work
from crawlround.work.request import Decision, RoundRequest

_NEEDS = {
    "dns_prefetch": "generate",
    "fetch": "generate",
    "parse": "fetch",
    "dedup": "parse",
    "pagerank": "dedup",
    "merge": "pagerank",
}


@dataclass
class Stages:
    """The stages of one crawl, for the run that holds its store under `epoch`."""

    settings: Settings
    store: Store
    engine: Engine
    epoch: int
    secrets: Mapping[str, Secret] = field(default_factory=dict, repr=False)
    on_progress: Callable[[int, int], None] = lambda done, total: None
    on_warning: Callable[[str], None] = logging.getLogger("crawlround").warning

    def generate(self, request: RoundRequest) -> Decision:
        lock.require_current(self.store, self.epoch)
        latest = self.store.latest()
        work = Work(self.store, latest.number + 1)
        wants_replay = bool(rounds_to_replay(self.store, latest, request))
        if not wants_replay and (refusal := refusal_of(self.settings, self.store, latest, request)):
            return Decision("nothing", refusal)
        plan = work.plan()
        if plan and plan.kind == "round":
            is_own = request.run is not None and request.run == plan.run
            is_alike = plan.archive_date == archive_date(self.settings, request) and not request.extra_seeds
            if not wants_replay and (is_own or is_alike):
                return _resume(work, plan, request)
            self.finish_interrupted_round()
        self._discard_work()
        began = time.monotonic()
        context = self.context(self.store.latest().number + 1)
        try:
            decision = generate(context, request)
        finally:
            self.engine.forget()
        if decision.commit is None:
            context.work.discard()
        else:
            if decision.action == "replay":
                context.warnings += missing_from_replay(context)
            context.work.save_plan(context.plan)
            self._publish("generate", context, began)
        return decision

    def run(self, stage: str, commit: int) -> dict[str, Any]:
        """Returns the stage's figures; `merge` returns those of the commit, after the store's upkeep."""
        if commit <= max(self.store.numbers(), default=0):
            return self.store.record(commit).figures if stage == "merge" else {}
        figures = self._carry_out(stage, commit)
        if stage == "merge":
            self._keep_up()
        return figures

    def _keep_up(self) -> None:
        """The round stands whatever goes wrong here, and the next one tries again."""
        try:
            compact(self.context(self.store.latest().number + 1))
        except Exception as error:
            self.on_warning(f"The round is committed, but the store could not be compacted: {error}")
        finally:
            self.engine.forget()
        try:
            lock.require_current(self.store, self.epoch)
            clean_up(self.store, self.settings.retention)
        except Exception as error:
            self.on_warning(f"The round is committed, but old files could not be removed: {error}")

    def _carry_out(self, stage: str, commit: int) -> dict[str, Any]:
        try:
            return self._attempt(stage, commit)
        except WorkerDiedError:
            if stage != "parse":
                raise
        self.on_warning("A process died while parsing. The pages are read again, so that one at fault fails alone.")
        return self._attempt(stage, commit)

    def _attempt(self, stage: str, commit: int) -> dict[str, Any]:
        lock.require_current(self.store, self.epoch)
        context = self.context(commit)
        if stage in context.markers:
            return context.markers[stage].figures
        if _NEEDS[stage] not in context.markers:
            raise CrawlError(f"`{stage}` cannot run before `{_NEEDS[stage]}` has finished.")
        began = time.monotonic()
        if stage == "fetch":
            fetch(context, self.secrets, self.on_progress)
        elif stage == "dns_prefetch":
            dns_prefetch(context)
        else:
            try:
                if stage == "merge":
                    return merge(context).figures
                with removed_on_failure(context.attempt):
                    {"parse": parse, "dedup": dedup, "pagerank": pagerank}[stage](context)
            finally:
                self.engine.forget()
        self._publish(stage, context, began)
        return context.figures

    def finish_interrupted_round(self) -> None:
        """Commits what an interrupted round has fetched, and sends no request. Its other URLs go on waiting."""
        work = Work(self.store, self.store.latest().number + 1)
        plan = work.plan()
        if plan and plan.kind == "round":
            leases.revoke(work.files, work.folder, "fetch")
            context = self.context(work.commit)
            if "fetch" not in context.markers:
                collect_segments(context)
                if context.paths("round_outcomes"):
                    self._publish("fetch", context, time.monotonic())
            if "fetch" in work.markers():
                for stage in ("parse", "dedup", "pagerank", "merge"):
                    self._carry_out(stage, work.commit)
        self._discard_work()

    def context(self, commit: int) -> StageContext:
        return StageContext(self.settings, self.store, self.engine, self.epoch, commit)

    def _discard_work(self) -> None:
        for name in self.store.files.names("work"):
            Work(self.store, int(name)).discard()
        self.store.files.remove("scratch")  # an engine's, if it was killed

    def _publish(self, stage: str, context: StageContext, began: float) -> None:
        context.require_claim()
        context.work.publish(
            stage, Marker(context.outputs, context.figures, context.warnings, round(time.monotonic() - began, 3))
        )


def _resume(work: Work, plan: Plan, request: RoundRequest) -> Decision:
    if request.run and request.run != plan.run:  # the round now belongs to the run that finishes it
        plan.run, plan.logical_date = request.run, request.logical_date
        work.save_plan(plan)
    message = f"Round {plan.round} was interrupted, and goes on: {pages(plan.listed)}."
    return Decision("resume", message, work.commit, plan.round, plan.listed)
