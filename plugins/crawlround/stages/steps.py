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
from crawlround.stages import lease
from crawlround.stages.attempts import removed_on_failure
from crawlround.stages.compact import compact
from crawlround.stages.dedup import dedup
from crawlround.stages.dns_prefetch import dns_prefetch
from crawlround.stages.expiry import missing_from_replay
from crawlround.stages.fetch import collect_segments, fetch
from crawlround.stages.generate import archive_date, generate, pages, refusal_of, rounds_to_replay
from crawlround.stages.merge import merge
from crawlround.stages.model import Decision, Order
from crawlround.stages.pagerank import pagerank
from crawlround.stages.parse import parse
from crawlround.stages.work import Marker, Plan, Step, Work
from crawlround.store import lock
from crawlround.store.cleanup import clean_up
from crawlround.store.commits import Store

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

    def generate(self, order: Order) -> Decision:
        lock.require_current(self.store, self.epoch)
        latest = self.store.latest()
        work = Work(self.store, latest.number + 1)
        wants_replay = bool(rounds_to_replay(self.store, latest, order))
        if not wants_replay and (refusal := refusal_of(self.settings, self.store, latest, order)):
            return Decision("nothing", refusal)
        plan = work.plan()
        if plan and plan.kind == "round":
            is_own = order.run is not None and order.run == plan.run
            is_alike = plan.archive_date == archive_date(self.settings, order) and not order.extra_seeds
            if not wants_replay and (is_own or is_alike):
                return _resume(work, plan, order)
            self.finish_interrupted_round()
        self._discard_work()
        began = time.monotonic()
        step = self.step(self.store.latest().number + 1)
        try:
            decision = generate(step, order)
        finally:
            self.engine.forget()
        if decision.commit is None:
            step.work.discard()
        else:
            if decision.action == "replay":
                step.warnings += missing_from_replay(step)
            step.work.save_plan(step.plan)
            self._publish("generate", step, began)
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
            compact(self.step(self.store.latest().number + 1))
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
        step = self.step(commit)
        if stage in step.markers:
            return step.markers[stage].figures
        if _NEEDS[stage] not in step.markers:
            raise CrawlError(f"`{stage}` cannot run before `{_NEEDS[stage]}` has finished.")
        began = time.monotonic()
        if stage == "fetch":
            fetch(step, self.secrets, self.on_progress)
        elif stage == "dns_prefetch":
            dns_prefetch(step)
        else:
            try:
                if stage == "merge":
                    return merge(step).figures
                with removed_on_failure(step.places):
                    {"parse": parse, "dedup": dedup, "pagerank": pagerank}[stage](step)
            finally:
                self.engine.forget()
        self._publish(stage, step, began)
        return step.figures

    def finish_interrupted_round(self) -> None:
        """Commits what an interrupted round has fetched, and sends no request. Its other URLs go on waiting."""
        work = Work(self.store, self.store.latest().number + 1)
        plan = work.plan()
        if plan and plan.kind == "round":
            lease.revoke(work.files, work.folder, "fetch")
            step = self.step(work.commit)
            if "fetch" not in step.markers:
                collect_segments(step)
                if step.paths("answers"):
                    self._publish("fetch", step, time.monotonic())
            if "fetch" in work.markers():
                for stage in ("parse", "dedup", "pagerank", "merge"):
                    self._carry_out(stage, work.commit)
        self._discard_work()

    def step(self, commit: int) -> Step:
        return Step(self.settings, self.store, self.engine, self.epoch, commit)

    def _discard_work(self) -> None:
        for name in self.store.files.names("work"):
            Work(self.store, int(name)).discard()
        self.store.files.remove("scratch")  # an engine's, if it was killed

    def _publish(self, stage: str, step: Step, began: float) -> None:
        step.require_claim()
        step.work.publish(stage, Marker(step.outputs, step.figures, step.warnings, round(time.monotonic() - began, 3)))


def _resume(work: Work, plan: Plan, order: Order) -> Decision:
    if order.run and order.run != plan.run:  # the round now belongs to the run that finishes it
        plan.run, plan.logical_date = order.run, order.logical_date
        work.save_plan(plan)
    message = f"Round {plan.round} was interrupted, and goes on: {pages(plan.listed)}."
    return Decision("resume", message, work.commit, plan.round, plan.listed)
