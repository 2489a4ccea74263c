"""The crawl files in a folder, and the DAG id of each."""

import os
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from crawlround.config.loading import crawl_files, load, name_from, readable_keys
from crawlround.config.model import Settings
from crawlround.errors import CrawlError

FOLDER_VARIABLE = "CRAWLROUND_CRAWLS"


@dataclass(frozen=True)
class Broken:
    """With its name, schedule and labels, a broken crawl keeps its history, and its failing runs raise the alarm."""

    problem: str
    schedule: str | None = None
    owner: str | None = None
    tags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    dag_id: str
    file: Path
    crawl: Settings | Broken


def read_catalogue(default_folder: str | Path) -> list[Entry]:
    """Every file gets an entry and an id of its own, whatever is wrong with it or with the others."""
    folder = Path(os.environ.get(FOLDER_VARIABLE) or default_folder).expanduser().absolute()
    if not folder.is_dir():
        raise CrawlError(f"There is no folder {folder}. Put crawl files there, or name theirs in {FOLDER_VARIABLE}.")
    entries: dict[str, Entry] = {}
    for entry in sorted(map(_read, crawl_files(folder)), key=_claim_to_its_id):
        if rival := entries.get(entry.dag_id):
            problem = f"{entry.file}: {rival.file.name} already makes the DAG {entry.dag_id}. Change `name` in one."
            crawl = entry.crawl if isinstance(entry.crawl, Broken) else Broken(problem)
            ids = (f"{entry.dag_id}_duplicate{f'_{number}' if number > 1 else ''}" for number in count(1))
            entry = Entry(next(dag_id for dag_id in ids if dag_id not in entries), entry.file, crawl)
        entries[entry.dag_id] = entry
    return list(entries.values())


def _claim_to_its_id(entry: Entry) -> tuple[bool, bool]:
    """A copy of a crawl file must not take the DAG away from the original."""
    return entry.dag_id != _dag_id(entry.file.stem), isinstance(entry.crawl, Broken)


def _read(file: Path) -> Entry:
    if not os.path.isfile(file):  # noqa: PTH113 - Path's may raise. To read a pipe would hold up every other crawl.
        return Entry(_dag_id(file.stem), file, Broken(f"{file} is not a file."))
    try:
        settings = load(file)
    except Exception as error:
        return _salvage(file, str(error) if isinstance(error, CrawlError) else f"{file}: {error!r}")
    return Entry(_dag_id(settings.name), file, settings)


def _salvage(file: Path, problem: str) -> Entry:
    found = readable_keys(file)
    name, keys = found.get("name"), {key: found[key] for key in ("schedule", "owner", "tags") if key in found}
    for key, value in keys.items():
        try:
            Settings(seeds="-", **{key: value})
        except ValueError:
            keys[key] = None
    usable = Settings(seeds="-", **keys)
    crawl = Broken(problem, usable.schedule, usable.owner, usable.tags)
    return Entry(_dag_id(name if name and isinstance(name, str) else file.stem), file, crawl)


def _dag_id(name: str) -> str:
    return f"crawl_{name_from(name)}"
