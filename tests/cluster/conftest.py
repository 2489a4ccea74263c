import subprocess
import sys
import uuid

import pytest
from hdfs_native import Client

from crawlround.store.fs.choice import open_files
from tests.cluster.sample import Sample
from tests.support.hadoop import Hadoop

USER = "crawler"  # not the daemons' user, whom HDFS allows everything


@pytest.fixture(scope="session")
def hadoop(tmp_path_factory):
    with Hadoop(folder=tmp_path_factory.mktemp("hadoop")) as running, pytest.MonkeyPatch.context() as patch:
        patch.delenv("HADOOP_USER_NAME", raising=False)
        superuser = Client(running.uri)
        superuser.mkdirs(f"/user/{USER}", create_parent=True)
        superuser.set_owner(f"/user/{USER}", USER)
        for folder in ("/user", "/user/history"):  # the history server made them for itself
            superuser.set_permission(folder, 0o755)
        for name, value in (running.environment | {"HADOOP_USER_NAME": USER}).items():
            patch.setenv(name, value)
        yield running


@pytest.fixture
def new_folder(hadoop):
    return f"/user/{USER}/{uuid.uuid4().hex[:8]}"


@pytest.fixture
def lose_datanode(hadoop):
    """Kills one when called. It is back for the next test."""
    name = hadoop.datanodes[0]
    yield lambda: hadoop.kill(name)
    if name not in hadoop.processes:
        hadoop.start_datanode(name)
        hadoop.wait_for_datanodes()


@pytest.fixture(scope="session")
def command():
    def run(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "crawlround", *map(str, arguments)], capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr[-6000:]
        return done.stderr if status else done.stdout

    return run


@pytest.fixture(scope="session")
def environment(tmp_path_factory, command):
    """The packed libraries: without crawlround, and without Airflow."""
    archive = tmp_path_factory.mktemp("packed") / "environment.tar.gz"
    command("pack", "--out", archive)
    return archive


@pytest.fixture(scope="session")
def shared_environment(hadoop, environment):
    """On HDFS, where a NodeManager unpacks it once for all jobs."""
    files = open_files(f"{hadoop.uri}/user/{USER}/shared")
    files.write(environment.name, environment.read_bytes())
    return files.uri(environment.name)


@pytest.fixture(scope="session")
def sample(web):
    return Sample(web)


@pytest.fixture(scope="session")
def expected(sample, tmp_path_factory, command):
    """The end of two undisturbed rounds on the embedded engine, with a local store."""
    crawl = sample.crawl(tmp_path_factory.mktemp("expected"))
    command("run", crawl.file, "--rounds", 2)
    assert set(crawl.statuses.values()) >= {"fetched", "duplicate", "redirected", "blocked", "gone", "queued"}
    assert {"A paper", "A ledger"} <= {row["title"] for row in crawl.documents.values()}
    assert sample.news.url("/unwanted") not in crawl.urls
    return sample.outcome(crawl)
