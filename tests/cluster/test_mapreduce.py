"""The fetch stage as a Hadoop Streaming job. The other stages run embedded, on the same store on HDFS."""

import json
import signal
import subprocess
import sys

import pytest

from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from tests.support.crawls import LATER_STAGES, Crawl
from tests.support.web import Stream


@pytest.fixture
def settings(hadoop, new_folder, shared_environment):
    return {
        "store": f"{hadoop.uri}{new_folder}/it's [a] store",
        "engine": "embedded",
        "fetch": {"engine": "mapreduce", "tasks": 2},
        "spark": {"environment": shared_environment},
    }


def test_a_crawl_that_loses_a_datanode(hadoop, sample, expected, settings, lose_datanode, command, tmp_path):
    crawl = sample.crawl(tmp_path, **settings)
    command("run", crawl.file, "--rounds", 1)
    sample.mishaps["/halfway"] = lose_datanode
    asked = len(sample.news.log) + len(sample.mirror.log)
    with locked_stages(crawl.settings) as stages:
        commit = stages.generate(RoundRequest()).commit
        figures = {stage: stages.run(stage, commit) for stage in LATER_STAGES}["fetch"]
    assert not sample.mishaps
    assert sample.outcome(crawl) == expected
    received = len(sample.news.log) + len(sample.mirror.log) - asked
    assert figures["hadoop_counters"]["requests"] == received, hadoop.task_crashes()
    job = hadoop.applications()[-1]
    assert (job["id"], job["applicationType"]) == (figures["hadoop_job"].replace("job", "application"), "MAPREDUCE")

    # With the DataNode still gone, every command that reads or changes a store.
    assert json.loads(command("status", crawl.file, "--json"))["rounds"] == 2
    exported = [json.loads(line) for line in command("export", crawl.file, "documents").splitlines()]
    assert {row["url"]: row["text"] for row in exported} == {url: row[1] for url, row in expected["documents"].items()}
    assert "robots.txt" in command("why", crawl.file, sample.news.url("/private"))
    command("replay", crawl.file, "--round", 2)
    assert sample.outcome(crawl) == expected
    command("block", crawl.file, sample.mirror.host, "--purge")
    assert not [url for url in crawl.documents if sample.mirror.host in url]
    assert "is sound" in command("verify", crawl.file)


def test_the_job_is_killed_with_its_stage(hadoop, web, settings, tmp_path):
    site = web.site()
    site.routes["/"] = lambda request: Stream([b"HTTP/1.1 200 OK\r\n\r\n", *[b"slow "] * 1000], pause=1)
    crawl = Crawl(tmp_path, web, [site.url()], **settings).configure(fetch={"timeout": 1000})
    with subprocess.Popen([sys.executable, "-m", "crawlround", "run", crawl.file]) as run:
        try:
            hadoop.wait_for(lambda: site.asked or run.poll() is not None, "the first request")
        finally:
            run.send_signal(signal.SIGKILL)
    assert site.asked == ["/"]
    hadoop.wait_for(lambda: hadoop.applications()[-1]["finalStatus"] != "UNDEFINED", "the end of the job")
    assert hadoop.applications()[-1]["finalStatus"] == "KILLED"
