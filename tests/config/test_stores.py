"""Crawl files of one name, without `store`."""

import shutil
from pathlib import Path

import pytest
import yaml

import crawlround
from crawlround.config.loading import load
from crawlround.config.stores import NOTE
from crawlround.store.commits import Store
from crawlround.store.ownership import new_store_notice, own_store

A, B = "seeds: [https://a.test/]\n", "seeds: [https://b.test/]\n"
NARROWER = A + "scope: {exclude: /x}\n"


@pytest.fixture
def store_of(tmp_path, monkeypatch):
    """Writes a crawl file, and starts a run of it."""
    monkeypatch.setenv("CRAWLROUND_HOME", str(tmp_path / "home"))

    def start(folder, text, **beside):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, content in {"docs.yaml": text, **beside}.items():
            (tmp_path / folder / name).write_text(content)
        store = own_store(load(tmp_path / folder / "docs.yaml")).store
        assert load(tmp_path / folder / "docs.yaml").store == store
        return Path(store)

    return start


@pytest.mark.parametrize("other", [B, NARROWER])
def test_a_namesake_gets_a_store_of_its_own(store_of, tmp_path, other):
    first, second = store_of("one", A), store_of("two", other)
    assert first == tmp_path / "home/stores/docs" != second
    assert (store_of("two", A), store_of("one", other)) == (second, first)
    settings = load(tmp_path / "two/docs.yaml")
    assert str(tmp_path / "one/docs.yaml") in new_store_notice(settings, Store.of(settings))


@pytest.mark.parametrize(("name", "contents"), [("seeds.txt", ("a.test", "b.test")), ("rules.py", ("a = 1", "a = 2"))])
def test_the_files_beside_it_tell_them_apart(store_of, name, contents):
    text = "seeds: seeds.txt\nscope: {filters: rules.keep}"
    assert len({store_of(each, text, **{"seeds.txt": "a.test", name: each}) for each in contents}) == 2


def test_a_copy_shares_the_store_until_it_is_edited(store_of):
    assert store_of("one", A) == store_of("two", A) != store_of("two", B)
    assert store_of("one", NARROWER).name == "docs"


@pytest.mark.parametrize(("text", "is_kept"), [(NARROWER, True), (B, False)])
def test_a_moved_file_keeps_its_store(store_of, tmp_path, text, is_kept):
    first = store_of("one", A)
    shutil.rmtree(tmp_path / "one")
    assert (store_of("two", text) == first) == is_kept


@pytest.mark.parametrize(
    "folders",
    [
        ("bundles/git/tracking_repo/crawls", f"bundles/git/versions/{'1a' * 20}/crawls"),
        ("dag_bundles/zip/versions/v1", "dag_bundles/zip/versions/v2"),
        (f"git/.worktrees/{'1a' * 20}", f"git/.worktrees/{'2b' * 20}"),
    ],
)
def test_each_version_of_a_bundle_has_the_same_store(store_of, folders):
    assert store_of(folders[0], A) == store_of(folders[1], B)


def test_a_store_without_a_note_stays_with_the_crawl_of_its_hosts(store_of, tmp_path, web):
    sites = web.site(), web.site()
    texts = [yaml.dump({"seeds": [s.url()], "network": web.network, "politeness": {"delay": 0}}) for s in sites]
    sites[0].page("/")
    first = store_of("one", texts[0])
    crawlround.open(tmp_path / "one/docs.yaml").run()
    (first / NOTE).unlink()
    assert store_of("two", texts[1]) != first == store_of("one", texts[0])
