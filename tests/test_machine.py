import pytest

from crawlround import machine
from crawlround.config.model import Settings
from crawlround.engines.pool import WorkerPool
from crawlround.engines.spark_settings import spark_conf

GIGABYTES = str(2 * 2**30)


def contain(folder, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CONTROL_GROUPS", folder)
    monkeypatch.setattr(machine, "_MEMBERSHIP", folder / "membership")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"cpu.max": "250000 100000", "memory.max": GIGABYTES}),
        ("0::/pod/own", {"pod/cpu.max": "300000 100000", "pod/own/cpu.max": "max 1", "pod/memory.max": GIGABYTES}),
        (
            "3:cpu,cpuacct:/docker/a1\n2:memory:/docker/a1",
            {"cpu/cpu.cfs_quota_us": 150000, "cpu/cpu.cfs_period_us": 50000, "memory/memory.limit_in_bytes": GIGABYTES},
        ),
    ],
)
def test_pools_and_heaps_follow_a_containers_limits(tmp_path, monkeypatch, membership, files):
    contain(tmp_path, monkeypatch, membership, files)
    conf = spark_conf(Settings(seeds=["https://a.test/"]), "parse", "local[*]")
    assert (WorkerPool().size, machine.megabytes()) == (3, 2048)
    assert (conf["spark.sql.shuffle.partitions"], conf["spark.driver.memory"]) == ("3", "682m")


def test_without_limits_the_machine_counts(tmp_path, monkeypatch):
    contain(tmp_path, monkeypatch, "1:cpu:/\n0::/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 1})
    assert machine.cores() == 64 and machine.megabytes() > 1000
