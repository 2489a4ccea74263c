import subprocess

import pytest

from crawlround.errors import CrawlError
from crawlround.java import find_java


def test_the_java_found_runs():
    assert subprocess.run([find_java(), "-version"], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        (None, "JAVA_HOME is"),
        ("""echo 'java version "1.8.0"' >&2""", "Java 8, which is too old"),
        ("", "not a working"),
    ],
)
def test_an_unusable_java_home(monkeypatch, tmp_path, script, problem):
    if script is not None:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/java").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin/java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(CrawlError, match=f"{problem}.*Install Java 17"):
        find_java()


def test_no_java(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CrawlError, match=r"not found.*apt install"):
        find_java()
