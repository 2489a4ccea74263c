"""A store that a release has written must open in every later one."""

import json
import shutil

import pytest

from crawlround.reports.verify import verify
from crawlround.store.commits import FORMAT
from tests.support.crawls import Crawl
from tests.support.old_stores import EXPORTS, FIXTURES, serve
from tests.support.upkeep import ALWAYS_DUE, exported, files_that_hold
from tests.support.web import prose


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_it_is_exported_as_it_was_and_the_crawl_goes_on(web, tmp_path, number):
    fixture = FIXTURES / f"format{number}"
    shutil.copytree(fixture / "store", tmp_path / "store")
    kept, purged = serve(web)
    crawl = Crawl(tmp_path, web, [kept.url(), purged.url()], recrawl=ALWAYS_DUE)
    assert list(verify(crawl.store)) == files_that_hold(crawl, "/tmp") == []
    for table in EXPORTS:
        then = [json.loads(line) for line in (fixture / f"{table}.jsonl").read_text().splitlines()]
        now = [{column: row[column] for column in then[0]} for row in exported(crawl.store, table)]
        assert sorted(now, key=str) == sorted(then, key=str), table

    since = crawl.latest.number
    assert crawl.replay(2).figures["warnings"] == []
    kept.page("/waiting")
    crawl.run(1)
    changes = {row["url"]: (row["op"], row["text"]) for row in exported(crawl.store, "changes", since=since)}
    assert changes[kept.url("/waiting")] == ("added", kept.text("/waiting"))
    assert changes[kept.url("/listed")] == ("changed", prose("listed", 30))
    assert (crawl.latest.rounds, crawl.latest.figures["outcomes"]["unchanged"], purged.log) == (4, 1, [])
    assert list(verify(crawl.store)) == []
