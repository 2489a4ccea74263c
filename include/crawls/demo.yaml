# A daily crawl of the bundled demo web, which `make demo` and `make airflow` serve on this machine.
# To start a crawl of your own, run `crawlround init URL`. docs/crawl-file.md lists every setting.
seeds: ../seeds/demo.txt
store: ../../.local/stores/demo
engine: spark            # to show Spark at work; without this line, a crawl uses it only for a cluster
schedule: "@daily"
continue_for: 50m        # one round goes one link deeper, so keep going until the bottom of the site
agent: "crawlround-demo/1.0"
scope:
  follow: domain         # every host under harbour.test
render:
  when: auto             # one page needs a browser, and waits if there is none
politeness:
  delay: 0.1s            # the default, 1s, is the right one for other people's sites
thresholds:
  max_failed_share: 0.5  # above this the DAG run fails, so that Airflow's alerts fire
network:                 # only the demo needs this: its name server and its sites are on loopback
  dns: ["127.0.0.1:8653"]
  allow_private: ["127.0.0.1/32"]
