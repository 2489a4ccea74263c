# For development: `make airflow` puts these into Airflow each time that it starts. The format is the Astro CLI's.
# Do not commit passwords; a connection can also come from the environment, as AIRFLOW_CONN_<ID>.
airflow:
  connections:
    - conn_id: crawlround_spark
      conn_type: spark
      conn_host: local[*]  # for `engine: spark`; a cluster is yarn, or spark://master with conn_port: 7077
  pools:
    - pool_name: default_pool
      pool_slot: 4
      pool_description: Each running stage starts a Spark driver, so one machine runs only a few at once
  variables:
    - variable_name: changes_to_list  # read by dags/example_read_changes.py
      variable_value: "20"
