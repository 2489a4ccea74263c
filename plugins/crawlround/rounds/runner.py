"""Runs one stage, for the command line and for Spark jobs alike. A stage that is done is not run again."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from crawlround.config.imports import import_object
from crawlround.config.model import Settings
from crawlround.config.round_settings import as_begun, round_settings
from crawlround.engines.base import Engine
from crawlround.engines.pool import WorkerDiedError
from crawlround.errors import CrawlError, StoreBusyError
from crawlround.fetch.model import Secret
from crawlround.housekeeping.cleanup import clean_up
from crawlround.housekeeping.compaction import compact
from crawlround.housekeeping.expiry import missing_from_replay
from crawlround.housekeeping.old_round import adopt_round, is_old_round
from crawlround.housekeeping.upgrade import upgrade
from crawlround.pipeline import FIRST, LAST, STAGES, Stage
from crawlround.reports.holds import describe_holds
from crawlround.reports.overview import save_overview
from crawlround.reports.summary import save_summary
from crawlround.rounds.stage_log import log_end, log_start
from crawlround.stages import leases
from crawlround.stages.fetch.stage import collect_segments
from crawlround.stages.generate.stage import archive_date, pages, refusal_of, rounds_to_replay
from crawlround.stages.render.stage import collect_batches
from crawlround.stages.request import Decision, RoundRequest
from crawlround.store import lock
from crawlround.store.commits import FORMAT, Commit, Kind, Store
from crawlround.work.attempts import removed_on_failure
from crawlround.work.context import StageContext
from crawlround.work.plan import Marker, Plan, Work

log = logging.getLogger(__name__)


@dataclass
class Stages:
    """The stages of one crawl, for the run that holds its store under `epoch`."""

    settings: Settings
    store: Store
    engine: Engine
    epoch: int
    secrets: Mapping[str, Secret] = field(default_factory=dict, repr=False)
    on_progress: Callable[[int, int], None] = lambda done, total: None
    on_warning: Callable[[str], None] = log.warning

    def prepare(self) -> None:
        """Comes before any work on the store, and brings one of an earlier format up to date."""
        lock.require_current(self.store, self.epoch)
        latest = self.store.latest()
        if is_old_round(Work(self.store, latest.number + 1)):
            adopt_round(self.context(latest.number + 1))
        if latest.format < FORMAT:
            log.info("Upgrading the store from format %d to %d.", latest.format, FORMAT)
            self.finish_interrupted_round()
            if self.store.latest().format < FORMAT:
                upgrade(self.context(latest.number + 1))

    def generate(self, request: RoundRequest) -> Decision:
        """If pages wait to be read again and others are due, the reading is committed here, ahead of the round."""
        decision = self._generate(request)
        if decision.commit is None or not decision.round_follows:
            return decision
        self._finish(decision.commit)
        following = self._generate(replace(request, has_reread=True))
        done = f"Read {pages(decision.urls)} again from the archive, in commit {decision.commit}."
        return replace(following, message=f"{done} {following.message}")

    def _finish(self, commit: int) -> None:
        for stage in (stage for stage in STAGES.values() if stage is not FIRST and not stage.sends_requests):
            self._carry_out(stage, commit)

    def _generate(self, request: RoundRequest) -> Decision:
        self.prepare()
        latest = self.store.latest()
        work = Work(self.store, latest.number + 1)
        wants_replay = bool(rounds_to_replay(self.store, latest, request)) or request.confirm is not None
        if not wants_replay and (refusal := refusal_of(self.settings, self.store, latest, request)):
            return Decision("nothing", refusal)
        plan = work.plan()
        if plan and plan.kind == Kind.ROUND:
            is_own = request.run is not None and request.run == plan.run
            is_alike = plan.archive_date == archive_date(self.settings, request) and not request.extra_seeds
            is_alike = is_alike and plan.listed <= (request.size or plan.listed)
            is_superseded = plan.settings not in (None, round_settings(self.settings))
            if not wants_replay and (is_own or (is_alike and not is_superseded)):
                return _resume(work, plan, request)
            if is_superseded:
                self._close_superseded_round(plan)
            else:
                self.finish_interrupted_round()
        self._discard_work()
        began = time.monotonic()
        context = self.context(self.store.latest().number + 1, FIRST)
        log_start(context)
        try:
            decision = import_object(FIRST.function)(context, request)
        finally:
            self.engine.forget()
        if decision.commit is None:
            context.work.discard()
            for warning in context.warnings:
                log.warning("%s", warning)
            return decision
        if context.plan.replayed:
            context.warnings += missing_from_replay(context)
        context.work.save_plan(context.plan)
        self._publish(context, began)
        log_end(context, time.monotonic() - began)
        return decision

    def run(self, stage: str, commit: int) -> dict[str, Any]:
        """Returns the stage's figures; `merge` returns those of the commit, after the store's upkeep."""
        if commit <= max(self.store.numbers(), default=0):
            return self.store.record(commit).figures if stage == LAST.name else {}
        figures = self._carry_out(STAGES[stage], commit)
        if stage == LAST.name:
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

    def _carry_out(self, stage: Stage, commit: int) -> dict[str, Any]:
        try:
            return self._attempt(stage, commit)
        except WorkerDiedError:
            if stage.name != "parse":
                raise
        self.on_warning("A process died while parsing. The pages are read again, so that one at fault fails alone.")
        return self._attempt(stage, commit)

    def _attempt(self, stage: Stage, commit: int) -> dict[str, Any]:
        lock.require_current(self.store, self.epoch)
        context = self.context(commit, stage)
        if stage.name in context.markers:
            log.info("%s: an earlier attempt has finished it.", stage.name)
            return context.markers[stage.name].figures
        if FIRST.name not in context.markers:
            raise CrawlError(f"`{stage.name}` cannot run before `{FIRST.name}` has finished.")
        if _is_left_out(context, stage):
            return {}
        for earlier in (STAGES[name] for name in stage.after if name not in context.markers):
            if not (earlier.in_background or _is_left_out(context, earlier)):
                raise CrawlError(f"`{stage.name}` cannot run before `{earlier.name}` has finished.")
        began = time.monotonic()
        log_start(context)
        keeps_files = stage.sends_requests or stage is LAST
        try:
            with nullcontext() if keeps_files else removed_on_failure(context.attempt):
                import_object(stage.function)(context)
        finally:
            if not stage.in_background:  # the engine's kept queries are those of the stage beside it
                self.engine.forget()
        if stage is not LAST:
            self._publish(context, began)
        log_end(context, time.monotonic() - began)
        return context.figures

    def finish_interrupted_round(self) -> None:
        """Commits what an interrupted round has fetched, and sends no request. Its other URLs go on waiting."""
        work = Work(self.store, self.store.latest().number + 1)
        plan = work.plan()
        if plan and plan.kind == Kind.ROUND and self._cut_short(work, STAGES["fetch"], collect_segments):
            self._cut_short(work, STAGES["render"], collect_batches)
            self._finish(work.commit)
        self._discard_work()

    def _cut_short(self, work: Work, stage: Stage, collect: Callable[[StageContext], None]) -> bool:
        """Ends a stage with what its tasks have saved. Returns whether it has left the next stages anything."""
        leases.revoke(work.files, work.folder, stage.name)
        context = self.context(work.commit, stage)
        if stage.name not in context.markers and not work.leaves_out(stage):
            collect(context)
            if context.paths("round_outcomes"):
                self._publish(context, time.monotonic())
        return stage.name in work.markers()

    def _close_superseded_round(self, plan: Plan) -> None:
        """The edit may be the cure for what stopped the round, which then could never be finished as it began."""
        try:
            self.finish_interrupted_round()
        except StoreBusyError:
            raise
        except CrawlError as error:
            self.on_warning(
                f"Round {plan.round} cannot be finished under the settings that it began with, so its URLs go on "
                f"waiting: {error}"
            )

    def context(self, commit: int, stage: Stage | None = None, checked: bool = True) -> StageContext:
        """A stage after the first gets the settings that its round began with."""
        context = StageContext(self.settings, self.store, self.engine, self.epoch, commit, stage)
        if stage and stage is not FIRST and (plan := context.work.plan()) and plan.settings is not None:
            context.settings = as_begun(self.settings, plan.settings)
        context.secrets, context.on_progress = self.secrets, self.on_progress
        context.on_commit = self._report
        if checked and stage in (None, FIRST, LAST):  # a fetch takes long enough for damage to come in between
            context.check_tables()
        return context

    def _report(self, commit: Commit, history_row: dict[str, Any]) -> None:
        for line in describe_holds(commit, self.settings.file):
            log.warning("%s", line)
        overview = save_overview(self.engine, commit)
        save_summary(self.store.files, commit, history_row, overview["failing_host_count"] if overview else None)

    def _discard_work(self) -> None:
        for name in self.store.files.names("work"):
            Work(self.store, int(name)).discard()
        self.store.files.remove("scratch")  # an engine's, if it was killed

    def _publish(self, context: StageContext, began: float) -> None:
        assert context.stage
        marker = Marker(
            context.declared_outputs(), context.figures, context.warnings, round(time.monotonic() - began, 3)
        )
        context.require_claim()
        context.work.publish(context.stage.name, marker)


def _is_left_out(context: StageContext, stage: Stage) -> bool:
    return (context.plan.kind == Kind.REPLAY and stage.sends_requests) or context.work.leaves_out(stage)


def _resume(work: Work, plan: Plan, request: RoundRequest) -> Decision:
    if request.run and request.run != plan.run:  # the round now belongs to the run that finishes it
        plan.run, plan.logical_date = request.run, request.logical_date
    plan.followed_until = request.followed_until
    work.save_plan(plan)
    message = f"Round {plan.round} was interrupted, and goes on: {pages(plan.listed)}."
    return Decision("resume", message, work.commit, plan.round, plan.listed)
