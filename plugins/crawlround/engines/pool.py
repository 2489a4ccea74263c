"""Worker processes that start when first needed and never outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection
from types import ModuleType
from typing import TypeVar

from crawlround import machine
from crawlround.engines.startup import keep_pandas_out
from crawlround.errors import CrawlError

Task = TypeVar("Task")
Result = TypeVar("Result")


class WorkerDiedError(CrawlError):
    pass


class WorkerPool:
    def __init__(self) -> None:
        self.size = machine.cores()
        self._pool: ProcessPoolExecutor | None = None
        self._starting = threading.Lock()

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        with self._starting:
            if self._pool is None:
                # Not fork: the parent has DuckDB's threads, and the store's flock.
                context = multiprocessing.get_context("spawn")
                watched, self._lifeline = context.Pipe(duplex=False)
                self._pool = ProcessPoolExecutor(self.size, context, _prepare_worker, (watched,))
            pool = self._pool
        try:
            with self._starting, _without_main_module():
                futures = [pool.submit(function, task) for task in tasks]
            return [future.result() for future in futures]
        except BaseException as error:
            self.close()
            if isinstance(error, BrokenProcessPool):
                raise WorkerDiedError("A worker process died, perhaps for lack of memory.") from error
            raise

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            self._lifeline.close()
            pool.shutdown(cancel_futures=True)


@contextmanager
def _without_main_module() -> Iterator[None]:
    """Workers start when tasks are submitted, and each would run again the script that called `Crawl.run`."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _prepare_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how to stop
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the cores of other workers
    keep_pandas_out()


def _exit_when_cut(lifeline: Connection) -> None:
    lifeline.poll(None)
    os._exit(1)
