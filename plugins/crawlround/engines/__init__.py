"""Run SQL and Python tasks on DuckDB or Spark. Engines know nothing of crawling."""
