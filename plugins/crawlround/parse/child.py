"""Keeps an object in a child process, where a crash or a hang does not harm its caller."""

import os
import pickle
import select
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

from crawlround.errors import CrawlError

TRIES = 2  # one death might be the machine's doing
_LONGEST_WAIT = 2_000_000  # seconds, for poll and alarm
_GRACE = 10  # seconds past a call's timeout, after which a child that has lost its parent ends itself


class DiedError(Exception):
    """The message says how."""


class HungError(Exception):
    pass


class Child:
    """`make` is pickled, and called in the child. The process starts at the first call, and again when it has died."""

    def __init__(self, make: Callable[[], AbstractContextManager[Any]], **environment: str) -> None:
        self._make, self._environment = make, environment
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, method: str, *arguments: object, timeout: float | None) -> Any:
        """Raises DiedError, HungError, or what the method raised."""
        timeout = timeout and min(timeout, _LONGEST_WAIT)
        for _ in range(TRIES):
            process = self._process or self._start()
            try:
                return _ask(process, (method, arguments, timeout), timeout)
            except HungError:
                self.close(patience=0)
                raise
            except DiedError:
                self.close()
        status = process.returncode
        raise DiedError(signal.strsignal(-status) if status < 0 else f"exit status {status}")

    def close(self, patience: float = 2) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=patience)  # at the end of its input, it tidies up and exits
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # with the programs that it started
            process.communicate()

    def _start(self) -> "subprocess.Popen[bytes]":
        # In a session of its own, so that Ctrl-C is not mistaken for a page's doing.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | self._environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        try:
            _ask(self._process, self._make, None)
        except DiedError:
            self.close()
            raise CrawlError("The process that parses pages died before it was given one.") from None
        return self._process


def _ask(process: "subprocess.Popen[bytes]", question: object, timeout: float | None) -> Any:
    assert process.stdin and process.stdout
    try:
        pickle.dump(question, process.stdin)
        process.stdin.flush()
        poll = select.poll()
        poll.register(process.stdout, select.POLLIN)
        if not poll.poll(timeout and timeout * 1000):
            raise HungError
        answer = pickle.load(process.stdout)
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        with suppress(BrokenPipeError):
            process.stdin.close()
        process.stdin = None
        raise DiedError from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _portable(error: Exception) -> Exception:
    """Pickling loses a traceback, and not every exception survives it."""
    if isinstance(error, CrawlError | ImportError | OSError):
        return error
    return RuntimeError(f"In the child process:\n{''.join(traceback.format_exception(error))}")


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's parser prints must not get among the answers

    def answer(value: object) -> None:
        answers.write(pickle.dumps(value))
        answers.flush()

    try:
        with pickle.load(sys.stdin.buffer)() as served:
            answer(None)
            while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
                method, arguments, timeout = pickle.load(sys.stdin.buffer)
                signal.alarm(int(timeout) + _GRACE if timeout else 0)
                answer(getattr(served, method)(*arguments))
                signal.alarm(0)
    except Exception as error:  # the parent raises it
        with suppress(BrokenPipeError):
            answer(_portable(error))


if __name__ == "__main__":
    _serve()
