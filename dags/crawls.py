"""One Airflow DAG for each crawl file in include/crawls/, or in the folder that CRAWLROUND_CRAWLS names."""

from pathlib import Path

from crawlround.orchestration import crawl_dags

globals().update(crawl_dags(Path(__file__).parent.parent / "include" / "crawls"))
