"""Child processes that do not outlive the process that wanted them."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

GRACE = 3  # seconds; Airflow itself kills a task five seconds after asking it to stop
# Leads the group and waits on a pipe, which closes even if the owner is killed outright.
GUARD = f"""trap '' TERM HUP; read -r _; kill -s TERM 0; [ -z "$1" ] || rm -rf -- "$1"; sleep {GRACE}; kill -s KILL 0"""


class ProcessGroup:
    """Start processes with `**group.options`. They and their descendants end with the block, or with this process."""

    def __init__(self, scratch: Path | None = None) -> None:
        """`scratch` is a folder to remove should this process die without doing so."""
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD, "crawlround-guard", str(scratch or "")],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.options: dict[str, Any] = {"process_group": self._guard.pid, "stdin": subprocess.DEVNULL}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.communicate()

    def stop(self, grace: float = GRACE) -> None:
        """Asks, waits, then kills. Exit statuses are left for the `Popen` objects to collect."""
        members = self._members()
        for process in members:
            with suppress(psutil.Error):
                process.terminate()
        deadline = time.monotonic() + grace
        while any(map(_is_alive, members)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process in members | self._members():
            with suppress(psutil.Error):
                process.kill()

    def _members(self) -> set[psutil.Process]:
        """With descendants that have left the group, as Spark's Python workers and Airflow's tasks do."""
        members = set()
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if pid != self._guard.pid and os.getpgid(pid) == self._guard.pid:
                    process = psutil.Process(pid)
                    members |= {process, *process.children(recursive=True)}
        return members


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
