import random

import pyarrow as pa
import pytest

from crawlround.state.conditions import HELD
from crawlround.store import sorted_files
from crawlround.store.checked_parquet import described
from crawlround.store.checksums import Listed
from crawlround.store.fs.local import LocalFiles
from crawlround.store.schemas import RANGED, TABLES
from crawlround.store.selection import Numbers, Wanted
from crawlround.store.stored_table import StoredTable


@pytest.mark.parametrize("seed", range(4))
def test_a_look_up_gives_the_live_rows_that_a_scan_would(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sorted_files, "ROWS_IN_A_GROUP", 16)
    monkeypatch.setattr(sorted_files, "ROWS_IN_A_FILE", 64)
    rng, files, live, parts = random.Random(seed), LocalFiles(str(tmp_path)), {}, []
    hosts = [rng.getrandbits(64) - 2**63 for _ in range(9)]
    keys = [(hosts[int(9 * rng.random() ** 2)], rng.getrandbits(64) - 2**63) for _ in range(400)]
    for delta, count in enumerate([300, 100, 30, 30]):
        rows = [
            {"host": host, "hash": key, "delta": delta, "version": delta}
            | {"held_since": rng.choice([None, 1.0]), "duplicate_of": rng.choice([None, 0, 7])}
            for host, key in rng.sample(keys, count)
        ]
        live |= {row["hash"]: row for row in rows}
        table = pa.Table.from_pylist(rows, TABLES["state"])
        written = sorted_files.write_sorted(files, "state", table, f"{delta}-{{}}.parquet".format)
        parts += [described(files, Listed("state", path, size, None), RANGED) for path, size in written.items()]
    stored = StoredTable(files, "state", tuple(rng.sample(parts, len(parts))))
    some = dict(map(reversed, rng.sample(keys, 20)))
    for wanted, fits in [
        (Wanted(), lambda row: True),
        (Wanted.among("hash", some, some.values()), lambda row: row["hash"] in some),
        (Wanted.among("duplicate_of", [0]), lambda row: row["duplicate_of"] == 0),
        (Wanted.among("version", [1]), lambda row: row["version"] == 1),
        (Wanted(Numbers(hosts[:2]), condition=HELD), lambda row: row["host"] in hosts[:2] and row["held_since"]),
        (Wanted(Numbers([])), lambda row: False),
    ]:
        expected = sorted((row["hash"], row["delta"]) for row in live.values() if fits(row))
        for slices in ([wanted], stored.slices(wanted, 1)):
            tables = (stored.narrowed(part).find(part, ["hash", "delta"]) for part in slices)
            found = [row for table in tables for row in table.to_pylist()]
            assert sorted((row["hash"], row["delta"]) for row in found) == expected
    assert len(stored.slices(Wanted(), 1)) > 2
