import json
import os
import signal
import subprocess
import sys
import time
from itertools import pairwise

import psutil
import pytest

from crawlround.reports.verify import verify
from crawlround.stages.request import RoundRequest
from crawlround.store import lock
from tests.support.crawls import Crawl
from tests.support.mishaps import finish, start
from tests.support.speed import slow
from tests.support.web import Stream

PATHS = [f"/{number}" for number in range(6)]


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, "it ended too soon"
        time.sleep(0.02)


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), *slow([(os.kill, signal.SIGTERM)])])
def test_a_stopped_run_keeps_what_it_fetched_and_leaves_no_process(web, tmp_path, send, number):
    sites = [web.site() for _ in range(4)]
    seeds = [site.url(path) for site in sites for path in PATHS]
    for site in sites:
        site.pages(*PATHS)
    expected = Crawl(tmp_path / "undisturbed", web, seeds).run().outcome()
    crawl = Crawl(tmp_path / "stopped", web, seeds, fetch={"tasks": 2, "timeout": "1h"})
    for site in sites:
        site.log.clear()
        site.routes["/3"] = lambda request: Stream([b"HTTP/1.1 200 OK\r\n"], pause=3600)

    run = start("run", crawl.file)
    wait_until(lambda: any("/3" in site.asked for site in sites), run)
    stalled, family = [site for site in sites if "/3" in site.asked], psutil.Process(run.pid).children(recursive=True)
    send(run.pid, number)
    status, said = finish(run, timeout=30)

    assert status == 1 and "Stopped" in said
    assert [each for each in psutil.wait_procs(family, 10)[1] if each.status() != psutil.STATUS_ZOMBIE] == []
    for site in sites:
        site.log.clear()
        site.page("/3")
    assert (crawl.run().outcome(), list(verify(crawl.store))) == (expected, [])
    assert [site.asked for site in stalled] == [PATHS[3:]] * len(stalled)


def test_a_task_and_its_retry_never_ask_a_host_together(web, tmp_path):
    site, paths = web.site(), [f"/{number}" for number in range(12)]
    site.pages(*paths)
    expected = Crawl(tmp_path / "undisturbed", web, list(map(site.url, paths))).run().outcome()
    crawl = Crawl(tmp_path / "retried", web, list(map(site.url, paths)), engine="embedded")
    commit = crawl.carry_out(RoundRequest(), stages=()).commit
    claim = lock.acquire(crawl.store, lock.Owner("a run", "dag"))

    def attempt(name):
        settings = crawl.settings.model_dump(mode="json", exclude_unset=True)
        request = {"stage": "fetch", "settings": settings, "epoch": claim.epoch, "commit": commit}
        (tmp_path / name).write_text(json.dumps(request | {"result": str(tmp_path / f"{name}.result")}))
        return subprocess.Popen([sys.executable, "-m", "crawlround.rounds.job", tmp_path / name])

    site.log.clear()
    site.latency = 1.5
    first = attempt("first")
    wait_until(lambda: site.asked, first)
    retry = attempt("retry")
    assert first.wait(120) == 1
    site.latency = 0.02
    assert retry.wait(120) == 0

    attempts = [entry.connection for entry in site.visits]
    assert attempts == sorted(attempts) and len(set(attempts)) > 1
    assert all(one.answered_at <= other.at for one, other in pairwise(site.log))
    lock.release(crawl.store, claim)
    assert crawl.run().outcome() == expected
