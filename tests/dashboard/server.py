"""Airflow's real API server, under a URL prefix, and Chromium. No scheduler runs."""

import json
import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from scripts.local_airflow import ROOT, USER, LocalAirflow
from tests.support.ports import reserve_port

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def api_server(home, dags):
    """The users are admin and guest, with one password."""
    airflow = LocalAirflow(home, dags=dags, port=reserve_port())
    airflow.url += "/tools/airflow"
    (home / "passwords.json").write_text(json.dumps(dict.fromkeys((USER, "guest"), airflow.password)))
    airflow.env.pop("CRAWLROUND_CRAWLS", None)
    airflow.env |= {
        "PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "plugins"))),
        "AIRFLOW__API__BASE_URL": airflow.url,
        "AIRFLOW__CORE__AUTH_MANAGER": "tests.dashboard.access.PerDagAuthManager",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin,guest:viewer",
    }
    airflow.call("db", "migrate")
    airflow.call("dags", "reserialize")
    with airflow.serving(("api-server",)):
        yield airflow


@contextmanager
def logged_in(airflow, **options):
    """A browser page that has been through the login form."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Install Chromium: apt install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(**options)
        page.goto(f"{airflow.url}/auth/login")
        log_in(page, airflow)
        yield page
        browser.close()


def log_in(page, airflow):
    page.set_default_timeout(120_000)
    page.fill("[name=username]", USER)
    page.fill("[name=password]", airflow.password)
    page.click("[type=submit]")
    page.wait_for_url(lambda url: "/auth/" not in url)
