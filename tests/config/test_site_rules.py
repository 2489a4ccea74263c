import pytest

from crawlround.config.model import Settings
from crawlround.ids import text_id
from crawlround.stages.generate.unmatched_sites import unmatched_sites
from crawlround.state.rules import per_site

SLOW = {"politeness": {"delay": 9}}


@pytest.mark.parametrize("key", ["a.test", "www.a.test"])
def test_rules_cover_the_www_twin(key):
    settings = Settings(seeds=[], sites={key: SLOW, "b.test": SLOW, "www.b.test": {}, "10.0.0.1": SLOW})
    hosts = ["a.test", "www.a.test", "docs.a.test", "www.b.test"]
    assert [settings.site(host).politeness.delay for host in hosts] == [9, 9, 1, 1]
    sql = per_site(settings, lambda site: site.politeness.delay)
    assert [str(text_id(host)) in sql for host in hosts] == [True, True, False, False]


@pytest.mark.parametrize(
    ("key", "follow", "warnings"),
    [
        ("www.docs.harbour.test", "host", []),
        ("dosc.harbour.test", "host", ["sites.dosc.harbour.test matches no host of this crawl. Did you mean docs."]),
        ("harbour.test", "host", ["sites.harbour.test matches no host of this crawl. It does not cover docs."]),
        ("shop.harbour.test", "domain", []),
        ("www.other.test", "domain", ["sites.www.other.test matches no host"]),
    ],
)
def test_a_key_that_matches_no_host(key, follow, warnings):
    settings = Settings(seeds=["https://docs.harbour.test/"], scope={"follow": follow}, sites={key: SLOW})
    found = unmatched_sites(settings, lambda: settings.seeds, None)
    assert [text[: len(start)] for text, start in zip(found, warnings, strict=True)] == warnings
