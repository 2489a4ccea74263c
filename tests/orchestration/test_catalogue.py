import os

import pytest

from crawlround.errors import CrawlError
from crawlround.orchestration.catalogue import FOLDER_VARIABLE, Broken, read_catalogue

GOOD = "seeds: [https://a.test/]\n"


@pytest.fixture
def catalogue(tmp_path, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)

    def read(files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return {entry.dag_id: entry for entry in read_catalogue(tmp_path)}

    return read


def test_only_visible_yaml_files_count(catalogue):
    found = catalogue({"a.yaml": GOOD, "b.yml": GOOD + "name: bee", ".c.yaml": GOOD, "seeds.txt": "a.test"})
    assert {dag_id: entry.crawl.name for dag_id, entry in found.items()} == {"crawl_a": "a", "crawl_bee": "bee"}


@pytest.mark.parametrize(
    ("text", "dag_id", "schedule"),
    [
        (GOOD + "name: shop\nschedule: '@hourly'\nstratgy: bfs", "crawl_shop", "@hourly"),
        (GOOD + "schedule: sometimes", "crawl_bad", None),
        (GOOD + "schedule: null\nname: a b/c", "crawl_a_b_c", None),
        ("seeds: [", "crawl_bad", "@daily"),
        ("name: shop  # ours\nschedule: '@hourly'\nseeds: [", "crawl_shop", "@hourly"),
        ("name: [a, b]\nschedule: []\ntags: {}", "crawl_bad", None),
        (GOOD + 'extends: "~a\\0"', "crawl_bad", "@daily"),
        (GOOD + "extends: [~nobody_here/x, {}, bad.yaml]", "crawl_bad", "@daily"),
        ("- a list", "crawl_bad", "@daily"),
        ("", "crawl_bad", "@daily"),
        (b"\x89PNG\0\xff", "crawl_bad", "@daily"),
    ],
)
def test_a_broken_file_keeps_what_identity_it_can_and_hides_no_other(catalogue, text, dag_id, schedule):
    found = catalogue({"bad.yaml": text, "good.yaml": GOOD})
    assert set(found) == {dag_id, "crawl_good"}
    assert "bad.yaml" in found[dag_id].crawl.problem
    assert found[dag_id].crawl.schedule == schedule
    assert not isinstance(found["crawl_good"].crawl, Broken)


def test_a_broken_file_stays_among_its_owners_dags(catalogue):
    found = catalogue({"bad.yaml": "extends: defaults.yaml\nowner: shop\nseeds: [", "defaults.yaml": "tags: [a, b]"})
    assert list(found) == ["crawl_bad"]
    crawl = found["crawl_bad"].crawl
    assert (crawl.owner, crawl.tags) == ("shop", ["a", "b"])


def test_what_is_no_file_holds_up_no_crawl(catalogue, tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    (tmp_path / "folder.yaml").mkdir()
    (tmp_path / "link.yaml").symlink_to("link.yaml")
    found = catalogue({"good.yaml": GOOD, "heir.yaml": GOOD + "extends: pipe.yaml"})
    assert [dag_id for dag_id, entry in found.items() if not isinstance(entry.crawl, Broken)] == ["crawl_good"]


def test_a_copy_does_not_take_the_dag_of_its_original(catalogue):
    found = catalogue(dict.fromkeys(("a copy.yaml", "docs.yaml", "z.yaml"), GOOD + "name: docs"))
    assert found.pop("crawl_docs").file.name == "docs.yaml"
    assert ["docs.yaml already makes" in entry.crawl.problem for entry in found.values()] == [True, True]


def test_the_variable_names_another_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "elsewhere"))
    with pytest.raises(CrawlError, match=r"no folder .*elsewhere"):
        read_catalogue(tmp_path)
