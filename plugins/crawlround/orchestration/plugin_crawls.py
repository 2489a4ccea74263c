"""The crawls that DAGs run, for the API server. It has each DAG's stored form, and may have no checkout."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.models import DagModel, DagRun
from airflow.models.serialized_dag import SerializedDagModel
from airflow.utils.session import create_session
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from crawlround.config.model import Settings
from crawlround.dashboard.dags import Dag

_parsed: dict[str, tuple[str, Dag]] = {}  # by DAG id, with the hash of the form that was read


def find_dag(dag_id: str) -> Dag:
    return next(iter(_dags([dag_id])), Dag(dag_id))


def readable_dags(user: GetUserDep) -> list[Dag]:
    """Those that run a crawl and whose file is still there."""
    dags = _dags(get_auth_manager().get_authorized_dag_ids(user=user), only_current=True)
    return [dag for dag in dags if dag.crawls or dag.problem]


def _dags(dag_ids: Collection[str], only_current: bool = False) -> list[Dag]:
    with create_session() as session:
        wanted = select(DagModel.dag_id, DagModel.is_paused, DagModel.next_dagrun_create_after)
        wanted = wanted.where(DagModel.dag_id.in_(dag_ids), *[~DagModel.is_stale] * only_current)
        models = {row.dag_id: row for row in session.execute(wanted)}
        runs = _last_runs(session, list(models))
        dags = []
        for dag in _parsed_dags(session, list(models)):
            model, run = models[dag.id], runs.get(dag.id)
            next_run = None if model.is_paused else model.next_dagrun_create_after
            dag = replace(dag, is_paused=bool(model.is_paused), next_run_at=next_run and next_run.timestamp())
            dags.append(replace(dag, last_run_state=run.state, last_run_at=run.start_date.timestamp()) if run else dag)
        return dags


def _last_runs(session: Session, dag_ids: list[str]) -> dict[str, Any]:
    began = select(DagRun.dag_id, func.max(DagRun.start_date).label("at")).where(DagRun.dag_id.in_(dag_ids))
    last = began.group_by(DagRun.dag_id).subquery()
    is_last = (DagRun.dag_id == last.c.dag_id) & (DagRun.start_date == last.c.at)
    runs = session.execute(select(DagRun.dag_id, DagRun.state, DagRun.start_date).join(last, is_last))
    return {run.dag_id: run for run in runs}


def _parsed_dags(session: Session, dag_ids: list[str]) -> list[Dag]:
    stored = select(SerializedDagModel.dag_id, SerializedDagModel.dag_hash, SerializedDagModel.id)
    stored = stored.where(SerializedDagModel.dag_id.in_(dag_ids)).order_by(SerializedDagModel.created_at)
    newest = {row.dag_id: row for row in session.execute(stored)}
    unread = [row.id for row in newest.values() if row.dag_id not in _parsed or _parsed[row.dag_id][0] != row.dag_hash]
    for model in session.scalars(select(SerializedDagModel).where(SerializedDagModel.id.in_(unread))):
        _parsed[model.dag_id] = model.dag_hash, _read(model.dag_id, (model.data or {})["dag"])
    return [_parsed[dag_id][1] for dag_id in newest if dag_id in _parsed]


def _read(dag_id: str, stored: dict[str, Any]) -> Dag:
    """From the JSON itself, since building hundreds of DAGs from it would take seconds."""
    tasks = [task["__var"] for task in stored["tasks"]]
    if any(task.get("task_type") == "BrokenCrawlOperator" for task in tasks):
        return Dag(dag_id, problem=stored["description"])
    try:
        crawls = [Settings.model_validate_json(t["doc_json"]) for t in tasks if t.get("task_type") == "MergeOperator"]
    except (KeyError, ValueError):
        problem = (
            f"The DAG {dag_id} was parsed by another version of crawlround than the API server's. "
            "Install the same one for both, and wait for the next parse."
        )
        return Dag(dag_id, problem=problem)
    return Dag(dag_id, {crawl.name: crawl for crawl in sorted(crawls, key=lambda crawl: crawl.name)})
