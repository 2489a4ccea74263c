import pytest

from crawlround.parse.directives import apply_robots
from crawlround.parse.model import ParsedPage


@pytest.mark.parametrize(
    ("value", "verdict", "nofollow", "opt_out"),
    [
        ("all", "document", [], []),
        ("NOINDEX,follow", "noindex", [], []),
        ("noindex nofollow", "noindex", [0], []),
        ("none", "noindex", [0], []),
        ("noai, noimageai, noai", "document", [], ["noai", "noimageai"]),
        ("mybot: nofollow", "document", [0], []),
        ("otherbot: noindex, nofollow", "document", [], []),
        ("otherbot: noindex, MyBot: nofollow", "document", [0], []),
        ("max-image-preview: none", "document", [], []),
        ("max-snippet:-1, nofollow", "document", [0], []),
        ("unavailable_after: 25 Jun 2040 15:00:00 GMT, nofollow", "document", [0], []),
        ("unavailable_after: 2040-06-25T15:00:00+01:00, nofollow", "document", [0], []),
    ],
)
def test_directives(value, verdict, nofollow, opt_out):
    parsed = ParsedPage(links=["https://site.test/"])
    apply_robots(parsed, value, "MyBot")
    assert (parsed.verdict, parsed.nofollow, parsed.opt_out) == (verdict, nofollow, opt_out)


def test_a_sitemap_marked_noindex_is_still_a_sitemap():
    parsed = ParsedPage(verdict="sitemap")
    apply_robots(parsed, "noindex", "MyBot")
    assert parsed.verdict == "sitemap"
