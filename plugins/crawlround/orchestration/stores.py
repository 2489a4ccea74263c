"""The one way by which Airflow's side reaches a crawl's store."""

from typing import Any

from airflow.sdk import BaseHook
from airflow.sdk.exceptions import AirflowException, AirflowNotFoundException

from crawlround.config.model import Settings
from crawlround.config.operation import Spark
from crawlround.errors import CrawlError, UsageError
from crawlround.store.commits import Store
from crawlround.store.fs.base import Files


def open_store(settings: Settings) -> Store:
    """A store on HDFS is reached through the HDFS provider's hook, if Airflow has a connection for it."""
    conn_id = settings.spark.hdfs_connection
    if "://" not in settings.store:
        return Store(settings.store)
    try:
        BaseHook.get_connection(conn_id)
    except AirflowNotFoundException:
        if conn_id != Spark().hdfs_connection:
            raise UsageError(
                f"spark.hdfs_connection: Airflow has no connection {conn_id!r}. Add it under Admin > Connections."
            ) from None
        return Store(settings.store)
    return Store(_through_hook(settings.store, conn_id))


def _through_hook(uri: str, conn_id: str) -> Files:
    from crawlround.store.fs.hdfs_web import TIMEOUT, WebFiles

    try:
        from airflow.providers.apache.hdfs.hooks.webhdfs import WebHDFSHook
    except ImportError as error:
        raise UsageError(f"The connection {conn_id!r} needs apache-airflow-providers-apache-hdfs: {error}") from None

    class PatientHook(WebHDFSHook):
        def _get_client(self, *args: Any, **kwargs: Any) -> Any:
            client = super()._get_client(*args, **kwargs)
            client._timeout = TIMEOUT  # the provider sets none
            return client

    try:
        client = PatientHook(conn_id).get_conn()  # finds the active NameNode, and knows how to log in
    except (AirflowException, OSError, TypeError) as error:
        raise CrawlError(f"The connection {conn_id!r} leads to no active NameNode's WebHDFS: {error}") from None
    return WebFiles(uri, client.url, client._session)
