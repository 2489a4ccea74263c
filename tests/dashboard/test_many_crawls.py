"""The list of all crawls, as a page and as `status FOLDER`."""

import json
import shutil

import pytest
import yaml
from selectolax.lexbor import LexborHTMLParser

from crawlround.cli.main import main
from crawlround.config.loading import load
from crawlround.dashboard.dags import Dag
from crawlround.reports import summary
from crawlround.reports.runs import add_commit
from crawlround.store.commits import Store
from tests.dashboard.reading import client, texts
from tests.dashboard.sample import MARKUP


@pytest.fixture(scope="module")
def folder(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawls")
    shutil.copytree(sample.settings.store, folder / "damaged")
    for file in [folder / "damaged" / summary.PATH, *(folder / "damaged" / "commits").iterdir()]:
        file.write_text("?")
    sinks = {"index": {"type": "postgres", "connection": "pg", "table": "docs"}}
    crawls = {
        "ailing": {"store": sample.settings.store},
        "behind": {"store": sample.settings.store, "sinks": sinks},
        "cracked": {"store": "damaged"},
        "a_new_one": {"store": "new"},
        "typo": {"stratgy": "bfs"},
    }
    for name, keys in crawls.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump({"seeds": ["https://a.test/"], **keys}))
    return folder


def test_status_of_a_folder(folder, capsys):
    assert main(["status", str(folder)]) == 0
    _, cracked, typo, behind, ailing, new = (" ".join(line.split()) for line in capsys.readouterr().out.splitlines())
    assert cracked.startswith("cracked.yaml - - - The store cannot be read")
    assert typo.startswith("typo.yaml") and "strategy" in typo
    assert behind.endswith(" 5 5 added 1 failing host, sink index lags")
    assert ailing.endswith(" 5 5 added 1 failing host")
    assert new == "a_new_one.yaml never 0 none"
    assert main(["status", str(folder), "--json"]) == 0
    row = json.loads(capsys.readouterr().out.splitlines()[2])
    assert (row["name"], row["changes"], row["lagging_sinks"]) == ("behind", {"added": 5}, ["index"])


def test_the_page_puts_the_worst_first(folder):
    def dag(name, **about):
        return Dag(f"crawl_{name}", {name: load(folder / f"{name}.yaml")}, **about)

    failed = dag("a_new_one", last_run_state="failed", last_run_at=0.0)
    asking = client(dags=[dag("ailing", is_paused=True), dag("behind"), failed, Dag("crawl_typo", problem=MARKUP)])
    page = LexborHTMLParser(asking.get("/").text)
    assert texts(page, ".name") == ["crawl_typo", "a_new_one", "behind", "ailing"]
    troubles = [MARKUP, "last run failed", "1 failing host sink index lags", "1 failing host paused"]
    assert texts(page, ".troubles") == troubles
    changes = client(load(folder / "behind.yaml")).get(page.css_first(".changes a").attributes["href"][1:])
    assert "5 added" in changes.text


def test_the_summary_equals_one_made_from_the_history(sample, tmp_path):
    kept = summary.read_summary(sample.store)
    shutil.copytree(sample.settings.store, tmp_path / "store")
    (tmp_path / "store" / summary.PATH).unlink()
    assert vars(summary.read_summary(Store(str(tmp_path / "store")))) == vars(kept) | {"failing_hosts": None}
    assert kept.changes_since(sample.latest.committed_at + 3600) == {}


def test_a_dag_run_and_its_later_rounds_are_one_run():
    first, second = "d/scheduled__2026-03-01T00:00:00+00:00", "d/scheduled__2026-03-02T00:00:00+00:00"
    names = [first, None, f"{first}__round_2+7", f"{first}__round_3_again_1", second]
    runs = []
    for number, name in enumerate(names, 1):
        figures = json.dumps({"changes": {"added": 1} if name else {}})
        kind = "round" if name else "compaction"
        add_commit(runs, {"commit": number, "kind": kind, "run": name, "committed_at": 0.0, "figures": figures})
    assert [(run.first_commit, run.last_commit, run.changes["added"]) for run in runs] == [(1, 4, 3), (5, 5, 1)]
