import pytest

from tests.support.pages import SITE, draft_of
from tests.support.web import prose


@pytest.mark.parametrize(
    ("html", "field", "value"),
    [
        ("<title> A\n&amp; B </title><title>C</title>", "title", "A & B"),
        ("<svg><title>Icon</title></svg>", "title", None),
        ("<meta property=og:title content=A>", "title", "A"),
        ("<meta property=og:description content=B><META NAME=Description content=A>", "description", "A"),
        ("<meta name=author content=A>", "metadata", {"author": "A"}),
        ("<html lang=EN_us>", "language", "en-US"),
        ("<meta http-equiv=content-language content='de, en'>", "language", "de"),
        ("<html lang='{{lang}}'><p>This is the text of a page that can be read by you.", "language", None),
        (
            "<meta property=article:published_time content=2024-03-01T09:30:00Z>",
            "published",
            "2024-03-01T09:30:00+00:00",
        ),
        ("<meta name=citation_date content=2024/3/1>", "published", "2024-03-01"),
        ("<meta name=date content='Fri, 01 Mar 2024 09:30:00 GMT'>", "published", "2024-03-01T09:30:00+00:00"),
        ("<meta name=date content=2024-13-45>", "published", None),
        ('<script type=application/ld+json>{"datePublished": "2024-03-01"}</script>', "published", "2024-03-01"),
        ("<article><time datetime=2024-03-01>Friday</time></article>", "published", "2024-03-01"),
        ("<p>Next concert: <time datetime=2024-03-01>Friday</time>", "published", None),
        ("<link rel=Canonical href=/a>", "canonical", f"{SITE}/a"),
        ("<link rel=canonical href=/a><link rel=canonical href=/b>", "canonical", None),
        ("<noscript><img src=x></noscript><link rel=canonical href=/a><body>", "canonical", f"{SITE}/a"),
        ("<noscript>Turn scripts on</noscript><body>Text", "blocks", ["Text"]),
        ("<p>A comment<link rel=canonical href=/a>", "canonical", None),
        ("<link rel=alternate type=application/atom+xml href=/f>", "sources", [(f"{SITE}/f", "feed")]),
        ("<link rel=sitemap href=/s><link rel=alternate hreflang=de href=/de>", "sources", [(f"{SITE}/s", "sitemap")]),
        (
            "<meta name=tdm-reservation content=1><meta name=robots content=noai>",
            "opt_out",
            ["tdm-reservation", "noai"],
        ),
        ("<meta name=mybot content=noindex>", "verdict", "noindex"),
        ("<meta name=otherbot content=noindex>", "verdict", "document"),
        ("<meta name=robots content=nofollow><a href=/a>a</a>", "nofollow", [0]),
    ],
)
def test_what_a_page_states(html, field, value):
    assert getattr(draft_of(html), field) == value


@pytest.mark.parametrize("content", ["0;url=/next", "0; URL='/next'", "0.5,url = /next", "3 /next", "30; url=/next"])
def test_refresh_of_a_signpost_is_a_redirect(content):
    parsed = draft_of(f'<meta content="{content}" http-equiv=Refresh><p>We have moved.')
    assert (parsed.verdict, parsed.redirect) == ("redirect", f"{SITE}/next")


@pytest.mark.parametrize(
    ("head", "paths"),
    [
        ("<meta http-equiv=refresh content=300>", []),
        ("<meta http-equiv=refresh content='0; url=page.html'>", []),
        ("<meta http-equiv=refresh content='600; url=/logout'>", ["/logout"]),
        ("<noscript><meta http-equiv=refresh content='0; url=/plain'></noscript>", ["/plain"]),
    ],
)
def test_other_refreshes_leave_the_page_a_document(head, paths):
    parsed = draft_of(f"{head}<p>{prose(1)}")
    assert (parsed.verdict, parsed.links) == ("document", [SITE + path for path in paths])
