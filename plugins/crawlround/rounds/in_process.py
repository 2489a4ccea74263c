"""Runs whole rounds in this process, for the command line."""

import math
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from crawlround.config.model import Settings
from crawlround.engines.choice import open_engine
from crawlround.errors import CrawlError
from crawlround.fetch.model import Secret
from crawlround.housekeeping.cleanup import clean_up
from crawlround.pipeline import FIRST, STAGES
from crawlround.rounds.ending import got_nowhere
from crawlround.rounds.runner import Stages
from crawlround.scratch import remove_abandoned
from crawlround.stages import leases
from crawlround.stages.generate.stage import is_idle
from crawlround.stages.request import Decision, RoundRequest
from crawlround.store import lock
from crawlround.store.commits import Commit, Store
from crawlround.work.attempts import work_folder
from crawlround.work.integrity import check_commit


class Watcher:
    """Is told how a run goes."""

    def decided(self, decision: Decision) -> None: ...

    def stage(self, name: str) -> None: ...

    def fetched(self, done: int, total: int) -> None: ...

    def committed(self, commit: Commit) -> None: ...

    def warn(self, message: str) -> None: ...


def run_rounds(
    settings: Settings,
    *,
    rounds: int | None = None,
    max_pages: int | None = None,
    secrets: Mapping[str, Secret] = {},
    watcher: Watcher = Watcher(),  # noqa: B008 - it has no state
) -> list[Commit]:
    """Without `rounds`, goes on until nothing is due, but fetches no page a second time, so that it ends."""
    store = Store.of(settings)
    store.latest()  # refuses a newer format before the lock writes anything
    request = RoundRequest() if rounds else RoundRequest(recrawl_before=time.time(), followed_until=math.inf)
    request.is_manual = True
    commits: list[Commit] = []
    remove_abandoned()
    with lock.hold(store) as claim:
        check_commit(store, None, store.latest())  # first, since a repair may need what the clean-up removes
        # What was too recent to go after the last round. On a full disk, it may make room.
        with suppress(OSError, CrawlError):
            clean_up(store, settings.retention)
        if is_idle(settings, store, request):
            watcher.decided(Decision("nothing", "Nothing is due."))
            return commits
        with closing(open_engine(settings, store.files)) as engine:
            stages = Stages(settings, store, engine, claim.epoch, secrets, watcher.fetched, watcher.warn)
            while rounds is None or len(commits) < rounds:
                if max_pages is not None:
                    pages_left = max_pages - sum(commit.pages_tried for commit in commits)
                    if pages_left <= 0:
                        break
                    request.size = min(pages_left, settings.round.size)
                if commits and is_idle(settings, store, request):
                    break
                commit = _run_one(stages, request, watcher)
                if commit is None:
                    break
                commits.append(commit)
                request.is_manual = False
                if got_nowhere(commit):
                    break
    return commits


def replay(settings: Settings, request: RoundRequest, watcher: Watcher = Watcher()) -> Commit | None:  # noqa: B008
    with locked_stages(settings) as stages:
        stages.on_warning = watcher.warn
        return _run_one(stages, request, watcher)


@contextmanager
def locked_stages(settings: Settings) -> Iterator[Stages]:
    store = Store.of(settings)
    store.latest()
    with lock.hold(store) as claim, closing(open_engine(settings, store.files)) as engine:
        stages = Stages(settings, store, engine, claim.epoch)
        stages.prepare()
        yield stages


def _run_one(stages: Stages, request: RoundRequest, watcher: Watcher) -> Commit | None:
    watcher.stage(FIRST.name)
    decision = stages.generate(request)
    watcher.decided(decision)
    return None if decision.commit is None else finish_round(stages, decision.commit, watcher)


def finish_round(stages: Stages, number: int, watcher: Watcher = Watcher()) -> Commit:  # noqa: B008
    """Runs the stages after the first, up to the commit of that number."""
    background: dict[str, Future[Any]] = {}
    try:
        for stage in list(STAGES.values())[1:]:
            for name in background.keys() & stage.after:
                background[name].result()
            if stage.in_background:
                background[stage.name] = leases.in_background(partial(stages.run, stage.name, number))
            else:
                watcher.stage(stage.name)
                stages.run(stage.name, number)
    except BaseException:
        for name in background:
            with suppress(OSError):
                leases.revoke(stages.store.files, work_folder(number), name)
        wait(background.values(), 2)
        raise
    commit = stages.store.record(number)
    for warning in commit.figures["warnings"]:
        watcher.warn(warning)
    watcher.committed(commit)
    return commit
