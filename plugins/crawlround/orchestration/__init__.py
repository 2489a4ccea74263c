"""Airflow operators and the DAG factory."""
