"""A look-up and a sync check the files that they read, and no others."""

import pytest

from crawlround import api
from crawlround.errors import CrawlError
from crawlround.store import checksums
from tests.support.crawls import Crawl


@pytest.fixture
def crawl(web, tmp_path, monkeypatch):
    """Three rounds of one page each, in a store whose tables all count as large."""
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a", ["/b"])
    site.page("/b")
    crawl = Crawl(tmp_path, web, [site.url()]).run()
    crawl.site, crawl.opened = site, api.open(crawl.file)
    monkeypatch.setattr(checksums, "_SMALL_TABLE", 0)
    return crawl


def test_only_the_files_of_the_wanted_pages_are_checked(crawl, monkeypatch):
    checked, fault_of = [], checksums.fault_of
    monkeypatch.setattr(checksums, "fault_of", lambda files, file: checked.append(file) or fault_of(files, file))
    _, second, third = sorted(crawl.latest.paths("documents"))
    assert crawl.opened.page(crawl.site.url("/a"))["url"] == crawl.site.url("/a")
    assert [file.path for file in checked if file.table != "state"] == [second]
    checked.clear()
    assert [row["url"] for row in crawl.opened.changes(since=2)] == [crawl.site.url("/b")]
    assert [file.path for file in checked if file.table not in ("state", "changes")] == [third]


@pytest.mark.parametrize("place", [0.05, 0.3, 0.99])
def test_a_page_in_a_damaged_file_is_refused(crawl, place):
    path = sorted(crawl.latest.paths("documents"))[1]
    content = bytearray(crawl.store.files.read(path))
    content[int(place * len(content))] ^= 1
    crawl.store.files.write(path, bytes(content))
    with pytest.raises(CrawlError, match="damaged"):
        crawl.opened.page(crawl.site.url("/a"))
