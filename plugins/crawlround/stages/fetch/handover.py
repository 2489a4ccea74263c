"""Which of a task's segments count, when several attempts have written some.

An attempt that takes over fetches again whatever it does not find finished. A segment that its predecessor was still
uploading would hold the same pages, so the newcomer writes down which ones it builds on.
"""

import json

from crawlround.stages.leases import Lease
from crawlround.store.fs.base import Files

_FINISHED, _ADOPTED = ".round_outcomes.parquet", ".adopted.json"


def counted_segments(files: Files, folder: str, names: list[str]) -> list[str]:
    """The stems of those that the newest attempt has adopted or finished. `names` are the folder's files."""
    finished = [name.removesuffix(_FINISHED) for name in names if name.endswith(_FINISHED)]
    newest = max((name for name in names if name.endswith(_ADOPTED)), default=None)
    if newest is None:
        return finished
    note = json.loads(files.read(f"{folder}/{newest}"))
    adopted = set(note["segments"])
    return [stem for stem in finished if stem in adopted or f"-{note['token']}-" in stem]


def adopt_segments(files: Files, folder: str, lease: Lease, stems: list[str]) -> None:
    path = f"{folder}/{lease.turn:06d}-{lease.token}{_ADOPTED}"
    files.write(path, json.dumps({"token": lease.token, "segments": stems}).encode())
    files.sync([path])
