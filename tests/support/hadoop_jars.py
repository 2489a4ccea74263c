"""Hadoop's own jars, resolved by Maven once and kept in the user's cache."""

import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

from crawlround.cache import cache_folder

VERSION = "3.4.2"
_ARTIFACTS = (
    "hadoop-common",
    "hadoop-hdfs",
    "hadoop-hdfs-client",
    "hadoop-yarn-server-resourcemanager",
    "hadoop-yarn-server-nodemanager",
    "hadoop-yarn-server-timelineservice",
    "hadoop-mapreduce-client-app",
    "hadoop-mapreduce-client-jobclient",
    "hadoop-mapreduce-client-hs",
    "hadoop-streaming",
)


def hadoop_jars() -> Path:
    folder = cache_folder() / f"hadoop-{VERSION}-{zlib.crc32(_pom().encode()):08x}"
    if not folder.is_dir():
        assert shutil.which("mvn"), "The cluster tests get Hadoop with Maven. On Debian and Ubuntu: apt install maven"
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            Path(scratch, "pom.xml").write_text(_pom())
            goal = ["dependency:copy-dependencies", "-DoutputDirectory=jars", "-DincludeScope=runtime"]
            done = subprocess.run(["mvn", "-B", "-q", *goal], cwd=scratch, capture_output=True, text=True)
            assert done.returncode == 0, f"Maven could not get Hadoop {VERSION}:\n{done.stdout}{done.stderr}"
            Path(scratch, "jars").rename(folder)
    return folder


def _pom() -> str:
    def coordinates(group: str, artifact: str) -> str:
        return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{VERSION}</version>"

    wanted = "".join(f"<dependency>{coordinates('org.apache.hadoop', name)}</dependency>" for name in _ARTIFACTS)
    own = coordinates("crawlround", "test-cluster")
    return f"<project><modelVersion>4.0.0</modelVersion>{own}<dependencies>{wanted}</dependencies></project>"
