"""How tasks that talk to the network learn that they must stop. All of it goes through the store's files."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from crawlround.errors import CrawlError
from crawlround.store import lock
from crawlround.store.commits import Store
from crawlround.store.fs.base import Files
from crawlround.work.attempts import new_token
from crawlround.work.context import StageContext

Value = TypeVar("Value")

HANDOVER = 3.0  # seconds; a running fetch looks at its lease twice a second
REMOTE_POLL = 2.0  # but on HDFS only this often, since a thousand tasks may be asking one NameNode
_WIND_DOWN = 8.0


@dataclass(frozen=True)
class Lease:
    """A folder with an empty file for each taker, of whom the last holds it. On HDFS, no DataNode is involved."""

    files: Files
    path: str
    turn: int
    token: str

    @classmethod
    def take(cls, files: Files, path: str) -> "Lease":
        lease = cls(files, path, len(files.names(path)), new_token())
        files.write(f"{path}/{lease._name}", b"")
        return lease

    def is_current(self) -> bool:
        return self.files.names(self.path)[-1:] == [self._name]

    @property
    def _name(self) -> str:
        return f"{self.turn:06d}-{self.token}"


@dataclass(frozen=True)
class Permit:
    """Lasts while the run holds the store, and no later attempt of the stage has begun."""

    lease: Lease
    epoch: int

    @classmethod
    def issue(cls, context: StageContext, stage: str) -> "Permit":
        return cls(Lease.take(context.files, _permit_path(context.work.folder, stage)), context.epoch)

    def is_revoked(self) -> bool:
        return not (self.lease.is_current() and lock.is_current(Store(self.lease.files), self.epoch))

    def watch(self, context: StageContext, job: Callable[[], Value], meanwhile: Callable[[], None]) -> Value:
        """Runs a job. On Ctrl-C, its tasks get a moment to put away what they have."""
        running = in_background(job)
        try:
            while not wait([running], 0.5).done:
                meanwhile()
            result = running.result()
        except BaseException:
            with suppress(OSError):
                if self.lease.is_current():
                    context.files.remove(self.lease.path)
            wait([running], _WIND_DOWN)
            raise
        context.require_claim()
        if self.is_revoked():
            raise CrawlError("This attempt was stopped, or a later one took over.")
        return result


def revoke(files: Files, work_folder: str, stage: str) -> None:
    files.remove(_permit_path(work_folder, stage))


def take_over(files: Files, path: str) -> tuple[Lease, bool]:
    """Takes a task's lease, and says whether an earlier attempt had it. That one is given time to notice."""
    lease = Lease.take(files, path)
    had_holder = len(files.names(path)) > 1
    if had_holder:
        time.sleep(HANDOVER if files.local else HANDOVER + REMOTE_POLL)
    return lease, had_holder


def polled(files: Files, look: Callable[[], Value]) -> Callable[[], Value]:
    """On HDFS, repeats the last answer for a while. A task that waits for a new one sends no request meanwhile."""
    if files.local:
        return look
    last: list[tuple[float, Value]] = []

    def answer() -> Value:
        for _ in range(2):  # an answer that a broken network held up is out of date when it comes
            if not last or time.monotonic() - last[0][0] >= REMOTE_POLL:
                last[:] = [(time.monotonic(), look())]
        return last[0][1]

    return answer


def in_background(job: Callable[[], Value]) -> "Future[Value]":
    """On a thread that does not hold up the end of the process."""
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _permit_path(work_folder: str, stage: str) -> str:
    return f"{work_folder}/leases/{stage}"
