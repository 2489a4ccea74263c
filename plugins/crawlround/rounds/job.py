"""One stage as a program: `spark-submit job.py REQUEST.json`, or the same with plain Python for `engine: embedded`."""

import sys
from pathlib import Path

# As a script, this file's folder leads the import path, where its neighbours could hide other modules.
if __name__ == "__main__" and sys.path and Path(sys.path[0]) == Path(__file__).parent:
    del sys.path[0]

import json
import logging
import os
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

from crawlround.config.model import Settings
from crawlround.engines.choice import open_engine
from crawlround.engines.crashes import last_words
from crawlround.errors import CrawlError
from crawlround.fetch.model import Secret
from crawlround.pipeline import FIRST
from crawlround.rounds.references import check_references
from crawlround.rounds.runner import Stages
from crawlround.stages.request import RoundRequest
from crawlround.store.commits import Store


@contextmanager
def opened_stages(request: dict[str, Any], submitted_for: str) -> Iterator[Stages]:
    settings = Settings.model_validate(request["settings"])
    store = Store.of(settings)
    secrets = {name: Secret(**secret) for name, secret in (request.get("secrets") or {}).items()}
    with closing(open_engine(settings, store.files, submitted_for=submitted_for)) as engine:
        yield Stages(settings, store, engine, request["epoch"], secrets)


def run_stage(request: dict[str, Any]) -> dict[str, Any]:
    with opened_stages(request, request["stage"]) as stages:
        if request["stage"] == FIRST.name:
            check_references(stages.settings)
            return asdict(stages.generate(RoundRequest(**request.get("round_request") or {})))
        return stages.run(request["stage"], request["commit"])


def main(request_path: str, run: Callable[[dict[str, Any]], dict[str, Any]] = run_stage) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    handler = logging.StreamHandler(sys.stdout)  # Airflow copies the job's output to the task's log, with times
    handler.setFormatter(logging.Formatter("crawlround %(levelname)s %(message)s"))
    logging.getLogger("crawlround").addHandler(handler)
    logging.getLogger("crawlround").setLevel(logging.INFO)
    request = json.loads(Path(request_path).read_text(encoding="utf-8"))
    os.environ.update(request.get("variables", {}))  # after the JVM has started, so Spark never sees them
    try:
        result = run(request)
    except (CrawlError, OSError) as error:
        result = {"error": str(error)}
    except KeyboardInterrupt:
        result = {"error": "The job was stopped. What it had fetched is kept."}
    except Exception as error:
        traceback.print_exc()
        result = {"error": f"`{request['stage']}` crashed with {last_words(error)}\nThe traceback is in the log above."}
    Path(request["result"]).write_text(json.dumps(result), encoding="utf-8")
    return int("error" in result)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
