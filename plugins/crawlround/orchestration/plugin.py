"""Puts the dashboard into Airflow's web UI.

Every Airflow process loads plugins, each task too, so whatever is heavy is imported only when Airflow asks for it.
"""

from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin
from airflow.sdk import BaseOperatorLink

MOUNT = "/crawlround"
TAB = "crawl"


def _root() -> str:
    """The prefix under which Airflow is served, if any."""
    return urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")


class DashboardLink(BaseOperatorLink):
    name = "Crawl dashboard"

    @property
    def operators(self) -> list[type]:  # type: ignore[override]
        try:
            from crawlround.orchestration.operators import broken, continuing, control, sinks, stages
        except ImportError:  # Airflow asks this for every task of every DAG, and none may break for a link's sake
            return []
        return [
            kind
            for module in (broken, continuing, control, sinks, stages)
            for kind in vars(module).values()
            if _is_from(module, kind)
        ]

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return f"{_root()}/dags/{quote(ti_key.dag_id)}/plugin/{TAB}"


def _is_from(module: Any, kind: object) -> bool:
    return isinstance(kind, type) and kind.__module__ == module.__name__


class CrawlroundPlugin(AirflowPlugin):
    name = "crawlround"

    def __init__(self) -> None:
        href = f"{_root()}{MOUNT}/dags/{{DAG_ID}}/"
        self.external_views = [
            {"name": "Crawl", "destination": "dag", "url_route": TAB, "href": href},
            {"name": "Crawls", "destination": "nav", "url_route": "crawls", "href": f"{_root()}{MOUNT}/"},
        ]
        self.operator_extra_links = [DashboardLink()]

    @cached_property
    def fastapi_apps(self) -> list[dict[str, Any]]:  # type: ignore[override]
        from airflow.api_fastapi.core_api.security import requires_access_dag

        from crawlround.dashboard.app import create_app
        from crawlround.orchestration.plugin_crawls import find_dag, readable_dags
        from crawlround.orchestration.stores import open_store

        _ = DashboardLink().operators  # imports them now, rather than during the first request
        login = f"{_root()}/api/v2/auth/login"
        app = create_app(requires_access_dag("GET"), readable_dags, find_dag, open_store, login)
        return [{"name": "Crawl dashboard", "app": app, "url_prefix": MOUNT}]
