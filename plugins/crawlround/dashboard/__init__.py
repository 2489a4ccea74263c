"""The view of a crawl inside Airflow's web UI. Nothing here imports Airflow: orchestration/plugin.py mounts it."""
