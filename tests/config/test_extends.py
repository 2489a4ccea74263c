import random
from zipfile import ZipFile

import pytest
import yaml

from crawlround.config.imports import import_object
from crawlround.config.loading import crawl_files, load, readable_keys
from crawlround.config.model import Settings
from crawlround.config.round_settings import round_settings
from crawlround.engines.shipping import write_bundle
from crawlround.errors import UsageError
from crawlround.stages.generate.unmatched_sites import unmatched_sites
from crawlround.store.ownership import own_store

SEEDS = "seeds: [https://a.test/]\n"
CRAWL = "extends: ../common/defaults.yaml\n" + SEEDS


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


@pytest.fixture
def extending(write):
    def loaded(defaults, own=""):
        write("common/defaults.yaml", defaults)
        return load(write("crawls/docs.yaml", CRAWL + own))

    return loaded


def test_mappings_merge_and_lists_replace(extending):
    settings = extending(
        "name: all\nowner: team\ntags: [a, b]\nscope: {exclude: [x], max_depth: 2}\npoliteness: {delay: 5}\n"
        "sites: {WWW.a.test: {politeness: {delay: 7, connections: 2}}, b.test: {budget: {pages: 3}}}",
        "tags: c\nscope: {exclude: [y]}\npoliteness:\n  # delay: 1\nsites: {a.test: {politeness: {delay: 9}}}",
    )
    assert (settings.name, settings.owner, settings.tags) == ("docs", "team", ["c"])
    assert (settings.scope.exclude, settings.scope.max_depth, settings.politeness.delay) == (["y"], 2, 5)
    for host in ("a.test", "www.a.test"):
        assert settings.site(host).politeness.model_dump() == {"delay": 9, "connections": 2}
    assert unmatched_sites(settings, lambda: settings.seeds, None) == []


def test_null_takes_an_inherited_value_away(extending):
    settings = extending(
        "schedule: '@hourly'\nstore: data\nfetch: {headers: {A: b, C: d}}\nsites: {a.test: {login: {connection: c}}}",
        "schedule: null\nstore: null\nfetch: {headers: {A: null}}\nsites: {a.test: {login: ~}}",
    )
    assert (settings.schedule, settings.has_default_store) == (None, True)
    assert (settings.fetch.headers, settings.site("a.test").login) == ({"C": "d"}, None)


def test_keys_dealt_among_files_give_the_same_crawl(write):
    keys = [("scope", "max_depth"), ("budget", "pages"), ("round", "size"), ("round", "per_host"), ("fetch", "retries")]
    chance = random.Random(1)
    for _ in range(20):
        layers, whole = [{}, {}, {}, {}], {}
        for layer in layers:
            for section, key in chance.sample(keys, 2):
                layer.setdefault(section, {})[key] = whole.setdefault(section, {})[key] = chance.randint(1, 99)
        write("0.yaml", yaml.dump(layers[0]))
        write("a/1.yaml", yaml.dump(layers[1] | {"extends": "../0.yaml"}))
        write("a/2.yaml", yaml.dump(layers[2] | {"extends": "../0.yaml"}))
        last = write("3.yaml", yaml.dump(layers[3] | {"extends": ["a/1.yaml", "a/2.yaml"], "seeds": []}))
        assert round_settings(load(last)) == round_settings(Settings(seeds=[], **whole))


def test_paths_start_from_the_file_that_holds_them(write, tmp_path):
    write("common/defaults.yaml", "seeds: s.txt\nnetwork: {ca_file: ca.pem}\nrender: {browser: bin/chrome}")
    settings = load(write("crawls/docs.yaml", "extends: ../common/defaults.yaml\nstore: data"))
    expected = ("common/s.txt", "common/ca.pem", "common/bin/chrome", "crawls/data")
    found = (settings.seeds, settings.network.ca_file, settings.render.browser, settings.store)
    assert found == tuple(str(tmp_path / name) for name in expected)


def test_a_module_is_looked_for_beside_the_file_that_names_it(extending, write, tmp_path):
    for folder, name in (("common", "ext_both"), ("crawls", "ext_both"), ("common", "ext_shared")):
        write(f"{folder}/{name}.py", f"def keep(url): return {folder!r}")
    settings = extending("scope: {filters: ext_both.keep}", "steps: [ext_both.keep, 'ext_shared:keep']")
    settings = Settings.model_validate_json(settings.model_dump_json(exclude_unset=True))
    found = [import_object(path, settings.folder)("") for path in settings.scope.filters + settings.steps]
    assert found == ["common", "crawls", "common"]
    assert str(tmp_path) not in str(round_settings(settings))
    write_bundle(extending("scope: {filters: ext_shared.keep}"), tmp_path / "bundle.zip")
    assert "own-modules/ext_shared.py" in ZipFile(tmp_path / "bundle.zip").namelist()


@pytest.mark.parametrize(
    ("defaults", "own", "said"),
    [
        ("owner: a\npoliteness:\n  delay: soon", "politeness: {connections: 2}", r"defaults.yaml:3: politeness.delay"),
        ("politeness: {delay: 1}", "politeness: {delay: soon}", r"docs.yaml:3: politeness.delay"),
        ("scope:\n  exclude:\n  - a\n  - '('", "", r"defaults.yaml:4: scope.exclude"),
        ("sites: {www.a.test: {}}", "sites:\n  a.test:\n    delay: 1", r"docs.yaml:5: unknown key"),
        ("owner: a\nshedule: null", "", r"defaults.yaml:2: unknown key 'shedule'"),
        ("owner: a\ntags: [b", "", r"defaults.yaml:2: not valid YAML"),
        ("owner: a\nextends: gone.yaml", "", r"defaults.yaml:2: extends: there is no file \S*common/gone.yaml"),
        ("extends: {a: b}", "", r"defaults.yaml:1: extends is not a file's name"),
        ("extends: ../crawls/docs.yaml", "", r"defaults.yaml:1: .* circle: \S*docs.yaml -> \S*defaults.yaml -> "),
        ("extend: more.yaml", "", r"Did you mean extends\?"),
        ("- a", "", r"defaults.yaml is not a crawl file"),
    ],
)
def test_an_error_names_its_file_and_line(extending, defaults, own, said):
    with pytest.raises(UsageError, match=said):
        extending(defaults, own)


def test_two_crawls_do_not_run_in_one_inherited_store(extending, write):
    for _ in range(2):
        own_store(extending("store: data"))
    other = write("crawls/news.yaml", CRAWL.replace("a.test", "b.test"))
    with pytest.raises(UsageError, match=r"holds the crawl of \S*docs.yaml"):
        own_store(load(other))


def test_files_of_defaults_are_no_crawls(write, tmp_path):
    crawls = {
        "a.yaml": "extends: team.yaml\n" + SEEDS,
        "a-staging.yaml": "extends: a.yaml",
        "b.yaml": "extends: broken.yaml # and so is this\nname: bee\nseeds: [",
        "base.yaml": SEEDS,
        "typo.yaml": "seed: [https://a.test/]",
    }
    others = {
        "team.yaml": "",
        "broken.yaml": "owner: me\ntags: [",
        "defaults.yaml": "owner: me",
        "far.yml": "owner: me",
    }
    for name, text in (crawls | others | {"below/c.yaml": "extends: ../far.yml"}).items():
        write(name, text)
    assert [file.name for file in crawl_files(tmp_path)] == sorted(crawls)
    assert readable_keys(tmp_path / "b.yaml").items() >= {("name", "bee"), ("owner", "me")}
