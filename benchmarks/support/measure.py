"""Runs a command, and measures it together with every process that it starts."""

import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

_SAMPLE_EVERY = 0.2  # seconds


@dataclass
class Cost:
    wall: float
    cpu: float
    memory: int  # the highest sum of resident sizes, in bytes; shared libraries count once for each process


class _Sampler(threading.Thread):
    """Nobody waits for Spark's JVM or its Python workers, so their times never reach the command's own account."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.root = psutil.Process(pid)
        self.cpu = {self.root: 0.0}
        self.memory = 0
        self.finished = threading.Event()

    def run(self) -> None:
        for turn in count():
            if turn % 3 == 0:  # looking for children is the dear part
                with suppress(psutil.Error):
                    self.cpu = dict.fromkeys(self.root.children(recursive=True), 0.0) | self.cpu
            self.sample()
            if self.finished.wait(_SAMPLE_EVERY):
                return

    def sample(self) -> None:
        memory = 0
        for process, earlier in self.cpu.items():
            with suppress(psutil.Error):
                times = process.cpu_times()
                self.cpu[process] = max(earlier, times.user + times.system)
                memory += process.memory_info().rss
        self.memory = max(self.memory, memory)


def measure(command: Sequence[object], log: Path, env: Mapping[str, str] | None = None) -> Cost:
    with log.open("wb") as output:
        began = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, cwd=log.parent
        )
    sampler = _Sampler(process.pid)
    sampler.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
    finally:
        sampler.finished.set()
        sampler.join()
        sampler.sample()
        for left in sampler.cpu:  # or they would take time from the next contender
            with suppress(psutil.Error):
                left.terminate()
    if process.returncode:
        raise SystemExit(f"{log.read_text(errors='replace')[-3000:]}\nThe command failed. Its output is in {log}")
    return Cost(wall, max(usage.ru_utime + usage.ru_stime, sum(sampler.cpu.values())), sampler.memory)
