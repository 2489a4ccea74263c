"""`make airflow`: Airflow and the demo web on loopback, until interrupted."""

import argparse
import signal
import time
from contextlib import suppress
from pathlib import Path

from include.demo_web.server import DNS_PORT, WEB_PORT, demo_web
from scripts.local_airflow import ROOT, SERVICES, USER, LocalAirflow

WELCOME = """
Airflow is ready at {url}
  user      {user}
  password  {password}

Unpause crawl_demo or crawl_demo_news to crawl the demo web. A crawl file that you add to include/crawls/
appears within a minute, paused. The logs are in {home}. Ctrl-C stops everything."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--home", type=Path, default=ROOT / ".local" / "airflow")
    parser.add_argument("--dags", type=Path, default=ROOT / "dags")
    parser.add_argument("--demo-ports", type=int, nargs=2, default=(WEB_PORT, DNS_PORT), metavar=("WEB", "DNS"))
    parser.add_argument("--services", nargs="+", choices=SERVICES, default=list(SERVICES))
    options = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _stop)

    airflow = LocalAirflow(options.home.absolute(), dags=options.dags.absolute(), port=options.port)
    with suppress(KeyboardInterrupt), demo_web(*options.demo_ports):
        print("Starting Airflow.", flush=True)
        airflow.call("db", "migrate")
        airflow.apply_settings(ROOT / "airflow_settings.yaml")
        with airflow.serving(tuple(options.services)):
            print(WELCOME.format(url=airflow.url, user=USER, password=airflow.password, home=airflow.home), flush=True)
            while True:
                airflow.require_services()
                time.sleep(1)


def _stop(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clearing up short
    raise KeyboardInterrupt


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        raise SystemExit(error) from None
