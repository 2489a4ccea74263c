"""Airflow's simple auth manager lets every user see every DAG; those used in production do not."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class PerDagAuthManager(SimpleAuthManager):
    def is_authorized_dag(self, *, user, details=None, **question):
        if user.username == "guest" and details and details.id == "crawl_sample":
            return False
        return super().is_authorized_dag(user=user, details=details, **question)

    def filter_authorized_dag_ids(self, *, dag_ids, user, **question):
        return dag_ids - {"crawl_sample"} if user.username == "guest" else dag_ids
