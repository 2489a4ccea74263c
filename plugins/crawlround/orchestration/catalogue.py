"""The crawl files in a folder, and the DAG id of each."""

import os
from dataclasses import dataclass
from pathlib import Path

import yaml

from crawlround.config.loading import load, name_from
from crawlround.config.model import Settings
from crawlround.errors import CrawlError

FOLDER_VARIABLE = "CRAWLROUND_CRAWLS"


@dataclass(frozen=True)
class Broken:
    problem: str
    schedule: str | None = None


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
    files = sorted(file for file in folder.iterdir() if file.suffix in (".yaml", ".yml") and file.name[0] != ".")
    entries: dict[str, Entry] = {}
    for entry in sorted(map(_read, files), key=_claim_to_its_id):
        if rival := entries.get(entry.dag_id):
            problem = f"{entry.file}: {rival.file.name} already makes the DAG {entry.dag_id}. Change `name` in one."
            crawl = entry.crawl if isinstance(entry.crawl, Broken) else Broken(problem)
            dag_id = entry.dag_id
            while dag_id in entries:
                dag_id += "_duplicate"
            entry = Entry(dag_id, entry.file, crawl)
        entries[entry.dag_id] = entry
    return list(entries.values())


def _claim_to_its_id(entry: Entry) -> tuple[bool, bool]:
    """A copy of a crawl file must not take the DAG away from the original."""
    return entry.dag_id != _dag_id(entry.file.stem), isinstance(entry.crawl, Broken)


def _read(file: Path) -> Entry:
    try:
        settings = load(file)
    except Exception as error:  # loading imports the user's own filters and parsers, which may raise anything
        return _salvage(file, str(error) if isinstance(error, CrawlError) else f"{file}: {error!r}")
    return Entry(_dag_id(settings.name), file, settings)


def _salvage(file: Path, problem: str) -> Entry:
    """With its name and schedule, a broken crawl keeps its history, and its failing runs raise the alarm."""
    try:
        keys = dict(yaml.safe_load(file.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError, RecursionError):
        keys = {}
    try:
        schedule = Settings(seeds="-", **{key: keys[key] for key in ("schedule",) if key in keys}).schedule
    except ValueError:
        schedule = None
    return Entry(_dag_id(str(keys.get("name") or file.stem)), file, Broken(problem, schedule))


def _dag_id(name: str) -> str:
    return f"crawl_{name_from(name)}"
