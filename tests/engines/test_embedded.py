from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawlround.engines.embedded import EmbeddedEngine
from crawlround.store.fs.local import LocalFiles


def test_only_a_query_over_a_large_table_gets_all_threads(tmp_path):
    with closing(EmbeddedEngine(LocalFiles(str(tmp_path)))) as engine:
        engine.slots = 3
        for name, rows in {"small": 100_000, "large": 400_000}.items():
            table = pa.table({"n": np.random.default_rng(1).integers(2**62, size=rows)})
            pq.write_table(table, tmp_path / name)
            engine.table(name, {name: (tmp_path / name).stat().st_size}, table.schema)
        engine.define("over_large", "SELECT * FROM large")

        def threads(table):
            return engine.rows(f"SELECT current_setting('threads') AS threads FROM {table} LIMIT 1")[0]["threads"]

        assert [threads(table) for table in ("small", "large", "small", "over_large")] == [1, 3, 1, 3]
