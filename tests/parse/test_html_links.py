import pytest

from crawlround.parse.html.links import MAX_LINKS
from tests.support.pages import SITE, draft_of


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ("<a href=b#x> one\n<b>two</b><br>three </a><a href=b>later</a>", {"/folder/b": "one two three"}),
        ("<a href=/a></a><a href=/b>b</a><a href=/a>a</a>", {"/a": "a", "/b": "b"}),
        ("<a href=/a><img alt='A logo'></a><a href=/b title=B><svg></svg></a>", {"/a": "A logo", "/b": "B"}),
        ("<base href=sub/><base href=/no/><a href=x>x</a>", {"/folder/sub/x": "x"}),
        ("<base target=_top><base href='javascript:'><a href=x>x</a>", {"/folder/x": "x"}),
        ("<frameset><frame src=/a><frame src=/b title=B></frameset>", {"/a": "", "/b": "B"}),
        ("<iframe src=/a>x</iframe><map><area href=/b alt=B></map>", {"/a": "", "/b": "B"}),
        ("<a href='mailto:a@b.test'>a</a><a href='http://[x]/'>b</a><a name=c>c</a><a href>d</a>", {}),
        ("<noscript><a href=/a>a</a></noscript><script>'<a href=/b>'</script><!-- <a href=/c> -->", {"/a": "a"}),
    ],
)
def test_links(html, links):
    parsed = draft_of(html)
    assert list(zip(parsed.links, parsed.anchors, strict=True)) == [(SITE + path, text) for path, text in links.items()]


def test_a_link_is_nofollow_only_if_it_always_is():
    html = "<a href=/a rel=nofollow>a</a><a href=/b rel='ugc NoFollow'>b</a><a href=/a rel>a</a>"
    assert draft_of(html).nofollow == [1]


def test_links_past_the_limit_are_cut_with_a_reason():
    parsed = draft_of("".join(f"<a href=/{n}>x</a>" for n in range(MAX_LINKS + 1)))
    assert (len(parsed.links), parsed.verdict, parsed.reason) == (MAX_LINKS, "document", "cut after 50,000 links")
