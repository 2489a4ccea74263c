"""A Spark standalone cluster on loopback: a master and its workers, each a process of its own."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self
from urllib.request import ProxyHandler, build_opener

import psutil

from tests.support.ports import reserve_port

SPARK_HOME = Path(find_spec("pyspark").origin).parent
LOOPBACK = "127.0.0.1"
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.net.preferIPv4Stack=true "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
PATIENCE = 300


def get_json(url: str) -> Any:
    with build_opener(ProxyHandler({})).open(url, timeout=60) as answer:
        return json.load(answer)


class Daemons:
    """Processes that end with the block, and their descendants with them. They see little of this environment."""

    def __init__(self, folder: Path | None = None) -> None:
        self._scratch = None if folder else tempfile.TemporaryDirectory(prefix="crawlround-daemons-")
        self.folder = folder or Path(self._scratch.name)
        self.processes: dict[str, subprocess.Popen] = {}

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self.processes):
            self.kill(name)
        if self._scratch:
            self._scratch.cleanup()

    def _start(self) -> None:
        raise NotImplementedError

    def launch(self, name: str, command: Sequence[object], environment: Mapping[str, str]) -> None:
        home = self.folder / name
        home.mkdir(parents=True, exist_ok=True)
        inherited = {key: os.environ[key] for key in ("PATH", "JAVA_HOME", "LANG") if key in os.environ}
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [str(part) for part in command],
                cwd=home,
                env=inherited | {"HOME": str(home)} | dict(environment),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def descendants(self, name: str) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.processes[name].pid).children(recursive=True)
        return []

    def kill(self, name: str) -> None:
        """As when its machine fails."""
        descendants, process = self.descendants(name), self.processes.pop(name)
        process.kill()
        for descendant in descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
        process.wait()

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            with suppress(OSError, ValueError, LookupError):  # a daemon that is not ready answers anything
                if condition():
                    return
            for name, process in self.processes.items():
                assert process.poll() is None, f"{name} ended:\n{(self.folder / f'{name}.log').read_text()[-4000:]}"
            assert time.monotonic() < deadline, f"Waited in vain for {what}. The logs are in {self.folder}."
            time.sleep(0.5)


class Standalone(Daemons):
    """`with Standalone() as cluster:` then submit to `cluster.master`, with `cluster.conf`."""

    def __init__(self, workers: int = 2, cores: int = 1, folder: Path | None = None, home: Path = SPARK_HOME) -> None:
        super().__init__(folder)
        self._home = home
        self.workers = [f"worker{number}" for number in range(workers)]
        self._cores = cores
        self._port, self._page_port = reserve_port(), reserve_port()
        self.master = f"spark://{LOOPBACK}:{self._port}"
        self.conf = {"spark.driver.host": LOOPBACK, "spark.driver.bindAddress": LOOPBACK}

    def state(self) -> dict[str, Any]:
        """The master's own account of its workers and applications."""
        return get_json(f"http://{LOOPBACK}:{self._page_port}/json/")

    def start_worker(self, name: str) -> None:
        resources = ["--cores", self._cores, "--memory", f"{2 * self._cores}g", "--work-dir", self.folder / name]
        self._daemon(name, "worker.Worker", "--webui-port", 0, *resources, self.master)

    def _start(self) -> None:
        self._daemon("master", "master.Master", "--port", self._port, "--webui-port", self._page_port)
        self.wait_for(lambda: self.state()["status"] == "ALIVE", "the master")
        for name in self.workers:
            self.start_worker(name)
        self.wait_for(lambda: self.state()["aliveworkers"] == len(self.workers), "the workers")

    def _daemon(self, name: str, main_class: str, *arguments: object) -> None:
        environment = {
            "SPARK_HOME": str(self._home),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": LOOPBACK,
            "SPARK_LOCAL_DIRS": str(self.folder / name),
            "SPARK_DAEMON_MEMORY": "512m",
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
        }
        program = [self._home / "bin" / "spark-class", f"org.apache.spark.deploy.{main_class}"]
        self.launch(name, [*program, "--host", LOOPBACK, *arguments], environment)
