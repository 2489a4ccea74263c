from collections import Counter

import pytest

from crawlround.housekeeping import compaction, merging
from crawlround.reports.status import status
from crawlround.reports.verify import verify
from crawlround.rounds.in_process import Watcher, locked_stages
from crawlround.stages.request import RoundRequest
from crawlround.work.attempts import removed_on_failure
from tests.support.crawls import spark_session
from tests.support.engines import BOTH_ENGINES
from tests.support.upkeep import ALWAYS_DUE, exported, files_of
from tests.support.web import html, prose, response

PUBLIC = ("urls", "documents", "links", "terms", "changes")


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(compaction, "DUE_AT", 2)
    monkeypatch.setattr(compaction, "_WORTH_AT", 2)


def public(crawl):
    return {table: sorted(exported(crawl.store, table), key=str) for table in PUBLIC}


def compact_now(crawl):
    with locked_stages(crawl.settings) as held:
        return compaction.compact(held.context(crawl.latest.number + 1))


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_dead_rows_go_and_no_export_changes(web, new_crawl, monkeypatch, engine):
    site = web.site()
    paths = ["/", "/kept", "/copy", "/edited", "/gone"]
    site.pages(*paths)
    site.page("/copy", text=site.text("/kept"))
    crawl = new_crawl([site.url(path) for path in paths], recrawl=ALWAYS_DUE)
    for edition in range(3):
        site.page("/edited", ["/", f"http://elsewhere.test/{edition}"], text=prose(edition))
        crawl.run(1)
        site.serve("/gone", status=404)
    before, since_first = public(crawl), exported(crawl.store, "changes", since=1)
    for name, value in {"DUE_AT": 3, "_WORTH_AT": 2, "OUTCOMES_KEPT": 2}.items():
        monkeypatch.setattr(compaction, name, value)
    if engine == "embedded":  # Spark's tasks run in other processes
        monkeypatch.setattr(merging, "SAMPLE", 2)
    sample = sorted({row["hash"]: row["version"] for row in crawl.rows("layouts")}.items())[: merging.SAMPLE]
    if engine == "spark":
        spark_session()

    commit = compact_now(crawl.configure(engine=engine))

    assert (commit.kind, commit.number, commit.rounds) == ("compaction", 4, 3)
    assert (public(crawl), exported(crawl.store, "changes", since=1)) == (before, since_first)
    assert sorted(row["url"] for row in crawl.rows("documents")) == [site.url(p) for p in ("/", "/edited", "/kept")]
    assert [len(crawl.rows(table)) for table in ("pages", "links", "edges")] == [4, 1, 5]
    assert sorted((row["hash"], row["version"]) for row in crawl.rows("layouts")) == sample
    assert {row["round"] for row in crawl.rows("outcomes") if row["url"] == site.url("/edited")} == {2, 3}
    assert [len(commit.paths(table)) for table in ("documents", "outcomes", "warcs", "changes")] == [1] * 4
    assert list(verify(crawl.store)) == []


def test_rounds_compact_by_themselves_and_files_do_not_pile_up(web, new_crawl):
    site = web.site()
    site.routes["/"] = lambda request: response(html(prose(len(site.log))))
    crawl = new_crawl(
        [site.url()], recrawl=ALWAYS_DUE, retention={"grace": 0, "rollback": 0, "snapshots": 1, "changes": 0}
    )
    assert [commit.number for commit in crawl.run(10).commits] == list(range(1, 11))
    assert (crawl.latest.kind, crawl.store.numbers(), len(crawl.rows("documents"))) == ("compaction", [11], 1)
    listed = {crawl.store.files.local / path for paths in crawl.latest.tables.values() for path in paths}
    assert {path for path in files_of(crawl) if "/tables/" in str(path)} == listed
    assert [name[:8] for name in crawl.store.files.names("changes")] == ["00000010"]
    assert status(crawl.store)["last_commit"]["outcomes"] == {"ok": 1}
    assert Counter(row["op"] for row in exported(crawl.store, "changes", since=2)) == {"changed": 1}
    # A task of an old run that someone clears.
    with locked_stages(crawl.settings) as held:
        assert held.run("merge", 2) == crawl.commits[1].figures
    assert (crawl.store.record(2).kind, crawl.store.record(2).rounds, crawl.latest.number) == ("round", 2, 11)


def test_a_failed_compaction_costs_the_round_nothing(web, new_crawl, often, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    site, warnings, watcher = web.site(), [], Watcher()
    site.page("/")
    watcher.warn = warnings.append
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE)
    with monkeypatch.context() as patch:
        patch.setattr(compaction, "copy_rows", fail)
        crawl.run(2, watcher=watcher)
    assert warnings == ["The round is committed, but the store could not be compacted: No space left on device"]
    assert (crawl.latest.number, files_of(crawl, "00000003*/*"), list(verify(crawl.store))) == (2, [], [])
    decision = crawl.carry_out(RoundRequest())
    assert (decision.commit, crawl.latest.number, crawl.latest.kind) == (3, 4, "compaction")


def test_a_failed_attempt_gives_back_the_files_of_all_its_steps(web, new_crawl):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()]).run(1)
    with locked_stages(crawl.settings) as stages:
        context = stages.context(2)
        with pytest.raises(ZeroDivisionError), removed_on_failure(context.attempt):
            for _ in range(2):
                context.write("new_tallies", "SELECT * FROM tallies")
                context.fold_in()
            assert len(files_of(crawl, "00000002*/*.parquet")) == 2
            raise ZeroDivisionError
    assert files_of(crawl, "00000002*/*") == []


def test_retention_spares_the_record_behind_a_304_and_a_replay_says_what_is_missing(web, new_crawl, often, monkeypatch):
    monkeypatch.setattr(compaction, "OUTCOMES_KEPT", 1)
    site, page = web.site(), response(html(prose("steady")), headers={"ETag": '"1"'})
    site.routes["/"] = lambda request: response(status=304) if "if-none-match" in request.headers else page
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE).run(2)
    assert len(files_of(crawl, "*.warc.gz")) == 2

    crawl.configure(retention={"warc": "1d"}).run(1)
    assert len(files_of(crawl, "*.warc.gz")) == 3

    crawl.configure(retention={"warc": 0, "rollback": 0}).run(1)
    assert [path.parent.name for path in files_of(crawl, "warc/*/*")] == ["000001"] * 2
    assert crawl.replay(1).figures["outcomes"] == {"ok": 1}
    assert crawl.replay(2).figures["warnings"] == [
        "retention.warc has removed 1 of the WARC files of round 2; what they held is not replayed."
    ]
    assert list(verify(crawl.store)) == []

    kept = crawl.configure(retention={"keep_current": False}).run(1).documents
    assert crawl.store.files.names("warc") == []
    assert "is missing, so 1 page" in crawl.replay(1).figures["warnings"][1]
    assert (crawl.documents, len(kept), list(verify(crawl.store))) == (kept, 1, [])
