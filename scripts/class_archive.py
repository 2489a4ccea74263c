"""Records the classes that a Spark job loads, so that later jobs start sooner. They also work without the record."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyspark

from crawlround.engines.spark_settings import CLASS_ARCHIVE

SAMPLE_JOB = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
rows = spark.sql("SELECT id, id % 3 AS part, CAST(id AS STRING) AS text, array(id) AS list FROM range(100)")
rows.write.option("compression", "zstd").partitionBy("part").parquet("file://" + sys.argv[1])
spark.read.parquet("file://" + sys.argv[1]).persist().createOrReplaceTempView("t")
ranked = "SELECT explode(list) AS id, row_number() OVER (PARTITION BY part ORDER BY text) AS n FROM t"
spark.sql(f"SELECT part, max(n) FROM t LEFT JOIN ({ranked}) USING (id) GROUP BY 1 ORDER BY 1").collect()
spark.sparkContext.parallelize([1, 2]).map(abs).collect()
spark.stop()
"""


def record(archive: Path) -> bool:
    home = Path(pyspark.__file__).parent
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        Path(folder, "sample.py").write_text(f"import sys\n{SAMPLE_JOB}")
        conf = {
            "spark.driver.defaultJavaOptions": "-XX:ArchiveClassesAtExit=classes.jsa -XX:TieredStopAtLevel=1",
            "spark.sql.shuffle.partitions": "2",
            "spark.ui.enabled": "false",
        }
        options = [word for name, value in conf.items() for word in ("--conf", f"{name}={value}")]
        done = subprocess.run(
            [home / "bin" / "spark-submit", "--master", "local[2]", *options, "sample.py", f"{folder}/rows"],
            env=os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable},
            cwd=folder,
            capture_output=True,
        )
        draft = Path(folder, "classes.jsa")
        if done.returncode or not draft.exists():
            return False
        draft.replace(archive)
    return True


def is_fresh(archive: Path) -> bool:
    return archive.exists() and archive.stat().st_mtime > Path(pyspark.__file__).stat().st_mtime


if __name__ == "__main__" and not is_fresh(CLASS_ARCHIVE) and not record(CLASS_ARCHIVE):
    print("This Java could not record Spark's classes. Jobs will work, and take a few seconds longer to start.")
