import socket
import subprocess
import sys

import pytest

from scripts.local_airflow import ROOT
from tests.support import ports
from tests.support.ports import reserve_port


def test_the_system_gives_no_reserved_port_away():
    reserved = {reserve_port() for _ in range(20)}
    given = set()
    for _ in range(5000):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            given.add(listener.getsockname()[1])
    assert len(reserved) == 20
    assert not reserved & given


def test_another_process_gets_another_port():
    mine = reserve_port()
    script = f"from tests.support import ports; ports._PORTS = [{mine}, *ports._PORTS]; print(ports.reserve_port())"
    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT)) != mine


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["tcp", "udp"])
def test_a_port_in_use_is_passed_over(monkeypatch, tmp_path, kind):
    taken, free = reserve_port(), reserve_port()
    monkeypatch.setattr(ports, "_PORTS", [taken, free])
    monkeypatch.setattr(ports, "_CLAIMS", tmp_path)
    with socket.socket(type=kind) as stranger:
        stranger.bind(("127.61.0.3", taken))
        assert reserve_port() == free
