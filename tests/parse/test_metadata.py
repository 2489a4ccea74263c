import pytest

from crawlround.parse.metadata.written_dates import date_in_url
from tests.support.pages import draft_of
from tests.support.web import prose


@pytest.mark.parametrize(
    ("html", "headline"),
    [
        ("<title>Dues rise | Harbour News</title><h1>Dues rise</h1>", "Dues rise"),
        ("<title>Dues rise | Harbour News</title>", "Dues rise"),
        ("<title>Dues rise | Harbour News</title><h1>Harbour News</h1>", "Dues rise"),
        ("<title>Dues rise - Harbour News</title><h1>Harbour News</h1><h1>Dues rise again</h1>", "Dues rise again"),
        ("<title>Harbour News » Dues</title><meta property=og:site_name content='Harbour News'>", "Dues"),
        ("<title>Harbour News</title><h1>Dues rise</h1>", "Dues rise"),
        ("<title>Why the dues rise this year</title><h1>Blog</h1>", "Why the dues rise this year"),
        ("<title>Rope (Harbour Tools 3.1 API)</title><h1>Class Rope</h1>", "Class Rope"),
        ("<title>North-east winds</title>", "North-east winds"),
        ("<p>Nothing", None),
    ],
)
def test_headline(html, headline):
    assert draft_of(html).headline == headline


@pytest.mark.parametrize(
    ("language", "byline", "published"),
    [
        ("en", "Published March 3, 2024", "2024-03-03"),
        ("en", "By Ann, 3rd of Sept. 2024", "2024-09-03"),
        ("en", "3/4/2024", "2024-03-04"),
        ("en-GB", "3/4/2024", "2024-04-03"),
        ("de", "Von Anna, 3. März 2024", "2024-03-03"),
        ("de", "03.04.2024, 12:01 Uhr", "2024-04-03"),
        ("es", "3 de marzo de 2024", "2024-03-03"),
        ("ja", "2024年3月4日", "2024-03-04"),
        ("en", "Updated May 6, 2025. First published on 2024-03-03", "2024-03-03"),
        ("en", "Updated May 6, 2025", "2025-05-06"),
        ("en", "Posted <time datetime=2024-03-03T09:00>two days ago</time>", "2024-03-03T09:00:00"),
        ("en", "Next regatta: May 6, 2025", None),
        ("en", "Offer valid until May 6, 2025", None),
        ("en", "Version 1.2.3.2024, 31 February 2024", None),
        ("en", f"On May 6, 2025 {prose(2, 40)}", None),
    ],
)
def test_a_date_that_is_only_shown(language, byline, published):
    page = f"<html lang={language}><article><h1>Dues rise</h1><p>{byline}</p><p>{prose(1, 60)}</p></article>"
    assert draft_of(page).published == published


@pytest.mark.parametrize(("shown", "published"), [("March 3", "2024-03-03"), ("March 4", "2024-03-04T02:00:00+00:00")])
def test_the_publishers_day_goes_before_that_in_utc(shown, published):
    stated = "<meta property=article:published_time content=2024-03-04T02:00:00Z>"
    assert draft_of(f"{stated}<article><h1>Dues</h1><p>{shown}, 2024</p></article>").published == published


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("/2024/03/04/dues", "2024-03-04"),
        ("/2024/mar/04/x", "2024-03-04"),
        ("/a-20240304.html", "2024-03-04"),
        ("/item/2024030412", "None"),
        ("/2024/03/dues", "None"),
        ("/?from=/2024/03/04/", "None"),
    ],
)
def test_a_date_in_the_url(path, day):
    assert str(date_in_url(f"https://site.test{path}")) == day
