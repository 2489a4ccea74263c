import filecmp
import subprocess
import sys

import pytest

from crawlround.errors import CrawlError
from crawlround.parse.tika import jar as tika_jar


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The jar's place in the Maven repository of a new home folder, which holds it."""
    real = tika_jar.obtain_jar()
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CACHE_HOME", "CRAWLROUND_TIKA_JAR"):
        monkeypatch.delenv(name, raising=False)
    place = tmp_path / ".m2/repository/org/apache/tika" / tika_jar.ARTIFACT / tika_jar.VERSION / tika_jar.NAME
    place.parent.mkdir(parents=True)
    place.symlink_to(real)
    return place


def test_concurrent_callers_mend_a_damaged_cache(repository, tmp_path):
    cached = tika_jar.cache_folder() / tika_jar.NAME
    cached.write_text("half a jar")
    command = [sys.executable, "-m", "crawlround.parse.tika_jar"]
    callers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [caller.communicate()[0].strip() for caller in callers] == [str(cached)] * 3
    assert cached.is_relative_to(tmp_path) and filecmp.cmp(cached, repository, shallow=False)


def test_a_wrong_checksum_is_refused(repository, monkeypatch):
    repository.unlink()
    repository.write_text("another jar")

    def fail(scratch):
        raise RuntimeError("not found")

    monkeypatch.setattr(tika_jar, "_downloaders", lambda: {"jgo": fail})
    with pytest.raises(CrawlError, match=r"(?s)wrong SHA-256.*jgo: not found.*CRAWLROUND_TIKA_JAR"):
        tika_jar.obtain_jar()
    assert not (tika_jar.cache_folder() / tika_jar.NAME).exists()


@pytest.mark.slow
def test_the_jar_comes_without_maven(repository, monkeypatch):
    repository.unlink()
    monkeypatch.setattr(tika_jar, "_downloaders", lambda: {"jgo": tika_jar._with_jgo})
    assert tika_jar.obtain_jar().stat().st_size > 50_000_000


def test_a_named_jar_must_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("CRAWLROUND_TIKA_JAR", str(tmp_path / "none.jar"))
    with pytest.raises(CrawlError, match=r"none\.jar"):
        tika_jar.obtain_jar()
