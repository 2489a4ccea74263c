"""Which engine runs a crawl."""

from crawlround.config.model import Settings
from crawlround.engines.base import Engine
from crawlround.store.files import Files


def open_engine(settings: Settings, files: Files, submitted_for: str | None = None) -> Engine:
    """`submitted_for` is the stage of a DAG's job, whose Spark settings came with spark-submit."""
    if settings.engine == "embedded" or (settings.engine == "auto" and files.local and not submitted_for):
        from crawlround.engines.embedded import EmbeddedEngine

        return EmbeddedEngine(files)
    from crawlround.engines.spark import SparkEngine
    from crawlround.engines.spark_settings import spark_conf

    if submitted_for:
        return SparkEngine(files, f"crawlround {settings.name} {submitted_for}", {})
    master = settings.spark.conf.get("spark.master", "local[*]")
    conf = spark_conf(settings, None, master) | {"spark.master": master}
    return SparkEngine(files, f"crawlround {settings.name}", conf)
