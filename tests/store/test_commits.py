import pytest

from crawlround.errors import CrawlError, StoreBusyError
from crawlround.ids import text_id
from crawlround.store.commits import FORMAT, Commit, Store, commit_path


def test_a_number_is_committed_once(tmp_path):
    store = Store(str(tmp_path))
    assert store.latest() == Commit()
    store.publish(Commit(1, "round", rounds=1))
    with pytest.raises(StoreBusyError):
        store.publish(Commit(1, "replay"))
    assert store.latest() == Commit(1, "round", rounds=1)


def test_a_newer_format_is_refused(tmp_path):
    store = Store(str(tmp_path))
    store.publish(Commit(1, format=FORMAT + 1))
    with pytest.raises(CrawlError, match="Upgrade crawlround"):
        store.latest()


def test_a_damaged_commit_is_named(tmp_path):
    store = Store(str(tmp_path))
    store.files.write(commit_path(1), b"{")
    with pytest.raises(CrawlError, match=r"00000001\.json cannot be read"):
        store.latest()


def test_ids_are_part_of_the_format():
    assert text_id("") == 0x2D06800538D394C2 - 2**63  # XXH3's published value for no input
