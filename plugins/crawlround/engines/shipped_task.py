"""Runs a task from an unpacked bundle. It imports no library itself, so that it can say which one is missing."""

import pickle
import socket
import sys
from pathlib import Path
from typing import Any

from crawlround.config.imports import use_shipped_modules
from crawlround.errors import CrawlError

BUNDLE = Path(__file__).absolute().parents[2]
OWN_MODULES, CA_FILE = "own-modules", "ca.pem"


def run_shipped(function: bytes, task: bytes) -> Any:
    """An error that is meant for the user is returned, since another attempt would do no better."""
    if str(BUNDLE / OWN_MODULES) not in sys.path:
        sys.path.append(str(BUNDLE / OWN_MODULES))
    use_shipped_modules(str(BUNDLE / OWN_MODULES))
    try:
        return pickle.loads(function)(pickle.loads(task))
    except CrawlError as error:
        return error
    except ModuleNotFoundError as error:
        return CrawlError(
            f"The Python that runs tasks on {socket.gethostname()} ({sys.executable}) has no module {error.name}. "
            "Install it there, or set `spark.environment` to an archive made by `crawlround pack`."
        )
