"""Keeps a page that kills the process parsing it from stopping the crawl.

A task leaves a note in the store while it reads. The next attempt at the commit finds the note of one that did not
finish, and reads in a child process, where a crash or a hang costs one page. Other rounds pay only for the note.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.reader import Reader
from crawlround.parse.steps import Steps

if TYPE_CHECKING:
    from crawlround.work.attempts import AttemptPaths

_TRIES = 2  # once might be the machine's doing


@contextmanager
def guarded_reader(settings: Settings, attempt: "AttemptPaths", task: str) -> Iterator["Reader | ChildReader"]:
    from crawlround.work.attempts import READING  # the child has no use for the store's libraries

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
        self._settings = settings
        self._child: subprocess.Popen[bytes] | None = None

    def read(self, capture: Capture) -> ParsedPage | None:
        return self._read("read", capture, self._settings.parse.tika_timeout)

    def read_in_steps(self, capture: Capture) -> Steps[ParsedPage | None]:
        yield from ()  # in one step, so that a death has one suspect
        return self.read(capture)

    def read_with_tika(self, capture: Capture) -> ParsedPage:
        return self._read("read_with_tika", capture, None)  # Tika's client has its own time limits

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(subprocess.TimeoutExpired):
                child.communicate(timeout=2)  # at the end of its input, it stops its Tika and exits
            child.kill()
            child.wait()

    def _read(self, method: str, capture: Capture, timeout: float | None) -> Any:
        for _ in range(_TRIES):
            child = self._child or self._start()
            try:
                return _ask(child, (method, capture), timeout)
            except _HungError:
                self.close()
                return ParsedPage("unreadable", f"parsing took more than {timeout:g} s (parse.tika_timeout)")
            except _DiedError:
                self.close()
        how = signal.strsignal(-child.returncode) if child.returncode < 0 else f"exit status {child.returncode}"
        return ParsedPage("unreadable", f"it crashed the parser {_TRIES} times ({how})")

    def _start(self) -> "subprocess.Popen[bytes]":
        # In a session of its own, so that Ctrl-C is not mistaken for a page's doing.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        try:
            _ask(self._child, self._settings, None)
        except _DiedError:
            raise CrawlError("The process that parses pages died before it was given one.") from None
        return self._child


class _DiedError(Exception):
    pass


class _HungError(Exception):
    pass


def _ask(child: "subprocess.Popen[bytes]", question: object, timeout: float | None) -> Any:
    assert child.stdin and child.stdout
    try:
        pickle.dump(question, child.stdin)
        child.stdin.flush()
        poll = select.poll()
        poll.register(child.stdout, select.POLLIN)
        if not poll.poll(timeout and min(timeout * 1000, 2**31 - 1)):
            raise _HungError
        answer = pickle.load(child.stdout)
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        with suppress(BrokenPipeError):
            child.stdin.close()
        child.stdin = None
        raise _DiedError from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's parser prints must not get among the answers

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        with Reader(pickle.load(sys.stdin.buffer)) as reader:
            answer(None)
            while True:
                method, capture = pickle.load(sys.stdin.buffer)
                answer(getattr(reader, method)(capture))
    except (EOFError, BrokenPipeError):
        return
    except (CrawlError, ImportError, OSError) as error:
        answer(error)


if __name__ == "__main__":
    _serve()
