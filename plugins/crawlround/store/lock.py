"""One writer at a time. Each claim has a higher epoch than the last, so an ousted owner can tell."""

import fcntl
import json
import os
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from crawlround.errors import StoreBusyError
from crawlround.store.commits import Store

HEARTBEAT_EVERY = 15.0
COMMAND_LEASE = 90.0
DAG_LEASE = 6 * 3600.0  # long, because a run's next task may wait in a queue


@dataclass(frozen=True)
class Owner:
    id: str
    kind: Literal["command", "dag"]
    detail: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        if self.kind == "dag":
            return f"the DAG run {self.id}"
        return f"a command (process {self.detail.get('pid')} on {self.detail.get('machine')})"


@dataclass(frozen=True)
class Claim:
    epoch: int
    owner: Owner


def holder(store: Store) -> Claim | None:
    """The claim that has not been released, whether or not its owner lives."""
    while True:
        epoch, released = _newest(store)
        if released:
            return None
        with suppress(FileNotFoundError):  # a newer claim has just swept it away
            return Claim(epoch, Owner(**json.loads(store.files.read(_path(epoch, "json")))["owner"]))


def acquire(store: Store, owner: Owner, is_alive: Callable[[Claim], bool] | None = None) -> Claim:
    while True:
        epoch, _ = _newest(store)
        held = holder(store)
        if held and held.owner.id == owner.id:
            heartbeat(store, held)
            return held
        if held and lives(store, held, is_alive):
            raise StoreBusyError(f"The store {store.files.root} is held by {held.owner}, which is still running.")
        claim = Claim(epoch + 1, owner)
        try:
            store.files.create(_path(claim.epoch, "json"), json.dumps({**asdict(claim), "at": time.time()}).encode())
        except FileExistsError:
            continue
        if is_current(store, claim.epoch):  # else the name was free only because a later claim had swept it
            for name in store.files.names("claims"):
                if name[:8].isdigit() and int(name[:8]) < claim.epoch:
                    store.files.remove(f"claims/{name}")
            if held and held.owner.kind == "command":
                _flock_path(store, held.owner).unlink(missing_ok=True)
            return claim


def is_current(store: Store, epoch: int) -> bool:
    return _newest(store) == (epoch, False)


def require_current(store: Store, epoch: int) -> None:
    if not is_current(store, epoch):
        raise StoreBusyError(f"This run no longer holds the store {store.files.root}; another may be running there.")


def heartbeat(store: Store, claim: Claim) -> None:
    store.files.write(_path(claim.epoch, "beat"), json.dumps({"at": time.time()}).encode())


def release(store: Store, claim: Claim) -> None:
    if is_current(store, claim.epoch):
        store.files.write(_path(claim.epoch, "free"), b"")


@contextmanager
def hold(store: Store) -> Iterator[Claim]:
    """Holds the store for this process. The kernel drops its flock however it dies."""
    owner = Owner(f"command-{uuid.uuid4().hex}", "command", {"pid": os.getpid(), "machine": socket.gethostname()})
    path = _flock_path(store, owner)
    path.parent.mkdir(parents=True, exist_ok=True)
    done = threading.Event()
    with path.open("w") as flocked:
        try:
            fcntl.flock(flocked, fcntl.LOCK_EX)
            claim = acquire(store, owner)
            threading.Thread(target=_keep_beating, args=(store, claim, done), daemon=True).start()
            try:
                yield claim
            finally:
                done.set()
                with suppress(OSError):  # on a full disk, the dropped flock is release enough
                    release(store, claim)
        finally:
            path.unlink(missing_ok=True)


def _keep_beating(store: Store, claim: Claim, done: threading.Event) -> None:
    while not done.wait(HEARTBEAT_EVERY):
        with suppress(OSError):
            heartbeat(store, claim)


def lives(store: Store, claim: Claim, is_alive: Callable[[Claim], bool] | None = None) -> bool:
    if claim.owner.kind == "dag":
        return is_alive(claim) if is_alive else _silence(store, claim) < DAG_LEASE
    if claim.owner.detail.get("machine") == socket.gethostname() or store.files.local:
        try:
            with _flock_path(store, claim.owner).open() as flocked:
                fcntl.flock(flocked, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            if store.files.local:
                return False
        else:
            if claim.owner.detail.get("machine") == socket.gethostname():
                return False
    return _silence(store, claim) < COMMAND_LEASE


def _silence(store: Store, claim: Claim) -> float:
    for suffix in ("beat", "json"):
        with suppress(FileNotFoundError):
            return time.time() - json.loads(store.files.read(_path(claim.epoch, suffix)))["at"]
    return 0.0


def _flock_path(store: Store, owner: Owner) -> Path:
    if store.files.local:
        return store.files.local / "claims" / f"{owner.id}.flock"
    return Path(tempfile.gettempdir(), f"crawlround-{owner.id}.flock")


def _newest(store: Store) -> tuple[int, bool]:
    names = store.files.names("claims")
    epoch = max((int(name[:8]) for name in names if name.endswith(".json")), default=0)
    return epoch, epoch == 0 or f"{epoch:08d}.free" in names


def _path(epoch: int, suffix: str) -> str:
    return f"claims/{epoch:08d}.{suffix}"
