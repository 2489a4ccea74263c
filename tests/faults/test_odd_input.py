"""Odd input gets a clear answer, under a stated limit."""

import json
import re

import pytest

from crawlround.config.model import Settings
from crawlround.config.seeds import MAX_WARNINGS, read_seeds
from crawlround.errors import CrawlError, UsageError
from crawlround.frontier import patterns
from crawlround.reports.export import Export, export, read
from tests.support.pages import draft_of
from tests.support.web import html, prose


def seeds_in(folder, content, name="seeds.txt"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_seeds(Settings(seeds=str(folder / name)))


def test_under_a_long_base_only_absolute_links_count():
    links = "".join(f"<a href={number}>a</a>" for number in range(20_000))
    parsed = draft_of(f"<base href='https://a.test/{'x' * 20_000}/'>{links}<a href=https://b.test/>b</a>")
    assert parsed.links == ["https://b.test/"] and "<base> is over 2,048 characters" in parsed.reason


def test_a_pattern_that_backtracks_is_named_and_its_cure_lets_the_crawl_go_on(web, new_crawl, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.1)
    site, path = web.site(), "/" + "a" * 60 + "!"
    site.page("/", [path])
    site.page(path)
    crawl = new_crawl([site.url()], scope={"exclude": ["/(a|aa)+$"]})
    with pytest.raises(CrawlError, match=re.escape("scope.exclude: the pattern /(a|aa)+$ took more") + ".*aaaa!"):
        crawl.run()
    assert len(crawl.configure(scope={"exclude": ["/a+$"]}).run().documents) == 2


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "pattern", ["/{id}", "a{e}", "a{2}", "a{,2}b", "[[:digit:]]", r"\{x\}", "(?i)A(?=b)", r"(a)\1"]
)
def test_patterns_mean_what_they_mean_to_python(pattern):
    for text in ["/{id}", "a{e}", "aa", "ab", "b", "7", "d]", "{x}"]:
        assert bool(patterns.Patterns("", [pattern]).first_match(text)) == bool(re.search(pattern, text))


@pytest.mark.parametrize("between", [",", ";", ", ", " "])
def test_seeds_on_one_long_line(tmp_path, between):
    urls = [f"https://a.test/{number}?b=1,2" for number in range(5000)]
    assert seeds_in(tmp_path, between.join(urls)).urls == urls


def test_a_list_of_urls_in_a_query_is_one_seed(tmp_path):
    seeds = seeds_in(tmp_path, "https://a.test/?of=https://b.test,https://c.test")
    assert len(seeds.urls) == 1 and "commas and all" in seeds.warnings[0]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (json.dumps([{"url": "https://a.test/"}] * 9000), "on a line of its own"),
        (b"PK\3\4" + bytes(99), "uncompressed"),
    ],
    ids=["json", "zip"],
)
def test_a_file_that_is_no_list_of_seeds(tmp_path, content, said):
    with pytest.raises(UsageError, match=said):
        seeds_in(tmp_path, content)


def test_bad_seed_lines_are_counted(tmp_path):
    warnings = seeds_in(tmp_path, "https://a.test/" + "\nno seed" * 50_000).warnings
    assert len(warnings) == MAX_WARNINGS + 1 and "49,980 more" in warnings[-1]


def test_large_documents_are_exported_a_few_at_a_time(web, new_crawl):
    site, paths = web.site(), ["/a", "/b", "/c"]
    for path in paths:
        site.page(path, text=f"{path} " + "word " * 1_000_000)
    crawl = new_crawl([site.url(path) for path in paths], dedup={"enabled": False}).run()
    with read(crawl.store, Export("documents"), crawl.latest) as batches:
        assert [len(batch) for batch in batches] == [1, 1, 1]


def test_csv_has_no_terminal_escapes(web, new_crawl, tmp_path):
    site = web.site()
    site.serve("/", "Tides \x1b[31m\x9b in red", headers={"Content-Type": "text/plain; charset=utf-8"})
    site.serve("/page", html(prose(1), title="\x1b]0;title\x07"))
    crawl = new_crawl([site.url(), site.url("/page")]).run()
    with (tmp_path / "out.csv").open("wb") as out:
        assert export(crawl.store, Export("documents", "csv"), out) == 2
    assert not re.search("[\x1b\x07\x9b]", (tmp_path / "out.csv").read_text())
