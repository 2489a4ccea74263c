from crawlround.stages import leases
from crawlround.store.fs.local import LocalFiles


def test_the_last_taker_holds_a_lease(tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "HANDOVER", 0)
    files = LocalFiles(str(tmp_path))
    taken = [leases.take_over(files, "leases/0") for _ in range(12)]
    assert [resumed for _, resumed in taken] == [False] + [True] * 11
    assert [each.is_current() for each, _ in taken] == [False] * 11 + [True]
    files.remove("leases/0")
    assert leases.Lease.take(files, "leases/0").is_current()
    assert not any(each.is_current() for each, _ in taken)
