import pytest

from crawlround.config.model import Settings
from crawlround.frontier.roots import Roots
from crawlround.state import seed_list


@pytest.fixture
def long_list(web, new_crawl, tmp_path, monkeypatch):
    site, paths = web.site(), [f"/{n}" for n in range(6)]
    site.pages(*paths, "/late", "/linked")
    site.page("/3", ["/linked", "http://elsewhere.test/"])
    file = tmp_path / "seeds.txt"
    file.write_text("\n".join([*map(site.url, paths), "no URL"]))
    monkeypatch.setattr(seed_list, "LONG_LIST", 10)
    reads, read_seeds = [], seed_list.read_seeds
    monkeypatch.setattr(seed_list, "read_seeds", lambda settings: reads.append(1) or read_seeds(settings))
    return new_crawl(str(file), round={"size": 2}).run(1), site, file, reads


def test_an_unchanged_list_is_not_read_again_and_an_edit_counts(long_list):
    crawl, site, file, reads = long_list
    reads.clear()
    assert len(crawl.run().documents) == 7 and reads == []
    assert "is not an http(s) URL" in crawl.commits[0].figures["warnings"][0]
    file.write_text(f"{file.read_text()}\n{site.url('/late')}")
    assert site.url("/late") in crawl.run().documents


def test_a_damaged_cache_is_dropped(long_list):
    crawl, files = long_list[0], long_list[0].store.files
    sound = files.read(seed_list.CACHE)
    files.write(seed_list.CACHE, sound[:200] + bytes(50) + sound[250:])
    assert len(crawl.run().documents) == 7
    assert files.read(seed_list.CACHE) == sound


def test_roots_come_back_from_bytes():
    seeds = ["https://a.test:8443/docs/x", "http://a.test/", "http://[::1]:81/", "http://b.test/"]
    settings = Settings(seeds=seeds, scope={"follow": "prefix"})
    roots = Roots.from_bytes(Roots.of(settings, seeds).to_bytes())
    assert [roots.seed_origin(host) for host in ("a.test", "b.test", "c.test")] == [
        "https://a.test:8443",
        "http://b.test",
        None,
    ]
    assert "a.test/docs/" in roots.prefixes and "a.test/doc/" not in roots.prefixes
    assert all(seed in roots.seeds for seed in seeds)
