"""`fetch.headers` and `fetch.skip_types`."""

import gzip
import itertools

import pytest
from pydantic import ValidationError

from crawlround.config.model import Settings
from crawlround.config.problems import describe
from crawlround.fetch.model import Item, Secret
from crawlround.web.file_types import FileTypes
from tests.support.web import Stream

KEY = {"X-Key": {"connection": "gate"}}
SECRETS = {"secrets": {"gate": Secret("", "open-sesame")}}


def test_a_sites_headers_join_and_replace_the_others(fetch, web):
    ours, theirs = web.site(), web.site()
    ours.serve("/", headers={"Set-Cookie": "visit=1"})
    own = {"fetch": {"headers": {"accept-language": "de", "X-Team": "docs", "Cookie": "consent=yes"}}}
    fetch([ours.url(), ours.url("/b"), theirs.url()], fetch={"headers": {"X-Team": 7}}, sites={ours.host: own})
    sent = [[site.log[-1].headers.get(n) for n in ("accept-language", "x-team", "cookie")] for site in (ours, theirs)]
    assert sent == [["de", "docs", "consent=yes; visit=1"], ["*", "7", None]]


@pytest.mark.parametrize("where", ["site", "crawl"])
def test_a_secret_goes_to_the_seeds_origin_alone_and_is_not_archived(fetch, web, where):
    ours, theirs = web.site(), web.site()
    other_port = web.site(address=ours.address)
    ours.serve("/", "page", headers={"X-Key": "open-sesame"})
    ours.redirect("/away", other_port.url())
    ours.redirect("/robots.txt", theirs.url("/rules"))
    headers = {"fetch": {"headers": KEY}}
    settings = {"sites": {ours.host: headers}} if where == "site" else headers
    fetched = fetch([ours.url(), ours.url("/away"), theirs.url()], seeds=[ours.url()], job=SECRETS, **settings)
    assert {request.headers.get("x-key") for request in ours.log} == {"open-sesame"}
    assert [{request.headers.get("x-key") for request in site.log} for site in (theirs, other_port)] == [{None}] * 2
    archive = gzip.decompress(fetched.segments[-1].warc.read_bytes())
    assert b"X-Key: [redacted]" in archive and b"sesame" not in archive


def test_without_its_secret_a_site_is_not_asked(fetch, site):
    fetched = fetch([site.url()], sites={site.host: {"fetch": {"headers": KEY}}})
    assert (fetched.verdict(site.url()), site.log) == (
        ("deferred", "fetch.headers: connection gate has no password"),
        [],
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fetch": {"headers": {"User-Agent": "hush"}}}, "Set `agent`"),
        ({"fetch": {"headers": {"X-Key:": "hush"}}}, "without the colon"),
        ({"fetch": {"headers": {"X-Key": "hush\r\nHost: b"}}}, "one line"),
        ({"fetch": {"headers": {"X-Key": {"password": "hush"}}}}, "{connection: NAME}"),
        ({"fetch": {"skip_types": [".zip"]}}, "one of archives"),
        ({"scope": {"nofollow": "ignore"}}, "sites.HOST.scope.nofollow"),
    ],
)
def test_a_bad_setting_says_how_to_write_it(settings, message):
    with pytest.raises(ValidationError) as caught:
        Settings(seeds=[], **settings)
    (said,) = map(describe, caught.value.errors())
    assert message in said and "hush" not in said


def test_an_unwanted_type_ends_the_transfer_at_its_headers(fetch, site):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\n\r\n"
    site.routes["/endless"] = lambda request: Stream(itertools.chain([head], itertools.repeat(b"PK")), pause=0.01)
    site.serve("/seed", "PK", headers={"Content-Type": "application/zip"})
    site.serve("/missing", "PK", 404, {"Content-Type": "application/zip"})
    site.page("/page")
    urls = [site.url(path) for path in ("/seed", "/endless", "/missing", "/page")]
    fetched = fetch([Item(url, n, depth=n) for n, url in enumerate(urls)], fetch={"skip_types": "archives"})
    assert fetched.results(urls) == ["ok", "skipped", "gone", "ok"]
    assert (fetched.outcomes[urls[1]].cause, fetched.outcomes[urls[1]].offset) == ("skipped_type", None)


@pytest.mark.parametrize(
    ("path", "fields", "by_name", "by_headers"),
    [
        ("/a.TAR.GZ?mirror=1", {}, "archives", "archives"),
        ("/view?file=a.zip", {"content-type": "text/html"}, None, None),
        ("/sitemap-2.xml.gz", {"content-type": "application/gzip"}, None, None),
        ("/report.docx", {"content-type": "application/zip"}, None, None),
        ("/get", {"content-disposition": 'attachment; filename="a.zip"'}, None, "archives"),
        ("/a.pdf", {"content-type": "application/pdf; v=1"}, "application/pdf", "application/pdf"),
        ("/a.png", {"content-type": "image/x-new"}, "image/*", "image/*"),
        ("/setup.exe", {"content-type": "application/x-msdownload"}, None, None),
    ],
)
def test_which_files_are_of_a_type(path, fields, by_name, by_headers):
    types, url = FileTypes(["archives", "application/pdf", "image/*"]), f"https://files.zip{path}"
    assert (types.by_name(url), types.by_headers(url, fields)) == (by_name, by_headers)
