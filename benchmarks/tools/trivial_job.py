"""The least that a Spark job does: the yardstick for the DAG's fixed cost."""

from pyspark.sql import SparkSession

if __name__ == "__main__":
    spark = SparkSession.builder.getOrCreate()
    print(spark.range(1000).count())
    spark.stop()
