"""`extends`: a crawl file's keys laid over those of the files that it names."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawlround.config.document import Document, Key, read_document
from crawlround.config.fields import FieldRule
from crawlround.config.problems import section_at
from crawlround.config.rebasing import rebased
from crawlround.config.twins import twin_of
from crawlround.errors import UsageError
from crawlround.web.urls import parse_host


@dataclass
class Merged:
    """The keys of a crawl file and of all that it extends. Paths in them start from the crawl file's folder."""

    file: Path
    content: dict[Any, Any] = field(default_factory=dict)
    places: dict[Key, tuple[Path, int]] = field(default_factory=dict)  # the file and line that last set a key

    def place(self, key: Key) -> str:
        while key and key not in self.places:
            key = key[:-1]
        return "{}:{}".format(*self.places[key]) if key else str(self.file)

    def is_inherited(self, key: Key) -> bool:
        return key in self.places and self.places[key][0] != self.file


def merge(file: Path) -> Merged:
    """Raises UsageError for a file that cannot be read. The values are not checked here."""
    merged, layers = Merged(file), _layers(file, ())
    folders = [path.parent for path, _ in reversed(layers)]
    for path, document in layers:
        content = {name: value for name, value in (document.content or {}).items() if name != "extends"}
        if path != file:
            content.pop("name", None)  # two crawls of one name would claim one DAG
        if len(layers) > 1:
            content = rebased(content, path.parent, folders)
        _Layer(merged, path, document).lay(content, merged.content, (), ())
    return merged


def extended_path(file: Path, name: str) -> Path:
    return Path(os.path.normpath(file.parent / os.path.expanduser(name)))  # noqa: PTH111 - Path's may raise


def _layers(file: Path, below: tuple[Path, ...]) -> list[tuple[Path, Document]]:
    """Each file once, and before all that extend it. `below` are those on the way here."""
    document = read_document(file)
    if not isinstance(document.content, dict):
        if below and document.content is None:
            return []
        raise UsageError(
            f"{file} is not a crawl file, which has at least the line `seeds: [URL]` or `seeds: FILE`. "
            "`crawlround init URL` writes one."
        )
    names, chain = document.content.get("extends") or [], (*below, file)
    place = f"{file}:{document.lines.get(('extends',), 1)}: extends"
    layers: dict[Path, Document] = {}
    for name in names if isinstance(names, list) else [names]:
        if not isinstance(name, str):
            raise UsageError(f"{place} is not a file's name. Write `extends: defaults.yaml`.")
        base = extended_path(file, name)
        if not os.path.isfile(base):  # noqa: PTH113 - Path's raises for a name that is too long
            raise UsageError(f"{place}: there is no file {base}. Give its path from this file's folder.")
        if any(map(base.samefile, chain)):
            raise UsageError(f"{place} goes round in a circle: {' -> '.join(map(str, (*chain, base)))}.")
        layers |= _layers(base, chain)
    return [*layers.items(), (file, document)]


@dataclass
class _Layer:
    merged: Merged
    file: Path
    document: Document

    def lay(self, content: dict[Any, Any], under: dict[Any, Any], key: Key, written: Key) -> None:
        """`key` is where `under` lies in the merged content, and `written` is how this file spells that."""
        for spelling, value in content.items():
            name = _same_site(spelling, content, under) if key == ("sites",) else spelling
            below, written_below = (*key, name), (*written, spelling)
            is_section = section_at(below) not in (None, FieldRule)
            if value is None and is_section:
                # A section whose lines are all commented out reads as null too, and changes nothing.
                if written_below in self.document.nulls:
                    under.pop(name, None)
                continue
            self._note(below, written_below)
            if isinstance(value, dict) and (is_section or isinstance(under.get(name), dict)):
                under[name] = dict(under[name]) if isinstance(under.get(name), dict) else {}
                self.lay(value, under[name], below, written_below)
            elif value is None and name in under and section_at(key) and written_below in self.document.nulls:
                self._unset(under, key, name)
            else:
                under[name] = value
                for inner in self.document.lines if isinstance(value, dict | list) else ():
                    if inner[: len(written_below)] == written_below:
                        self._note((*below, *inner[len(written_below) :]), inner)

    def _note(self, key: Key, written: Key) -> None:
        if written in self.document.lines:
            self.merged.places[key] = (self.file, self.document.lines[written])

    @staticmethod
    def _unset(under: dict[Any, Any], key: Key, name: str) -> None:
        """`null` takes an inherited value away, except where it is a value itself."""
        if (*key[-1:], name) in (("schedule",), ("recrawl", "after")):
            under[name] = None
        else:
            del under[name]


def _same_site(name: Any, own: dict[Any, Any], inherited: dict[Any, Any]) -> Any:
    """The inherited key of `sites` that means the same site, so that `example.org` wins over `www.example.org` too."""
    hosts = {parse_host(str(key)): key for key in inherited if key not in own}
    if name in inherited or not (host := parse_host(str(name))):
        return name
    return hosts.get(host) or hosts.get(twin_of(host) or host) or name
