import gzip
import itertools
import random

import pytest

from crawlround.errors import CrawlError
from tests.support.servers import http2, proxy
from tests.support.web import Stream, html, prose, response

PAGE = html(prose("transport")).encode()
PACKED = gzip.compress(b"plain text")
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(PAGE), PAGE)

UNTIDY = {
    "no length": (OK + b"\r\n" + PAGE, PAGE),
    "HTTP/1.0, bare line feeds, no phrase": (b"HTTP/1.0 200\nServer: old\n\n" + PAGE, PAGE),
    "early hints": (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + response(PAGE), PAGE),
    "folded and raw headers": (OK + b"X-A: one\r\n two\r\nX-B: \xff\x85\r\nX-C:\r\n\r\n" + PAGE, PAGE),
    "a long header": (response(PAGE, headers={"X-Long": "x" * 90_000}), PAGE),
    "trailers": (CHUNKED + b"0\r\nContent-Length: 1\r\n\r\n", PAGE),
    "no last chunk": (CHUNKED, PAGE),
    "chunks and a length": (CHUNKED.replace(OK, OK + b"Content-Length: 5\r\n") + b"0\r\n\r\n", PAGE),
    "length too great": (response(PAGE, headers={"Content-Length": "99999"}), PAGE),
    "length before packing": (response(PACKED, headers={"Content-Length": "999", "Content-Encoding": "gzip"}), PACKED),
    "length too small": (response(PAGE, headers={"Content-Length": "100"}), PAGE[:100]),
    "length is no number": (response(PAGE, headers={"Content-Length": "unknown"}), PAGE),
    "length is negative": (response(PAGE, headers={"Content-Length": "-1"}), PAGE),
    "length twice": (response(PAGE, headers=[("Content-Length", str(len(PAGE)))] * 2), PAGE),
    "unknown content coding": (response(PAGE, headers={"Content-Encoding": "utf-8"}), PAGE),
    "unknown transfer coding": (OK + b"Transfer-Encoding: binary\r\n\r\n" + PAGE, PAGE),
    "a line without a colon": (OK + b"just words\r\nX-A: 1\r\n\r\n" + PAGE, PAGE),
    "a very long line": (OK + b"X-A: " + b"a" * 150_000 + b"\r\n\r\n" + PAGE, PAGE),
    "NUL in a header": (OK + b"X-A: a\0b\r\n\r\n" + PAGE, PAGE),
    "an odd line, then chunks": (CHUNKED.replace(OK, OK + b"odd\r\n") + b"0\r\n\r\n", PAGE),
    "an odd line and a length": (response(PAGE).replace(OK, OK + b"odd\r\n") + b"surplus", PAGE),
    "two lengths": (response(PAGE, headers=[("Content-Length", "5"), ("Content-Length", "6")]), PAGE),
    "two locations": (OK + b"Location: /a\r\nLocation: /b\r\n\r\n" + PAGE, PAGE),
}


@pytest.mark.parametrize("case", UNTIDY)
def test_untidy_responses_are_stored_with_true_headers(fetch, site, case):
    sent, expected = UNTIDY[case]
    site.routes["/"] = lambda request: Stream([sent])
    fetched = fetch([site.url()])
    assert fetched.verdict(site.url()) == ("ok", None)
    headers, body = fetched.stored(site.url())
    assert (body, headers["content-length"]) == (expected, str(len(expected)))
    assert "transfer-encoding" not in headers


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Stream([response(PAGE)[:-300]]), "response broke off"),
        (Stream([CHUNKED[:-300]]), "response broke off"),
        (Stream([b"220 mail.test ready\r\n"]), "malformed HTTP response"),
        (Stream([OK + b"X-Long: " + b"x" * 400_000]), "response headers too large"),
        (Stream(itertools.chain([OK + b"\r\n"], itertools.repeat(b"drip")), 0.05), "timed out"),
    ],
    ids=["length", "chunks", "not HTTP", "huge header", "trickle"],
)
def test_a_broken_response_is_not_kept_and_fails_alone(fetch, site, answer, reason):
    site.routes["/"] = lambda request: answer
    site.page("/next")
    fetched = fetch([site.url(), site.url("/next")], fetch={"timeout": 5})
    assert (fetched.verdict(site.url()), fetched.outcomes[site.url()].offset) == (("retry", reason), None)
    assert fetched.results([site.url("/next")]) == ["ok"]


@pytest.mark.parametrize("extra", [0, 1, 5_000_000])
def test_the_size_limit(fetch, site, extra):
    body = random.Random(0).randbytes(600_000 + extra)
    site.serve("/", body)
    fetched = fetch([site.url()], fetch={"max_size": 600_000})
    assert fetched.stored(site.url())[1] == body[:600_000]
    assert (fetched.outcomes[site.url()].result, fetched.outcomes[site.url()].truncated) == ("ok", extra > 0)


def test_the_lenient_reader_speaks_tls_and_keeps_the_size_limit(fetch, web):
    site = web.site("odd.test", tls=True)
    site.routes["/"] = lambda request: Stream([OK + b"odd\r\n\r\n" + PAGE])
    fetched = fetch([site.url()], fetch={"max_size": 100})
    assert (fetched.stored(site.url())[1], fetched.outcomes[site.url()].truncated) == (PAGE[:100], True)


def test_certificates_are_verified(fetch, web):
    site = web.site("secure.test", tls=True)
    web.dns.names["impostor.test"] = site.address
    impostor = site.url().replace("secure", "impostor")
    assert "another name" in fetch([impostor]).verdict(impostor)[1]
    assert "network.ca_file" in fetch([site.url()], network={"ca_file": None}).verdict(site.url())[1]
    assert site.log == []


def test_a_wrong_ca_file_is_named(fetch, site):
    with pytest.raises(CrawlError, match="ca_file holds no certificate"):
        fetch([site.url()], network={"ca_file": __file__})


def test_http2(fetch, web, tmp_path_factory):
    pages = {"/large": random.Random(0).randbytes(300_000), "/page": PAGE}
    with http2(web, "two.test", pages, tmp_path_factory.mktemp("http2")) as origin:
        fetched = fetch([origin + path for path in pages], fetch={"max_size": 50_000})
    headers, body = fetched.stored(f"{origin}/page")
    assert (headers["x-served-by"], body) == ("hypercorn", PAGE)
    assert b"WARC-Protocol: h2" in gzip.decompress(fetched.record(f"{origin}/page"))
    assert fetched.outcomes[f"{origin}/large"].truncated


def test_through_a_real_proxy(fetch, web, tmp_path_factory):
    plain, secure, closed = web.site(), web.site(tls=True), web.site()
    for site in (plain, secure):
        site.serve("/", PAGE)
    urls, log = [plain.url(), secure.url(), closed.url()], tmp_path_factory.mktemp("proxy") / "log"
    with proxy(web, log, "right") as (address, port):
        web.dns.names["proxy.test"] = address
        network = {"allow_private": [plain.address, secure.address]}
        refused = fetch(urls, network=network | {"proxy": f"http://crawler:wrong@{address}:{port}"})
        assert {refused.verdict(url) for url in urls[:2]} == {("deferred", "the proxy answered HTTP 407")}
        assert plain.log == secure.log == []
        fetched = fetch(urls, network=network | {"proxy": f"http://crawler:right@proxy.test:{port}"})
    assert fetched.results(urls) == ["ok", "ok", "blocked"]
    assert fetched.stored(secure.url())[1] == PAGE
    assert "proxy.py" in plain.log[0].headers["via"]
    assert closed.log == []
    assert fetch(urls[:1], network={"proxy": f"http://{address}:{port}"}).results(urls[:1]) == ["deferred"]


def test_the_environments_proxy_is_ignored(fetch, web, site, monkeypatch):
    bystander = web.site()
    monkeypatch.setenv("http_proxy", bystander.url())
    fetch([site.url()])
    assert (site.asked, bystander.log) == (["/"], [])
