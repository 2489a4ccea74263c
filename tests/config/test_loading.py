import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.errors import UsageError

SEEDS = "seeds: [https://a.test/]\n"


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(text, name="docs.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / name)

    return write_and_load


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("politeness: {delay: 0}", "politeness.delay", 0),
        ("politeness: {delay: 250ms}", "politeness.delay", 0.25),
        ("round: {time_limit: 1h30m}", "round.time_limit", 5400),
        ("round: {time_limit: 2 hours}", "round.time_limit", 7200),
        ("round: {size: 010}", "round.size", 10),
        ("round: {size: 50_000}", "round.size", 50_000),
        ("recrawl: {after: never}", "recrawl.after", None),
        ("recrawl: {after: 1.0e-03, adaptive: no}", "recrawl.adaptive", False),
        ("fetch: {max_size: 1.5 MiB}", "fetch.max_size", 1_572_864),
        ("fetch: {max_size: 512KB}", "fetch.max_size", 524_288),
        ("rank: {tolerance: 1e-4}", "rank.tolerance", 0.0001),
        ("name: 2024", "name", "2024"),
        ("schedule: null", "schedule", None),
        ("schedule: 30 2 * * MON-FRI", "schedule", "30 2 * * MON-FRI"),
        ("scope:\n  # follow: any", "scope.follow", "host"),
        ("scope: {exclude: /tag/}", "scope.exclude", ["/tag/"]),
        ("scope:\n\tfollow:\tany", "scope.follow", "any"),
        ("round:\n\tsize: 5\n  per_host: 2", "round.per_host", 2),
        ("```\nname: pasted\n```", "name", "pasted"),
        ("network: {allow_private: 10.1.2.3/8}", "network.allow_private", ["10.0.0.0/8"]),
        ("network: {dns: ['10.0.0.2:53', '::1', '[::1]:5']}", "network.dns", ["10.0.0.2:53", "::1", "[::1]:5"]),
        ("network: {proxy: 'proxy.test:3128'}", "network.proxy", "http://proxy.test:3128"),
        ("store: hdfs://name.test:8020/crawl/", "store", "hdfs://name.test:8020/crawl"),
        ("store: file:///data/my%20crawl", "store", "/data/my crawl"),
        ("spark: {conf: {spark.executor.cores: 4}}", "spark.conf", {"spark.executor.cores": "4"}),
        ("thresholds: {max_failed_share: 0.5}", "thresholds.max_failed_share", 0.5),
    ],
)
def test_values(loaded, text, key, expected):
    value = loaded(SEEDS + text)
    for name in key.split("."):
        value = getattr(value, name)
    assert value == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("stratgy: bfs", "docs.yaml:2: unknown key 'stratgy'. Did you mean strategy?"),
        ("round:\n  per-host: 5", "docs.yaml:3: unknown key 'round.per-host'. Did you mean round.per_host?"),
        ("delay: 2", "Did you mean politeness.delay"),
        ("user_agent: x", "Did you mean agent?"),
        ("folder: /x", "unknown key 'folder'"),
        ("sites: {a.test: {logn: {}}}", "Did you mean sites.a.test.login?"),
        ("sites: {a.test: {login: {connection: c, password: x}}}", "Airflow connection"),
        ("sites: {a.test: {login: {}}}", "sites.a.test.login.connection is missing"),
        ("strategy: best", "Choose from pagerank"),
        ("engine: sparc", "engine: 'sparc' is not a choice here. Write 'auto', 'spark' or 'embedded'"),
        ("round: {size: -1}", "round.size: '-1' is too small. Write 1 or more"),
        ("round: {size: true}", "round.size: 'true' is not a whole number"),
        ("round: {size: 50.000}", "plain digits"),
        ("round:\n  size: 50,000", "plain digits"),
        ("round: {size: }", "round.size has no value"),
        ("round: 5", "its keys are size, per_host"),
        ("round:\n  time_limit: 1:30", "round.time_limit: '1:30' is not a duration"),
        ("fetch: {timeout: 0}", "Write more than 0"),
        ("recrawl: {after: 1M}", "or never"),
        ("politeness: {delay: nan}", "not a duration"),
        ("politeness: {delay: -1s}", "not a duration"),
        ("recrawl: {min: 2d, max: 1d}", "recrawl has a `min` longer"),
        ("fetch: {max_size: big}", "such as 512KB"),
        ("dedup: {max_distance: 7}", "Write 6 or less"),
        ("dedup: {enabled: maybe}", "neither true nor false"),
        ("scope: {exclude: ['(']}", "scope.exclude: '(' is not a regular expression"),
        ("scope: {exclude: ['*.pdf']}", "Write .* for any text"),
        ('scope: {exclude: ["\\.pdf"]}', "single quotes"),
        ('scope: {exclude: ["\\bpdf"]}', "single quotes"),
        ("scope: {exclude: [“/x”]}", "scope.exclude has curly quotes"),
        ("scope: {filters: [nodots]}", "module.name"),
        ("network: {allow_private: [localhost]}", "127.0.0.1/32"),
        ("network: {dns: [ns.test]}", "is not a name server"),
        ("network: {dns: ['10.0.0.1:70000']}", "is not a name server"),
        ("schedule: @daily", 'in quotes: "@daily"'),
        ("schedule: */5 * * * *", "starts with * in quotes"),
        ("schedule: 61 * * * *", "is not a schedule"),
        ("name: my crawl", "cannot name a DAG"),
        ("name: ../up", "cannot name a DAG"),
        ('agent: "bot\\r\\nX: y"', "User-Agent"),
        ("store: ftp://server/x", "hdfs://"),
        ("backfill: {missing: archive}", "Memento"),
        ("sites: {'a.test:8080': {}}", "Write a.test, without"),
        ("sites: {'*.a.test': {}}", "Name each host in full"),
        ("sites: {a.test: {}, A.test: {}}", "names a.test twice"),
        ("sites: {a.test: {content: {drop: ['div >']}}}", "is not a CSS selector"),
        ("sites: {a.test: {content: {between: [one]}}}", "is not a pair"),
        ("sites:\n a.test:\n  content:\n   keep: \n   - #main", "if it starts with #"),
        ("round: {size: 1}\nround: {per_host: 1}", "docs.yaml:3: 'round' is set twice, here and on line 2"),
        ("---\nseeds: x", "one crawl in each file"),
        ("scope: &a {include: *a}", "scope.include is not a list"),
    ],
)
def test_a_fault_is_named_with_its_fix(loaded, text, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        loaded(SEEDS + text)


@pytest.mark.parametrize("text", ["", "https://a.test/\n", "- a\n- b", "name: x", "seeds: {a: b}", "seeds:"])
def test_a_file_without_seeds_asks_for_them(loaded, text):
    with pytest.raises(UsageError, match="seeds"):
        loaded(text)


def test_all_faults_are_named_at_once(loaded):
    with pytest.raises(UsageError, match=r"(?s)engine.*\n.*round\.size"):
        loaded(SEEDS + "engine: x\nround: {size: 0}")


@pytest.mark.parametrize(
    "text",
    [
        "network: {proxy: 'socks5://me:hunter2@p.test'}",
        "network: {proxy: 'http://me:hunter2/x@p.test'}",
        "network: {proxy: ['http://me:hunter2@p.test']}",
        "network: {proxy: 'http://me:hunter2@p.test}",
        "network: http://me:hunter2@p.test",
        "proxy: http://me:hunter2@p.test",
        "network: {'http://me:hunter2@p.test'}",
    ],
)
def test_no_message_shows_a_proxy_password(loaded, text):
    with pytest.raises(UsageError) as caught:
        loaded(SEEDS + text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_and_line_ends(loaded, codec):
    assert loaded("seeds:\r\n  - https://a.test/é\r\n".encode(codec)).seeds == ["https://a.test/é"]


def test_paths_are_relative_to_the_file(loaded, tmp_path):
    settings = loaded("seeds: s.txt\nstore: data\nnetwork: {ca_file: ca.pem}", "my site.yaml")
    assert [settings.seeds, settings.store, settings.network.ca_file] == [
        str(tmp_path / name) for name in ("s.txt", "data", "ca.pem")
    ]
    assert (settings.name, settings.folder) == ("my_site", str(tmp_path))


def test_one_url_needs_no_list(loaded):
    assert loaded("seeds: https://a.test/?x=1,2").seeds == ["https://a.test/?x=1,2"]


def test_default_store(loaded, monkeypatch):
    monkeypatch.setenv("CRAWLROUND_HOME", "/crawls")
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    assert loaded(SEEDS).store == "/crawls/stores/docs"
    monkeypatch.delenv("CRAWLROUND_HOME")
    assert loaded(SEEDS).store == "/data/crawlround/stores/docs"
    monkeypatch.delenv("XDG_DATA_HOME")
    assert loaded(SEEDS).store == str(Path.home() / ".local/share/crawlround/stores/docs")


def test_site_overrides_survive_json_and_pickle(loaded):
    first = loaded(
        SEEDS
        + "politeness: {delay: 3, connections: 2}\n"
        + "sites: {Bücher.test: {politeness: {delay: 9}, recrawl: {after: never}}}"
    )
    for settings in (
        Settings.model_validate_json(first.model_dump_json(exclude_unset=True)),
        pickle.loads(pickle.dumps(first)),
    ):
        site = settings.site("xn--bcher-kva.test")
        assert (settings, site.politeness.delay, site.politeness.connections) == (first, 9, 2)
        assert site.recrawl.after is None


def test_loading_imports_nothing_heavy():
    code = "import sys, crawlround.config.loading; print(*{'duckdb', 'pyarrow', 'numpy', 'pycurl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
