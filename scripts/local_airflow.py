"""An Airflow on loopback with all its state in one folder, for `make demo`, `make airflow` and the tests."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from crawlround.orchestration.processes import ProcessGroup

ROOT = Path(__file__).parent.parent
USER = "admin"
SERVICES = {
    "api-server": [],
    "scheduler": ["--skip-serve-logs"],  # the log server would listen on every interface
    "dag-processor": [],
    "triggerer": ["--skip-serve-logs"],
}


class LocalAirflow:
    def __init__(self, home: Path, crawls: Path | None = None, dags: Path = ROOT / "dags", port: int = 8080) -> None:
        self.home, self.port = home, port
        self.url = f"http://127.0.0.1:{port}"
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        (home / "config").mkdir(exist_ok=True)  # Airflow puts it on the import path
        shutil.copy(ROOT / "scripts" / "sqlite_sessions.py", home / "config")
        # Settings meant for another Airflow, its database above all, must not reach this one.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW__")} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "NO_PROXY": ",".join(filter(None, ("127.0.0.1", os.environ.get("NO_PROXY")))),
            "AIRFLOW_HOME": str(home),
            "AIRFLOW_CONFIG": str(home / "airflow.cfg"),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(port),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__CORE__DAGS_FOLDER": str(dags),
            "AIRFLOW__CORE__PLUGINS_FOLDER": str(ROOT / "plugins"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__PARALLELISM": "4",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / "passwords.json"),
            "AIRFLOW__DATABASE__SQL_ALCHEMY_SESSION_MAKER": "sqlite_sessions.session_maker",
            # Each writer that waits for SQLite's lock has a connection. Without a free one, the event loop would stop.
            "AIRFLOW__DATABASE__SQL_ALCHEMY_MAX_OVERFLOW": "-1",
        }
        if crawls:
            self.env["CRAWLROUND_CRAWLS"] = str(crawls)

    @property
    def password(self) -> str:
        file = self.home / "passwords.json"
        if not file.exists():
            file.touch(mode=0o600)
            file.write_text(json.dumps({USER: secrets.token_urlsafe(12)}))
        return str(json.loads(file.read_text())[USER])

    def command(self, *args: object) -> list[str]:
        return [sys.executable, "-m", "airflow", *map(str, args)]

    def call(self, *args: object) -> str:
        """Runs an `airflow` command, and returns its output."""
        return self.run(self.command(*args))

    def run(self, command: list[str]) -> str:
        done = subprocess.run(command, env=self.env, cwd=ROOT, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command[2:])} failed:\n{done.stdout[-6000:]}{done.stderr[-3000:]}")
        return done.stdout

    def apply_settings(self, file: Path) -> str:
        return self.run([sys.executable, "-m", "scripts.apply_settings", str(file)])

    @contextmanager
    def serving(self, names: tuple[str, ...] = tuple(SERVICES)) -> Iterator[None]:
        """The services, from the moment that they all answer. Nothing that they started outlives the block."""
        self._require_free_port()
        _ = self.password
        self._services: dict[str, subprocess.Popen[bytes]] = {}
        with ProcessGroup() as group:
            try:
                for name in names:
                    with self._log(name).open("wb") as log:
                        self._services[name] = subprocess.Popen(
                            self.command(name, *SERVICES[name]),
                            env=self.env,
                            cwd=self.home,
                            stdout=log,
                            stderr=subprocess.STDOUT,
                            **group.options,
                        )
                self._wait_until_healthy()
                yield
            finally:
                group.stop(grace=5)
                for process in self._services.values():
                    process.wait()

    def require_services(self) -> None:
        for name, process in self._services.items():
            if process.poll() is not None:
                log = self._log(name)
                raise RuntimeError(f"Airflow's {name} has stopped. The end of {log}:\n{log.read_text()[-3000:]}")

    def _log(self, service: str) -> Path:
        return self.home / f"{service}.log"

    def _require_free_port(self) -> None:
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except OSError:
            raise RuntimeError(
                f"Port {self.port} is in use. Choose another: make airflow PORT={self.port + 1}"
            ) from None

    def _wait_until_healthy(self, patience: float = 600) -> None:
        parts = [name.replace("-", "_") for name in self._services if name != "api-server"]
        deadline = time.monotonic() + patience
        with requests.Session() as session:
            session.trust_env = False
            while time.monotonic() < deadline:
                self.require_services()
                with suppress(requests.RequestException):
                    health = session.get(f"{self.url}/api/v2/monitor/health", timeout=10).json()
                    if all(health[part]["status"] == "healthy" for part in parts):
                        return
                time.sleep(0.5)
        raise RuntimeError(f"Airflow did not come up. Its logs are in {self.home}.")
