"""Keeps a page that kills the process parsing it from stopping the crawl.

A task leaves a note in the store while it reads. The next attempt at the commit finds the note of one that did not
finish, and reads in a child process, where a crash or a hang costs one page. Other rounds pay only for the note.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from crawlround.config.model import Settings
from crawlround.parse.child import TRIES, Child, DiedError, HungError
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.reader import Reader
from crawlround.parse.steps import Steps
from crawlround.work.attempts import READING, AttemptPaths


@contextmanager
def guarded_reader(settings: Settings, attempt: AttemptPaths, task: str) -> Iterator["Reader | ChildReader"]:
    # Outside work/, which a replay discards before it starts again.
    folder = f"{READING}/{attempt.commit:08d}"
    note, notes = f"{attempt.token}-{task}", attempt.files.names(folder)
    after_a_death = note in notes or any(not name.startswith(attempt.token) for name in notes)
    attempt.files.write(f"{folder}/{note}", b"")
    with closing(ChildReader(settings)) if after_a_death else Reader(settings) as reader:
        yield reader
    if not after_a_death:
        attempt.files.remove(f"{folder}/{note}")


class ChildReader:
    """A Reader in a process of its own, started again whenever it dies."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.parse.tika_timeout
        self._child = Child(partial(Reader, settings))

    def read(self, capture: Capture) -> ParsedPage | None:
        return self._read("read", capture, self._timeout)

    def read_in_steps(self, capture: Capture) -> Steps[ParsedPage | None]:
        yield from ()  # in one step, so that a death has one suspect
        return self.read(capture)

    def read_with_tika(self, capture: Capture) -> ParsedPage:
        return self._read("read_with_tika", capture, None)  # the readers of documents have their own time limits

    def close(self) -> None:
        self._child.close()

    def _read(self, method: str, capture: Capture, timeout: float | None) -> Any:
        try:
            return self._child.call(method, capture, timeout=timeout)
        except HungError:
            return ParsedPage("unreadable", f"parsing took more than {timeout:g} s (parse.tika_timeout)")
        except DiedError as how:
            return ParsedPage("unreadable", f"it crashed the parser {TRIES} times ({how})")
