"""The mapper of a Streaming job. Its one line of input is the number of its task."""

import os
import pickle
import sys
import threading
import time
import traceback
from pathlib import Path

from crawlround.engines.shipped_task import run_shipped
from crawlround.errors import CrawlError

ORDERS = "orders.pickle"
COUNTERS = "crawlround"
ERRORS, CRASHES = "errors", "crashes"  # folders of messages for the driver; only a crash is tried again
_REPORT_EVERY = 30


def main() -> None:
    files, folder, function, tasks = pickle.loads(Path(ORDERS).read_bytes())
    number = int(sys.stdin.read().split()[-1])
    threading.Thread(target=_show_life, daemon=True).start()
    try:
        result = run_shipped(function, tasks[number])
    except Exception:
        files.write(f"{folder}/{CRASHES}/{number}", traceback.format_exc().encode())
        raise
    if isinstance(result, CrawlError):
        files.write(f"{folder}/{ERRORS}/{number}", str(result).encode())
        return
    for name, amount in result.items():
        print(f"reporter:counter:{COUNTERS},{name},{amount}", file=sys.stderr)


def _show_life() -> None:
    """Hadoop kills a task that is silent for long. A mapper whose task has died, in turn, must not go on."""
    parent = os.getppid()
    while True:
        print("reporter:status:fetching", file=sys.stderr, flush=True)
        for _ in range(_REPORT_EVERY):
            time.sleep(1)
            if os.getppid() != parent:
                os._exit(1)


if __name__ == "__main__":
    main()
