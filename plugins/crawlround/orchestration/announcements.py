"""Which commits are still owed an asset event.

Airflow records a task's events only together with its success, which the task itself never sees. So a task first
writes down what it sends. Whoever finds that it has succeeded removes the note; if it has not, they send those again.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace

from crawlround.ids import text_id
from crawlround.orchestration import ledger
from crawlround.store.commits import Store

FOLDER = "announcing"


@dataclass(frozen=True)
class Sender:
    dag_id: str
    run_id: str
    task_id: str

    @property
    def path(self) -> str:
        return f"{FOLDER}/{text_id(f'{self.dag_id}/{self.run_id}/{self.task_id}') % 2**64:016x}.json"


@dataclass(frozen=True)
class _Note:
    sender: Sender
    commits: list[int]
    is_void: bool = False  # the task has begun again, so its state says nothing of these events


StateOf = Callable[[Sender], str | None]  # asks Airflow for a task's state


def void_earlier_attempt(store: Store, sender: Sender) -> None:
    if note := _read(store, sender.path):
        _write(store, replace(note, is_void=True))


def settle(store: Store, state_of: StateOf) -> list[_Note]:
    """Removes the notes of tasks that have succeeded, and returns those whose events were lost. It needs no claim."""
    lost = []
    for note in _notes(store):
        state = None if note.is_void else state_of(note.sender)
        if state == "success":
            store.files.remove(note.sender.path)
        elif state != "running":
            lost.append(note)
    return lost


def take_owed(store: Store, sender: Sender, state_of: StateOf, own_after: int | None = None) -> list[int]:
    """The commits that DAG runs have made and not told of, and all after `own_after`. The caller holds the store."""
    from crawlround.store.parquet import read_rows  # too heavy for every parse of the DAG file

    latest, lost = store.latest(), settle(store, state_of)
    since = ledger.begin(store, latest.number).announced
    own_after = latest.number if own_after is None else own_after
    owed = {number for note in lost for number in note.commits if number <= latest.number}
    if since < latest.number:
        owed |= {
            row["commit"]
            for row in read_rows(store.files, latest.paths("history"), ["commit", "kind", "run"])
            if row["commit"] > since and row["kind"] != "compaction" and (row["run"] or row["commit"] > own_after)
        }
    if owed:
        _write(store, _Note(sender, sorted(owed)))
    for note in lost:
        if note.sender != sender or not owed:
            store.files.remove(note.sender.path)
    ledger.note_announced(store, latest.number)
    return sorted(owed)


def is_owed(store: Store, sender: Sender, number: int) -> bool:
    """For the task that made a commit. A later run may have finished its round, or have told of it."""
    known = ledger.Ledger.read(store)
    return store.files.exists(sender.path) or (known is not None and known.announced < number)


def take_own(store: Store, sender: Sender, number: int) -> None:
    """The caller holds the store."""
    _write(store, _Note(sender, [number]))
    ledger.note_announced(store, number)


def _notes(store: Store) -> Iterator[_Note]:
    return filter(None, (_read(store, f"{FOLDER}/{name}") for name in store.files.names(FOLDER)))


def _read(store: Store, path: str) -> _Note | None:
    try:
        fields = json.loads(store.files.read(path))
        return _Note(**fields | {"sender": Sender(**fields["sender"])})
    except (FileNotFoundError, ValueError, KeyError, TypeError):  # just removed, or not a note
        return None


def _write(store: Store, note: _Note) -> None:
    store.files.write(note.sender.path, json.dumps(asdict(note)).encode())
