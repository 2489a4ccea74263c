"""Puts the reason for a task's end into its log, in plain words."""

import logging
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException, AirflowSkipException
from airflow.sdk import Context

from crawlround.errors import CrawlError, UsageError

log = logging.getLogger(__name__)

BEGAN = "began"  # the key of an XCom that only a task which ended by itself has: the time at which it began
_WIDTH = 80  # characters, which is what a DAG's page shows of a line on a small screen


def fail(*lines: str, retry: bool = False) -> NoReturn:
    """A DAG's page shows a failed task's first errors. Airflow's own is only "Task failed with exception"."""
    for line in "\n".join(lines).splitlines():
        for part in textwrap.wrap(line, _WIDTH, break_long_words=False, break_on_hyphens=False):
            log.error("%s", part)
    raise (AirflowException if retry else AirflowFailException)(" ".join(lines)) from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """A wrong setting fails the task at once; anything else may be retried."""
    try:
        yield
    except CrawlError as error:
        fail(str(error), retry=not isinstance(error, UsageError))
    except OSError as error:
        fail(f"A file or a server cannot be reached: {error}", retry=True)


@contextmanager
def own_work(context: Context) -> Iterator[None]:
    """Also leaves the sign by which `check_run` knows a task's own success or skip from one that was forced on it."""
    began = time.time()
    try:
        with plain_errors():
            yield
    except AirflowSkipException as skip:
        log.info("%s", skip)
        context["ti"].xcom_push(BEGAN, began)
        raise
    context["ti"].xcom_push(BEGAN, began)
