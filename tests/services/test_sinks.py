"""The sinks, on real PostgreSQL with pgvector and real OpenSearch."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import crawlround
from crawlround.cli.main import main
from crawlround.sinks import feed
from crawlround.sinks.opensearch import OpenSearchSink
from crawlround.sinks.postgres import PostgresSink
from scripts.local_airflow import ROOT, LocalAirflow
from tests.support import sinks
from tests.support.airflow import write_crawl
from tests.support.crawls import Crawl
from tests.support.destinations import Index, Table
from tests.support.opensearch import opensearch, proxy
from tests.support.ports import reserve_port
from tests.support.postgres import PASSWORD, USER, postgres
from tests.support.sinks import AT_ONCE, manual, table_rows

EMBED = "tests.support.sinks.embed"


@pytest.fixture(scope="module")
def database():
    with postgres() as server:
        yield server


@pytest.fixture(scope="module")
def search():
    with opensearch() as server:
        yield server


@pytest.fixture(params=["postgres", "opensearch"])
def place(request):
    if request.param == "postgres":
        return Table(request.getfixturevalue("database"))
    return Index(request.getfixturevalue("search"))


def aim(crawl, place, patch, name="out", **more):
    patch.setenv(f"AIRFLOW_CONN_{name.upper()}", place.uri)
    crawl.configure(sinks={name: place.settings | {"connection": name} | more})
    return crawlround.open(crawl.file)


@pytest.fixture
def site(web):
    site = web.site()
    for path in ("/a", "/b"):
        site.serve(path, manual(path))
    return site


@pytest.fixture
def crawl(site, new_crawl):
    return new_crawl([site.url("/a"), site.url("/b")], recrawl=AT_ONCE).run(1)


def test_awkward_pages_arrive_as_they_are_exported(web, new_crawl, place, monkeypatch):
    site, long = web.site(), "/" + "%C3%A9" * 300
    for path, price, data in [
        ("/a", "2026-01-01", '{"offers": 1, "": "\\u0000"}'),
        (long, "n/a", '{"offers": {"a.b": []}}'),
    ]:
        head = f'<meta name=price content="{price}"><script type="application/ld+json">{data}</script>'
        site.serve(
            path, manual(path, head=head).replace("</main>", "<p>'); DROP TABLE docs; -- %s {table} \\N 🧤</main>")
        )
    crawl = new_crawl([site.url("/a"), site.url(long)], fields={"price": "[name=price]::attr(content)"}).run(1)
    (done,) = aim(crawl, place, monkeypatch).sync()
    assert done.written == 2 and place.rows == table_rows(crawl, "documents")
    (done,) = aim(crawl, place, monkeypatch, skip_opted_out=True).sync()
    assert done.written == 0
    crawl.configure(records={"parts": {"each": "h2", "fields": {"number": {"select": "h2", "type": "number"}}}})
    aim(crawl.run(), place, monkeypatch, rows="records").sync()
    assert place.rows == table_rows(crawl, "records") != []


def test_it_is_refilled_rebuilt_and_kept_from_another_store(crawl, place, monkeypatch):
    opened = aim(crawl, place, monkeypatch, rows="chunks", embed=EMBED)
    for lose in (place.drop, place.empty, place.drop):
        lose()
        assert opened.sync()[0].written == 6 and place.rows == table_rows(crawl, "chunks")
    opened = aim(crawl, place, monkeypatch, embed=f"{EMBED}_longer")
    assert opened.sync()[0].written == 2 and place.rows == table_rows(crawl, "documents")
    shutil.rmtree(crawl.settings.store)
    with pytest.raises(crawlround.CrawlError, match="another store"):
        opened.run(rounds=1)
    place.empty()
    assert opened.sync()[0].written == 2


def test_a_killed_sync_is_finished_without_embedding_anything_twice(site, crawl, place, monkeypatch):
    for path in ("/a", "/b"):
        site.serve(path, manual(path, [0] * 300, words=8))
    opened = aim(crawl.run(1), place, monkeypatch, rows="chunks", embed=EMBED)
    command = [sys.executable, "-m", "crawlround", "sync", crawl.file]
    killed = subprocess.run(command, cwd=ROOT, env=os.environ | {"KILL_AFTER_TEXTS": "400"})
    assert killed.returncode == -signal.SIGKILL
    assert opened.sync()[0].embedded == 300 and place.rows == table_rows(crawl, "chunks")


def test_rows_that_opensearch_rejects_are_named_and_sent_again(site, crawl, search, monkeypatch):
    index = Index(search)
    site.serve("/a", manual("/a").replace("<title>Page /a", "<title>7"))
    index.client.indices.create(index=index.name, body={"mappings": {"properties": {"title": {"type": "integer"}}}})
    opened = aim(crawl.run(1), index, monkeypatch)
    for _ in range(2):
        with pytest.raises(crawlround.CrawlError, match=f"(?s)1 page were rejected.*{site.url('/b')}: mapper_parsing"):
            opened.sync()
    site.serve("/b", manual("/b").replace("<title>Page /b", "<title>8"))
    opened.run(rounds=1)
    assert index.rows == table_rows(crawl, "documents")
    assert index.client.count(index=index.name, body={"query": {"match": {"text": "SECTION"}}})["count"] == 2


def test_a_changed_embed_is_built_beside_the_live_rows(crawl, place, monkeypatch):
    monkeypatch.setattr(feed, "_BATCH_CHARACTERS", 1)
    aim(crawl, place, monkeypatch, rows="chunks", embed=EMBED).sync()
    seen = []

    def embed_longer(texts):
        assert place.rows == table_rows(crawl, "chunks") and place.vector_lengths == {4}
        seen.extend(texts)
        if len(seen) == 6:
            raise Killed
        return [sinks.vector_of(text, 6) for text in texts]

    monkeypatch.setattr(sinks, "embed_longer", embed_longer)
    opened = aim(crawl, place, monkeypatch, rows="chunks", embed=f"{EMBED}_longer")
    with pytest.raises(Killed):
        opened.sync()
    assert len(place.names) == 2
    assert opened.sync()[0].embedded == 3 and place.vector_lengths == {6} and len(place.names) == 1
    assert place.rows == table_rows(crawl, "chunks") and opened.sync()[0].written == 0
    # A rebuild that is given up leaves nothing behind.
    with pytest.raises(crawlround.CrawlError, match="TypeError"):
        aim(crawl, place, monkeypatch, rows="chunks", embed="math.sqrt").sync()
    assert aim(crawl, place, monkeypatch, rows="chunks", embed=f"{EMBED}_longer").sync()[0].written == 0
    assert len(place.names) == 1
    aim(crawl, place, monkeypatch, rows="documents", embed=None).sync()
    assert place.rows == table_rows(crawl, "documents")


def test_a_page_too_large_for_postgres_stops_no_other(site, crawl, database, monkeypatch):
    table = Table(database)
    name = table.uri.rpartition("/")[2]
    table.query(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'; GRANT ALL ON SCHEMA public TO {name}")
    table.query(f"CREATE EXTENSION vector; REVOKE TEMP ON DATABASE {name} FROM PUBLIC")
    table.uri = table.uri.replace(f"{USER}:", f"{name}:")
    opened = aim(crawl, table, monkeypatch, embed=EMBED)
    opened.sync()
    table.query("CREATE INDEX words ON docs USING gin (to_tsvector('simple', text))")
    table.query("CREATE VIEW titles AS SELECT title FROM docs")
    site.serve("/a", manual("/a").replace("</main>", f"<p>{' '.join(f'word{n}' for n in range(120_000))}</main>"))
    site.serve("/b", manual("/b", (1, 1)))
    crawl.run(1)
    for embed, rows in ((EMBED, 2), (f"{EMBED}_longer", 1)):
        with pytest.raises(crawlround.CrawlError, match=f"{site.url('/a')}: .*too long for tsvector"):
            aim(crawl, table, monkeypatch, embed=embed).sync()
        assert table.rows[-1] == table_rows(crawl, "documents")[-1] and len(table.query("TABLE titles")) == rows
    table.query("DROP INDEX words")
    assert crawlround.open(crawl.file).sync()[0].written == 1 and table.rows == table_rows(crawl, "documents")


def test_opensearch_behind_a_proxy_with_a_path_and_a_size_limit(web, new_crawl, search, monkeypatch):
    site, index = web.site(), Index(search)
    sizes = {f"/{n}": 100 for n in range(24)} | {"/large": 2000}
    for path, words in sizes.items():
        site.serve(path, manual(path, words=words))
    crawl = new_crawl(list(map(site.url, sizes))).run(1)
    with proxy(search.uri, "/behind/here", max_bytes=12_000) as index.uri:
        opened = aim(crawl, index, monkeypatch)
        for written in (24, 0):
            with pytest.raises(crawlround.CrawlError, match=f"(?s){site.url('/large')}: .*413.* {written} written"):
                opened.sync()
    assert index.rows == table_rows(crawl, "documents")[:-1]


def test_postgres_keeps_what_its_owner_added(site, crawl, database, monkeypatch):
    table = Table(database)
    table.query('CREATE SCHEMA "my %s"; CREATE TABLE theirs AS SELECT 1 AS one')
    with pytest.raises(crawlround.CrawlError, match="no cursor"):
        aim(crawl, table, monkeypatch, table="theirs").sync()
    opened = aim(crawl, table, monkeypatch, table='my %s.Do"cs', rows="chunks", embed=EMBED)
    opened.sync()
    name = '"my %s"."Do""cs"'
    table.query(f"ALTER TABLE {name} ADD note text; UPDATE {name} SET note = 'mine'")
    table.query(f"CREATE INDEX ON {name} USING hnsw (embedding vector_cosine_ops)")
    site.serve("/a", manual("/a", (1, 0, 0)).replace("</h1>", "</h1><p>A new first chunk."))
    crawl.run(1)
    (done,) = opened.sync()
    assert (done.written, done.embedded, done.removed) == (4, 2, 1)
    assert table.query(f"SELECT count(*) AS rows, count(note) AS notes FROM {name}") == [{"rows": 7, "notes": 5}]


def test_a_refused_login_or_a_dead_server_is_explained_without_the_password(crawl, database, monkeypatch, capsys):
    table = Table(database)
    table.uri = table.uri.replace(PASSWORD, "wrong-word")
    aim(crawl, table, monkeypatch)
    monkeypatch.setenv("AIRFLOW_CONN_DEAD", f"https://me:wrong-word@127.0.0.1:{reserve_port()}")
    crawl.configure(sinks={"dead": {"type": "opensearch", "connection": "dead", "index": "docs"}})
    assert main(["sync", str(crawl.file)]) == 1
    said = capsys.readouterr().err
    assert "password authentication failed" in said and "Connection refused" in said
    assert "wrong-word" not in said and "Traceback" not in said


def test_a_real_model_finds_a_section_by_a_question(web, new_crawl, database, monkeypatch):
    from tests.meaning.test_model import MINILM

    sections = {
        "install": ("Mounting", "Bolt the base plate to a level concrete floor, and join the inlet hose."),
        "winter": ("Storage", "Before the first frost, drain the housing completely, or ice will crack it."),
        "noise": ("Troubleshooting", "A loud rattling means that the bearings are worn and must be replaced."),
        "warranty": ("Guarantee", "Faulty units are repaired free of charge for two years after purchase."),
    }
    site, table = web.site(), Table(database)
    body = "".join(f'<h2 id="{key}">{heading}</h2><p>{text}</p>' for key, (heading, text) in sections.items())
    site.serve("/", f"<title>Pump</title><main><h1>Pump</h1>{body}</main>")
    opened = aim(new_crawl([site.url()], embedding={"model": MINILM}), table, monkeypatch, rows="chunks", embed=True)
    opened.run()
    questions = {"How do I protect it from cold weather?": "winter", "Why is it so noisy?": "noise"}
    for vector, key in zip(opened.embed(list(questions)), questions.values(), strict=True):
        best = table.query(
            "SELECT headings[2] AS heading FROM docs ORDER BY embedding <=> %s::vector LIMIT 1", json.dumps(vector)
        )
        assert best == [{"heading": sections[key][0]}]


RUN_TWICE = """
import json, sys

from airflow.dag_processing.dagbag import DagBag

dag = DagBag(sys.argv[1]).dags["crawl_docs"]
for _ in range(2):
    run = dag.test()
    tasks = {task.task_id: [task.state, task.try_number] for task in run.get_task_instances()}
    print("outcome:", json.dumps(tasks | {"run": run.state}))
"""


def test_in_a_dag_a_sink_that_is_down_fails_its_own_task(web, site, database, tmp_path):
    table = Table(database)
    down = {"type": "opensearch", "connection": "down", "index": "docs"}
    both = {"up": table.settings | {"connection": "up"}, "down": down}
    write_crawl(tmp_path, "docs", web, [site.url("/a")], sinks=both, sitemaps={"enabled": False})
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "crawls.py").write_text(
        "# An Airflow DAG file.\nfrom crawlround.orchestration import crawl_dags\n"
        f"globals().update(crawl_dags({str(tmp_path / 'crawls')!r}, default_args=dict(retries=1, retry_delay=0)))"
    )
    airflow = LocalAirflow(tmp_path / "airflow", tmp_path / "crawls", tmp_path / "dags")
    airflow.env["AIRFLOW_CONN_DOWN"] = f"http://127.0.0.1:{reserve_port()}"
    airflow.call("db", "migrate")
    airflow.call("connections", "add", "up", "--conn-uri", table.uri)
    output = airflow.run([sys.executable, "-c", RUN_TWICE, str(tmp_path / "dags")])
    first, second = (json.loads(line[8:]) for line in output.splitlines() if line.startswith("outcome:"))
    assert (first["merge"][0], first["sync_up"][0], first["run"]) == ("success", "success", "failed")
    assert first["sync_down"] == ["failed", 2] and PASSWORD not in output
    assert (second["merge"][0], second["sync_up"][0]) == ("skipped", "success")
    assert [row["url"] for row in table.rows] == [site.url("/a")]


class Killed(BaseException):
    pass


def sync_until_killed(opened, name, calls):
    """Ends in that call to the destination, which is by then half done if it is a write, and else done."""

    def deadly(method):
        def call(sink, *arguments):
            nonlocal calls
            calls -= 1
            is_cut = calls < 0 and method.__name__ == "write"
            result = method(sink, *([some[::2] for some in arguments] if is_cut else arguments))
            if calls < 0:
                raise Killed
            return result

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for kind in (PostgresSink, OpenSearchSink):
            for method in ("create", "drop", "write", "write_cursor"):
                patch.setattr(kind, method, deadly(getattr(kind, method)))
        opened.sync(name)


PATHS = ["/a", "/b", "/c"]
versions = st.lists(st.integers(0, 1), max_size=3)
heads = st.sampled_from(["", "", '<meta name="robots" content="noai">', '<meta name="description" content="New">'])
edits = st.dictionaries(st.sampled_from(PATHS), st.none() | st.tuples(versions, heads), min_size=1)
events = st.sampled_from(["round"] * 5 + ["resize", "empty", "drop", "purge"])
kills = st.sampled_from([None, None, 0, 1, 2, 2, 3, 3, 4])


@settings(deadline=None, database=None, derandomize=True, max_examples=5, phases=[Phase.generate])
@given(st.lists(st.tuples(events, edits, kills), min_size=7, max_size=7))
def test_each_sink_equals_its_table_through_edits_and_kills(web, database, search, steps):
    site = web.site()
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(feed, "_BATCH_CHARACTERS", 1)
        for path in PATHS:
            site.serve(path, manual(path))
        crawl = Crawl(Path(folder), web, list(map(site.url, PATHS)), recrawl=AT_ONCE).run(1)
        places = {}
        for rows in ("documents", "chunks"):
            for place in (Table(database), Index(search)):
                places[name := f"{place.settings['type']}_{rows}"] = place, rows
                aim(crawl, place, patch, name, rows=rows, embed=EMBED if rows == "chunks" else None).sync(name)
        for event, edited, kill in [*steps, ("nothing", {}, None)]:
            carry_out(event, edited, site, crawl, [place for place, _ in places.values()])
            opened = crawlround.open(crawl.file)
            for name, (place, rows) in places.items():
                if kill is None:
                    opened.sync(name)
                    assert place.rows == table_rows(crawl, rows, skip_opted_out=rows == "chunks")
                else:
                    sync_until_killed(opened, name, kill)
        for place, _ in places.values():
            place.drop()


def carry_out(event, edited, site, crawl, places):
    for path, page in edited.items():
        site.serve(path, *((manual(path, *page),) if page else ("", 404)))
    if event == "round":
        crawl.run(1)
    elif event == "resize":
        crawl.configure(chunks={"size": 2200 - crawl.settings.chunks.size})
    elif event == "rollback":
        main(["rollback", str(crawl.file), "--to", "1"])
    elif event == "purge":
        assert main(["block", str(crawl.file), site.host, "--purge"]) == 0
        assert main(["block", str(crawl.file), site.host, "--undo"]) == 0
    elif event in ("empty", "drop"):
        for place in places:
            place.drop() if event == "drop" else place.empty()
