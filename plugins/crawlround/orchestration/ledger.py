"""What DAG runs remember of a store, in a small file of the store itself: unlike an XCom, it outlasts a clearing."""

import json
import socket
import uuid
from dataclasses import asdict, dataclass, replace
from typing import Self

from crawlround.errors import UsageError
from crawlround.store.commits import Store

FILE = "airflow.json"


@dataclass
class Ledger:
    """Only the run that holds the store changes it."""

    id: str  # tells this store from a folder of the same path on another worker
    announced: int  # up to this commit, only those in the notes of `announcements` are owed an asset event
    has_used_cluster: bool = False

    @classmethod
    def read(cls, store: Store) -> Self | None:
        try:
            return cls(**json.loads(store.files.read(FILE)))
        except (FileNotFoundError, ValueError, TypeError):  # a damaged one is begun again
            return None

    def save(self, store: Store) -> None:
        store.files.write(FILE, json.dumps(asdict(self)).encode())


def begin(store: Store, announced: int) -> Ledger:
    """The store's ledger, or else a new one that owes no event up to the commit `announced`."""
    ledger = Ledger.read(store)
    if not ledger:
        ledger = Ledger(uuid.uuid4().hex, announced)
        ledger.save(store)
    return ledger


def sign(ledger: Ledger) -> dict[str, str]:
    """For `require_same_store` in the run's later tasks."""
    return {"id": ledger.id, "machine": socket.gethostname()}


def require_same_store(store: Store, signed: dict[str, str]) -> None:
    ledger = Ledger.read(store)
    if not ledger or ledger.id != signed["id"]:
        raise UsageError(
            f"store: {store.files.root} on this worker ({socket.gethostname()}) is not the store that `generate` used "
            f"on {signed['machine']}. Unless it was deleted meanwhile, the workers do not share it. "
            "Name a bucket, HDFS, or a folder that every worker mounts at this path."
        )


def note_announced(store: Store, number: int) -> None:
    ledger = begin(store, number)
    if ledger.announced < number:
        replace(ledger, announced=number).save(store)


def note_cluster(store: Store) -> None:
    ledger = Ledger.read(store)
    if ledger and not ledger.has_used_cluster:
        ledger.has_used_cluster = True
        ledger.save(store)
