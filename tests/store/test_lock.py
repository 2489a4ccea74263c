import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawlround.errors import StoreBusyError
from crawlround.store import lock
from crawlround.store.commits import Store

HOLD = """
import sys
from crawlround.store import commits, lock
with lock.hold(commits.Store(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path))


def test_a_live_command_keeps_others_out_and_a_killed_one_does_not(store):
    argv = [sys.executable, "-c", HOLD, store.files.root]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        command.stdout.readline()
        with pytest.raises(StoreBusyError, match=f"process {command.pid}.*running"):
            lock.acquire(store, lock.Owner("run", "dag"))
        command.kill()
    with lock.hold(store) as claim:
        assert claim.epoch == 2
    assert lock.holder(store) is None


def test_a_dag_run_holds_until_it_is_found_dead(store):
    first = lock.acquire(store, lock.Owner("first", "dag"))
    assert lock.acquire(store, first.owner) == first
    with pytest.raises(StoreBusyError), lock.hold(store):
        pass
    second = lock.acquire(store, lock.Owner("second", "dag"), is_alive=lambda claim: False)
    lock.release(store, first)
    assert lock.holder(store) == second
    assert not lock.is_current(store, first.epoch)


def test_a_silent_dag_run_loses_its_claim(store, monkeypatch):
    lock.acquire(store, lock.Owner("first", "dag"))
    monkeypatch.setattr(lock, "DAG_LEASE", 0)
    with lock.hold(store) as claim:
        assert claim.epoch == 2


def test_of_many_at_once_one_wins(store):
    def wins(name):
        try:
            return bool(lock.acquire(store, lock.Owner(str(name), "dag")))
        except StoreBusyError:
            return False

    with ThreadPoolExecutor(8) as pool:
        for _ in range(20):
            assert sum(pool.map(wins, range(8))) == 1
            lock.release(store, lock.holder(store))
