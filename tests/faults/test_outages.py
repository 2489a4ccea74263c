import re
import resource
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

from crawlround.reports.verify import verify
from tests.support.crawls import Crawl
from tests.support.documents import pdf
from tests.support.mishaps import call, finish, start
from tests.support.web import prose


@pytest.fixture
def small_disk(tmp_path):
    """A folder, and whether it is a file system of its own, which takes privileges."""
    folder = tmp_path / "disk"
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    mounted = bool(shutil.which("mount")) and subprocess.run(command, capture_output=True).returncode == 0
    yield folder, mounted
    if mounted:
        subprocess.run(["umount", folder], check=True)


@contextmanager
def filled(folder, free):
    ballast = folder / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(folder).free - free))
    yield
    ballast.unlink()


def test_a_full_disk_stops_the_run_and_loses_nothing(web, site, undisturbed, tmp_path, small_disk):
    folder, mounted = small_disk
    crawl = Crawl(tmp_path, web, [site.url()], store=str(folder / "store")).run(1)
    for pages in (0, 7, 20):  # of room, so that it fails at different points
        if mounted:
            with filled(folder, pages * 4096):
                status, said = call("run", crawl.file)
        else:
            run = start("run", crawl.file)
            resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (pages * 200, pages * 200))
            status, said = finish(run)
        assert status == 1 and re.search("No space left|disk is full|File too large|disk I/O", said), said
        assert list(verify(crawl.store)) == []
    assert (crawl.run().outcome(), list(verify(crawl.store))) == (undisturbed, [])


def test_urls_wait_while_the_name_server_is_down(web, site, undisturbed, tmp_path, monkeypatch):
    crawl = Crawl(tmp_path, web, [site.url()], fetch={"retries": 0})
    with monkeypatch.context() as patch:
        patch.setattr(web.dns, "down", True)
        assert call("run", crawl.file)[0] == 0
    assert crawl.statuses == {site.url(): "queued"}
    now, wait = time.time, crawl.latest.next_due - time.time()
    assert wait < 3600
    monkeypatch.setattr(time, "time", lambda: now() + max(wait, 0) + 1)
    assert crawl.run().outcome() == undisturbed


def test_no_document_suffers_when_tika_is_killed(web, tmp_path):
    site = web.site()
    for number in range(3):
        site.serve(f"/{number}.pdf", pdf(prose(number, 40)), headers={"Content-Type": "application/pdf"})
    seeds = [site.url(f"/{number}.pdf") for number in range(3)]
    crawl = Crawl(tmp_path / "disturbed", web, seeds)
    assert call("run", crawl.file, mishap="tika")[0] == 0
    assert crawl.outcome() == Crawl(tmp_path / "undisturbed", web, seeds).run().outcome()
    assert list(crawl.documents) == seeds
