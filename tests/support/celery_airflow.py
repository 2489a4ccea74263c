"""Airflow as teams run it: PostgreSQL, Celery on Redis, the FAB auth manager, and DAGs from git.

Each component has a folder of its own for its home, its temporary files and its checkouts, as if on its own machine.
"""

import json
import secrets
import socket
import subprocess
from pathlib import Path

from crawlround.cache import cache_folder
from tests.support.airflow import Airflow
from tests.support.ports import reserve_port
from tests.support.programs import conda_environment
from tests.support.standalone import LOOPBACK, Daemons, get_json

WORKERS = ("left", "right")
PASSWORD = "not-a-secret"
# Left to chance, one worker could get all the tasks of a run.
POLICY = """
def task_policy(task):
    task.queue = "left" if task.task_id in ("generate", "parse", "pagerank", "more_rounds", "release") else "right"
"""


class CeleryAirflow(Daemons):
    def __init__(self, folder: Path, python: Path, database: str, repository: Path) -> None:
        super().__init__(folder)
        self._python, self._broker_port, port = python, reserve_port(), reserve_port()
        self.url = f"http://{LOOPBACK}:{port}"
        redis = f"redis://{LOOPBACK}:{self._broker_port}/0"
        bundle = {
            "name": "project",
            "classpath": "airflow.providers.git.bundles.git.GitDagBundle",
            "kwargs": {"repo_url": str(repository), "tracking_ref": "main", "subdir": "dags", "refresh_interval": 3},
        }
        settings = {
            "api": {"host": LOOPBACK, "port": port, "base_url": self.url, "secret_key": secrets.token_hex(32)},
            "api_auth": {"jwt_secret": secrets.token_hex(32)},
            "celery": {"broker_url": redis, "result_backend": redis, "sync_parallelism": 1, "operation_timeout": 60},
            "core": {
                "auth_manager": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
                "dagbag_import_timeout": 300,
                "executor": "CeleryExecutor",
                "fernet_key": secrets.token_urlsafe(32) + "=",
                "load_examples": False,
            },
            "dag_processor": {
                "bundle_refresh_check_interval": 1,
                "dag_bundle_config_list": json.dumps([bundle]),
                "dag_file_processor_timeout": 300,
                "min_file_process_interval": 30,
            },
            "database": {"sql_alchemy_conn": database.replace("postgresql:", "postgresql+psycopg2:")},
        }
        self._settings = {
            f"AIRFLOW__{section}__{key}".upper(): str(value)
            for section, values in settings.items()
            for key, value in values.items()
        }

    def client(self, user: str = "admin") -> Airflow:
        return Airflow(self.folder, self.url, user, PASSWORD)

    def add_reader(self, user: str, dag_id: str) -> Airflow:
        """A user who may see that one DAG."""
        allowed = [{"action": {"name": "can_read"}, "resource": {"name": f"DAG:{dag_id}"}}]
        names = dict.fromkeys(("username", "first_name", "last_name"), user)
        for path, body in (
            ("roles", {"name": user, "actions": allowed}),
            ("users", names | {"email": f"{user}@example.test", "password": PASSWORD, "roles": [{"name": user}]}),
        ):
            answer = self.client().session.post(f"{self.url}/auth/fab/v1/{path}", json=body)
            assert answer.ok, answer.text
        return self.client(user)

    def _start(self) -> None:
        redis = conda_environment("redis-server=8") / "bin" / "redis-server"
        self.launch("redis", [redis, "--bind", LOOPBACK, "--port", self._broker_port, "--save", ""], {})
        self._call("db", "migrate")
        person = ("--firstname", "-", "--lastname", "-", "--email", "admin@example.test")
        self._call("users", "create", "--username", "admin", "--password", PASSWORD, "--role", "Admin", *person)
        self.wait_for(lambda: socket.create_connection((LOOPBACK, self._broker_port)).close() is None, "Redis")
        self._serve("api-server", "api-server")
        self._serve("dag-processor", "dag-processor")
        self._serve("scheduler", "scheduler", "--skip-serve-logs")
        for name in WORKERS:
            options = ("--queues", name, "--celery-hostname", name, "--concurrency", 2, "--skip-serve-logs")
            self._serve(name, "celery", "worker", *options)
        health = f"{self.url}/api/v2/monitor/health"
        self.wait_for(lambda: get_json(health)["scheduler"]["status"] == "healthy", "Airflow")

    def _serve(self, name: str, *arguments: object) -> None:
        self.launch(name, [self._python, "-m", "airflow", *arguments], self._environment(name))

    def _call(self, *arguments: str) -> None:
        command = [self._python, "-m", "airflow", *arguments]
        done = subprocess.run(command, env=self._environment("set-up"), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]

    def _environment(self, name: str) -> dict[str, str]:
        home = self.folder / name
        for folder in ("config", "tmp"):
            (home / folder).mkdir(parents=True, exist_ok=True)
        (home / "config" / "airflow_local_settings.py").write_text(POLICY)
        own = {"HOME": home, "AIRFLOW_HOME": home, "TMPDIR": home / "tmp", "XDG_CACHE_HOME": cache_folder().parent}
        return self._settings | {variable: str(value) for variable, value in own.items()}
