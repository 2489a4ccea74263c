import pickle

import pytest

from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.frontier.scope import Scope

SEEDS = ["https://docs.a.test/v2/index.html?from=/x/", "http://b.test:81/"]


def scope(aliases=(), seeds=SEEDS, sites=None, **rules):
    return Scope(Settings(seeds=seeds, scope=rules, sites=sites or {}), seeds, aliases)


def no_drafts(url):
    return "a draft" if "draft" in url else None


@pytest.mark.parametrize(
    ("url", "narrowest"),
    [
        ("http://docs.a.test:8080/v2/deep/page", "prefix"),
        ("https://b.test/anything", "prefix"),
        ("https://docs.a.test/v2-old/", "host"),
        ("https://docs.a.test/?x=/v2/", "host"),
        ("https://www.a.test/v2/", "domain"),
        ("https://a.test.other.test/", "any"),
    ],
)
def test_follow(url, narrowest):
    widths = ["prefix", "host", "domain", "any"]
    refusals = {follow: scope(follow=follow).refusal(url, 1) for follow in widths}
    assert [follow for follow in widths if refusals[follow] is None] == widths[widths.index(narrowest) :]
    assert all(f"scope.follow: {follow}" in refusal for follow, refusal in refusals.items() if refusal)


def test_seeds_need_not_match_include_but_obey_exclude():
    rules = scope(include=["/news/"], exclude=["old"], max_depth=2)
    assert rules.refusal("http://b.test/", 0) is rules.refusal("http://b.test/news/1", 2) is None
    assert "scope.include" in rules.refusal("http://b.test/", 1)
    assert "scope.exclude (old)" in rules.refusal("http://b.test/old", 0)
    assert "scope.max_depth (2)" in rules.refusal("http://b.test/news/1", 3)


def test_a_site_overrides_only_what_it_sets():
    rules = scope(
        exclude=["old"], sites={"b.test": {"scope": {"max_depth": 1}}, "c.test": {"scope": {"follow": "any"}}}
    )
    assert "sites.b.test.scope.max_depth" in rules.refusal("http://b.test/", 2)
    assert "exclude" in rules.refusal("http://b.test/old", 1)
    assert rules.refusal(SEEDS[0], 2) is rules.refusal("http://c.test/", 2) is None


def test_only_a_seeds_www_twin_comes_into_scope():
    rules = scope([("https://www.docs.a.test/", SEEDS[0]), ("https://c.test/", SEEDS[1])], follow="prefix")
    assert rules.refusal("https://www.docs.a.test/v2/a", 1) is None
    assert rules.refusal("https://www.docs.a.test/blog", 1) and rules.refusal("https://c.test/", 0)


def test_roots_id_follows_the_roots_alone():
    assert scope().roots.id == scope(seeds=[*SEEDS[::-1], "https://b.test/more"]).roots.id
    assert scope().roots.id != scope([("http://www.b.test/", SEEDS[1])]).roots.id


def test_filters_work_after_pickling():
    rules = scope(filters=[f"{__name__}:no_drafts"])
    assert rules.refusal("http://b.test/", 0) is None
    assert "a draft" in pickle.loads(pickle.dumps(rules)).refusal("http://b.test/draft", 0)


@pytest.mark.parametrize("path", ["builtins.int", "builtins.bool"])
def test_a_faulty_filter_is_no_refusal(path):
    with pytest.raises(CrawlError, match=path):
        scope(filters=[path]).refusal("http://b.test/", 1)
