"""Where a DAG's job runs: on a Spark cluster, or on the Airflow worker."""

from airflow.sdk import Connection

from crawlround.config.model import Settings
from crawlround.config.operation import Spark
from crawlround.engines.spark_settings import is_local
from crawlround.errors import CrawlError
from crawlround.orchestration.connections import find_connection, optional_connection
from crawlround.orchestration.ledger import Ledger, note_cluster
from crawlround.store.commits import Store


def is_embedded(settings: Settings, store: Store) -> bool:
    """On one machine Spark only costs time, so `auto` uses it only for a cluster."""
    if settings.engine != "auto" or settings.fetch.engine == "mapreduce":
        return settings.engine == "embedded"
    found = spark_connection(settings.spark, store)
    return found is None or is_local(found.host or "")


def spark_connection(spark: Spark, store: Store) -> Connection | None:
    """None if the crawl has none, and never had a cluster."""
    found: Connection | None
    if master := spark.conf.get("spark.master"):
        found = Connection(conn_id=spark.connection, conn_type="spark", host=master)
    elif spark.connection != Spark().connection:
        found = find_connection(spark.connection, "spark.connection")
    else:
        found = optional_connection(spark.connection)
    if found and not is_local(found.host or ""):
        note_cluster(store)
    # A worker is not told of the outage of a secrets backend that only the API server has.
    if not found and (ledger := Ledger.read(store)) and ledger.has_used_cluster:
        raise CrawlError(
            f"This crawl has run on a cluster, and now Airflow finds no connection {spark.connection!r}.\n"
            "Is a secrets backend down? To run it on the Airflow worker, write `engine: embedded`."
        )
    return found
