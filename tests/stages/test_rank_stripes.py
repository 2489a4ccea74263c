import numpy as np
import pyarrow as pa
import pytest

from crawlround.engines.embedded import EmbeddedEngine
from crawlround.rank.pagerank import spreader
from crawlround.stages.pagerank import stage as pagerank
from crawlround.stages.pagerank.stripes import stored_links, striped_spreader
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import TableWriter
from crawlround.store.schemas import TABLES


@pytest.mark.parametrize(("size", "slots"), [(3000, 1), (3000, 7), (3, 5)])
def test_stripes_spread_rank_as_one_process_does(tmp_path, size, slots):
    chance, files, paths = np.random.default_rng(size), LocalFiles(str(tmp_path)), ["1.parquet", "2.parquet"]
    for version, path in enumerate(paths, 1):
        with TableWriter(files, path, TABLES["edges"]) as writer:
            for sources in np.array_split(chance.permutation(size), 3):
                targets = [np.unique(chance.integers(size, size=chance.integers(9))) for _ in sources]
                writer.add_table(pa.table({"source": sources, "version": [version] * len(sources), "targets": targets}))
    live, is_node = chance.choice([-1, 1, 2, 2], size).astype(np.int32), chance.random(size) < 0.9
    expected = spreader(pagerank.link_blocks(files, paths, live, is_node), size)
    engine = EmbeddedEngine(files)
    engine.slots = slots
    try:
        with striped_spreader(engine, "stripes", stored_links(files, paths), live, is_node) as spread:
            for ranks in chance.random((2, size)):
                np.testing.assert_allclose(spread(ranks), expected(ranks), rtol=1e-12)
    finally:
        engine.close()
    assert files.names("") == paths


def test_a_crawl_above_the_limit_ends_with_the_same_ranks(web, new_crawl, monkeypatch):
    site = web.site()
    site.page("/", ["/a", "/b", "/c"])
    site.page("/a", ["/", "/b", "/missing"])
    site.page("/b", ["/c"])
    site.page("/c")
    expected = new_crawl([site.url()]).run().outcome()
    monkeypatch.delattr(pagerank, "link_blocks")
    assert new_crawl([site.url()], rank={"driver_edges": 0}).run().outcome() == expected
