"""A response that is the stored one once more is not read again, and is archived as a revisit record."""

import pytest
from warcio import ArchiveIterator

from crawlround.config.model import Settings
from crawlround.parse.model import Capture
from crawlround.parse.response_ids import ResponseIds
from crawlround.reports.verify import verify
from tests.support.calendar import NIGHTLY
from tests.support.upkeep import ALWAYS_DUE, files_of
from tests.support.web import html, prose, response

HTML = ("content-type", "text/html")


def results(crawl, round_number):
    rows = (row for row in crawl.rows("outcomes") if row["round"] == round_number and row["kind"] == "page")
    return {row["url"]: row["result"] for row in rows}


def records(crawl, url):
    """The WARC headers and payload of each capture, as warcio reads them."""
    found = []
    for path in sorted(files_of(crawl, "*.warc.gz")):
        with path.open("rb") as stream:
            for record in ArchiveIterator(stream):
                if record.rec_type != "request" and record.rec_headers["WARC-Target-URI"] == url:
                    found.append((dict(record.rec_headers.headers), record.content_stream().read()))
    return found


def response_id(headers=(HTML,), body=b"<p>Same", signal=None, depth=1, **settings):
    ids = ResponseIds(Settings(seeds=["http://unused.test/"], **settings))
    return ids(Capture("http://unused.test/", list(headers), body, content_signal=signal), depth)


@pytest.mark.parametrize(
    "change",
    [
        {"body": b"<p>Other"},
        {"headers": [("content-type", "text/html; charset=koi8-r")]},
        {"headers": [HTML, ("x-robots-tag", "noindex")]},
        {"headers": [HTML, ("link", "</other>; rel=canonical")]},
        {"headers": [HTML, ("cf-mitigated", "challenge")]},
        {"signal": "ai-train=no"},
        {"depth": 0},
        {"sitemaps": {"enabled": False}},
        {"focus": {"about": "trains"}},
    ],
    ids=str,
)
def test_all_that_reading_depends_on_counts(change):
    assert response_id(**change) != response_id()


def test_other_headers_and_settings_do_not_count():
    headers = [("date", "today"), ("etag", '"2"'), ("set-cookie", "a=b"), HTML]
    assert response_id(headers, politeness={"delay": 7}) == response_id()


def test_a_recrawl_reads_and_archives_only_what_differs(web, new_crawl):
    site, paths = web.site(), ["/same", "/edited", "/hidden"]
    for path in paths:
        site.serve(path, html(prose(path)))
    same, edited, hidden = map(site.url, paths)
    crawl = new_crawl([same, edited, hidden], recrawl=ALWAYS_DUE).run(1)
    site.serve("/edited", html(prose("new")))
    site.serve("/hidden", html(prose("/hidden")), headers={"X-Robots-Tag": "noindex"})
    crawl.run(2)

    assert results(crawl, 2) == {same: "unchanged", edited: "ok", hidden: "ok"}
    assert results(crawl, 3) == {same: "unchanged", edited: "unchanged", hidden: "ok"}
    assert {url: row["round"] for url, row in crawl.documents.items()} == {same: 1, edited: 2}
    (first, payload), *revisits = records(crawl, same)
    assert (payload.decode(), len(revisits)) == (html(prose("/same")), 2)
    for fields, payload in revisits:
        assert (fields["WARC-Type"], payload) == ("revisit", b"")
        assert fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
        assert (fields["WARC-Refers-To-Target-URI"], fields["WARC-Refers-To-Date"]) == (same, first["WARC-Date"])
        assert fields["WARC-Payload-Digest"] == first["WARC-Payload-Digest"]
    assert list(verify(crawl.store)) == []

    crawl.configure(fields={"first": "p"}).run(1)  # read again from the response that the revisits refer to
    assert prose("/same") in crawl.documents[same]["fields"]


def test_payloads_that_expire_are_archived_each_time(web, new_crawl):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE, retention={"warc": "1d", "keep_current": False}).run(2)
    assert [fields["WARC-Type"] for fields, _ in records(crawl, site.url())] == ["response", "response"]


def test_renewed_validators_are_used_although_the_page_is_not_read(web, new_crawl):
    site, tag = web.site(), ['"first"']
    site.routes["/"] = lambda request: (
        response("", 304)
        if request.headers.get("if-none-match") == tag[0]
        else response(html(prose(1)), 200, {"ETag": tag[0]})
    )
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE).run(1)
    tag[0] = '"redeployed"'
    crawl.run(3)
    visits = sorted(
        (row["round"], row["result"], row["http_status"]) for row in crawl.rows("outcomes") if row["kind"] == "page"
    )
    assert visits == [(1, "ok", 200), (2, "unchanged", 200), (3, "unchanged", 304), (4, "unchanged", 304)]
    assert crawl.replay(2).figures["outcomes"] == {"ok": 1}


def test_a_payload_stays_as_long_as_a_revisit_record_refers_to_it(web, new_crawl, calendar):
    site = web.site()
    site.page("/")
    retention = {"warc": "36h", "rollback": 0, "grace": 0, "snapshots": 1}
    crawl = new_crawl([site.url()], recrawl=NIGHTLY, retention=retention).run(1)
    nights = []
    for text in (None, prose("new"), None):
        if text:
            site.page("/", text=text)
        calendar.wait()
        nights.append([fields["WARC-Type"] for fields, _ in records(crawl.run(1), site.url())])
    assert nights == [["response", "revisit"], ["response", "revisit", "response"], ["response", "revisit"]]


def test_a_new_rule_of_the_scope_applies_to_an_equal_response(web, new_crawl, calendar):
    site = web.site()
    site.page("/", ["/tag/a"])
    site.page("/tag/a")
    crawl = new_crawl([site.url()], recrawl=NIGHTLY).run().configure(scope={"follow_only": ["/tag/"]})
    calendar.wait()
    assert list(crawl.run().documents) == [site.url()]


def test_a_soft_404_that_is_learned_later_applies_to_an_equal_response(web, new_crawl, calendar):
    site, missing = web.site(), html("We looked on all our shelves for that item, in vain.", title="Shop")
    site.page("/", ["/x", "/b"])
    site.page("/b")
    site.serve("/x", missing)
    crawl = new_crawl([site.url()], recrawl=NIGHTLY).run()
    assert site.url("/x") in crawl.documents
    site.fallback = lambda request: response(missing)
    for _ in range(2):
        calendar.wait(2 * 86400)
        crawl.run()
    assert crawl.urls[site.url("/x")]["cause"] == "soft_404"


def test_no_revisit_refers_to_a_payload_that_has_expired(web, new_crawl, calendar):
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a")
    crawl = new_crawl([site.url()], recrawl=NIGHTLY, retention={"warc": "1d", "keep_current": False}).run()
    calendar.wait(3 * 86400)
    crawl.configure(recrawl={"after": "10d", "seeds_after": "1d"}).run()
    calendar.wait(11 * 86400)
    crawl.configure(retention={"keep_current": True}).run()
    assert crawl.documents[site.url("/a")]["warc"] in {row["warc"] for row in crawl.rows("warcs")}


PARSER = """
from pathlib import Path

def read(url, body):
    return {"title": Path(__file__).with_name("title").read_text(), "text": body.decode()}
"""


@pytest.mark.parametrize("way", ["new rules", "replay"])
def test_a_page_that_could_not_be_read_again_is_read_at_a_later_visit(web, new_crawl, way):
    site, module = web.site(), f"titling_{way[:3]}"
    site.serve("/", prose("own", 30), headers={"Content-Type": "text/x-own"})
    crawl = new_crawl([site.url()], recrawl=ALWAYS_DUE)
    title = crawl.file.with_name("title")
    crawl.file.with_name(f"{module}.py").write_text(PARSER)
    title.write_text("Old")
    crawl.configure(parse={"parsers": {"text/x-own": f"{module}.read"}}).run(1)
    title.unlink()
    crawl.replay(1) if way == "replay" else crawl.configure(fields={"heading": "h1"})
    assert crawl.run(1).statuses == {site.url(): "failed"}
    title.write_text("New")
    assert crawl.run(1).documents[site.url()]["title"] == "New"
