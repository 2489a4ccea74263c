"""Parsing many crawl files: by Airflow's DAG processor, which also serialises the DAGs, and again by each task."""

import json
import sys

from benchmarks.support import report
from benchmarks.support.places import workspace
from scripts.local_airflow import ROOT, LocalAirflow

MOST_SECONDS = 5
DEFAULTS = "owner: search-team\ncontinue_for: 6h\nthresholds: {max_failed_share: 0.2}\n"
CRAWL = """\
extends: defaults.yaml
seeds: ["https://customer-{number}.test/"]
tags: [customer-{number}]
store: ../stores/{number}
schedule: "{minute} 2 * * *"
scope: {{exclude: ['/search\\?', '/print/']}}
sites:
  customer-{number}.test: {{content: {{drop: [.banner]}}}}
"""
# Airflow's own modules are loaded before it forks a process to parse in. crawlround's are not, and so count.
PARSE = """
import json, sys, time
from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.serialized_objects import LazyDeserializedDAG

clock = lambda: (time.perf_counter(), time.process_time())
began = clock()
bag = DagBag(sys.argv[1])
for dag in bag.dags.values() if sys.argv[2] == "processor" else ():
    LazyDeserializedDAG.from_dag(dag)
ended = clock()
assert not bag.import_errors and not any("broken" in dag.tags for dag in bag.dags.values())
print(json.dumps([len(bag.dags), *(end - start for start, end in zip(began, ended))]))
"""
AS_A_TASK = {"_AIRFLOW_PARSING_CONTEXT_DAG_ID": "crawl_c0", "_AIRFLOW_PARSING_CONTEXT_TASK_ID": "fetch"}


def main() -> None:
    parser = report.options(__doc__, ["processor", "task"])
    parser.add_argument("--crawls", type=int, default=200)
    args = parser.parse_args()
    report.heading(f"Parsing {args.crawls} crawl files")
    columns, seconds = {}, {}
    with workspace("many_crawls", args.keep) as folder:
        (folder / "crawls").mkdir()
        (folder / "crawls" / "defaults.yaml").write_text(DEFAULTS)
        for number in range(args.crawls):
            (folder / "crawls" / f"c{number}.yaml").write_text(CRAWL.format(number=number, minute=number % 60))
        for name in args.only:
            airflow = LocalAirflow(folder / "airflow", folder / "crawls")
            airflow.env |= AS_A_TASK if name == "task" else {}
            output = airflow.run([sys.executable, "-c", PARSE, str(ROOT / "dags" / "crawls.py"), name])
            dags, seconds[name], cpu = json.loads(output.splitlines()[-1])
            if dags != (1 if name == "task" else args.crawls):
                raise SystemExit(f"The {name} got {dags} DAGs.")
            columns[name] = {"Seconds": f"{seconds[name]:.1f}", "CPU seconds": f"{cpu:.1f}"}
    report.table(columns)
    for name, taken in seconds.items():
        report.target(f"the {name}'s parse in under {MOST_SECONDS} s", f"{taken:.1f} s", taken < MOST_SECONDS)


if __name__ == "__main__":
    main()
