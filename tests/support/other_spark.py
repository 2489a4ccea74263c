"""A pytest plugin that runs the tests on the Spark in SPARK_HOME, and says which that was."""

from crawlround.engines.spark_home import use_spark_home

use_spark_home()


def pytest_terminal_summary(terminalreporter):
    import pyspark

    terminalreporter.write_line(f"Ran on Spark {pyspark.__version__}")
