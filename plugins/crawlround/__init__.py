"""A polite, distributed web crawler that runs as Apache Airflow DAGs."""
