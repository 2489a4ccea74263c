"""The tasks of a crawl's DAG."""
