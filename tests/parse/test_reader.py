"""What the reader does without Tika."""

import gzip
import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlround.config.model import Settings
from crawlround.errors import CrawlError, UsageError
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader
from crawlround.stages.parse.guarded_reader import ChildReader
from tests.support import documents

URL = "https://site.test/docs/page"
PAGE = b'<html><title>Rivers</title><p>The river is wide and it is slow.</p><a href="next">on</a>'
HTML = ("content-type", "text/html")
PARSERS = """
import json

def from_json(url, body):
    return json.loads(body)

def measure(url, body):
    return {"text": f"{len(body)} bytes at {url}"}

def lacking(url, body):
    import a_package_that_is_not_installed

constant = 1
"""


def read(body=PAGE, *headers, truncated=False, content_signal=None, **options):
    capture = Capture(URL, list(headers), body, truncated, content_signal=content_signal)
    return Reader(Settings(seeds=[URL], agent="mybot/1", **options)).read(capture)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsers")
    (folder / "readers_own.py").write_text(PARSERS)
    return str(folder)


def test_a_page_is_the_same_however_it_was_packed():
    parsed = read(gzip.compress(PAGE), HTML, ("content-encoding", "gzip"))
    assert parsed == read(PAGE, HTML) == read(PAGE)
    assert (parsed.verdict, parsed.title, parsed.content_type, parsed.charset) == (
        "document",
        "Rivers",
        "text/html",
        "utf-8",
    )
    assert parsed.links == ["https://site.test/docs/next"]
    assert parsed.body_id != read(PAGE + b" ").body_id


def test_a_second_content_type_keeps_the_charset_of_the_first():
    assert read(PAGE, ("content-type", "text/html; charset=koi8-r"), HTML).charset == "koi8-r"


def test_a_page_past_the_limit_is_cut_with_a_reason():
    parsed = read(gzip.compress(PAGE + b"<p>more words" * 10**6), fetch={"max_size": 10_000})
    assert (parsed.verdict, parsed.reason) == ("document", "cut at 10,000 bytes (fetch.max_size)")
    assert len(parsed.blocks) < 1000
    assert "cut short" in read(truncated=True).reason


def test_settings_reach_the_html_reader():
    page = PAGE + b"<nav>Menu</nav><div id=x>Chosen</div>"
    assert read(page, sites={"site.test": {"content": {"keep": ["#x"]}}}).blocks == ["Chosen"]
    assert "Menu" not in read(page).blocks and "Menu" in read(page, parse={"boilerplate": False}).blocks


def test_other_formats_wait_for_tika():
    assert read(documents.pdf("words"), HTML) is None
    assert read(parse={"html": "tika"}) is None


@pytest.mark.parametrize(
    ("body", "truncated", "reason"),
    [
        (b"", False, "empty"),
        (documents.pdf("words")[:-40], False, "lacks its end"),
        (documents.docx("words")[:-40], False, "lacks its end"),
        (documents.pdf("words"), True, "fetch.max_size"),
    ],
    ids=["empty", "pdf", "docx", "fetch"],
)
def test_incomplete_documents(body, truncated, reason):
    parsed = read(body, truncated=truncated)
    assert parsed.verdict == "unreadable" and reason in parsed.reason


@pytest.mark.parametrize(
    ("name", "value", "field", "expected"),
    [
        ("x-robots-tag", "noindex", "verdict", "noindex"),
        ("x-robots-tag", "otherbot: noindex", "verdict", "document"),
        ("x-robots-tag", "MyBot: nofollow", "nofollow", [0]),
        ("x-robots-tag", "noai", "opt_out", ["noai"]),
        ("tdm-reservation", "1", "opt_out", ["tdm-reservation"]),
        ("tdm-reservation", "0", "opt_out", []),
        ("content-signal", "search=yes, AI-Train = no,ai-input=no", "opt_out", ["ai-train=no", "ai-input=no"]),
        ("link", '</a>; title="x, <y>"; rel=next, </b,c>; REL="Canonical"', "canonical", "https://site.test/b,c"),
        ("link", "</caf\xc3\xa9>;rel=canonical", "canonical", "https://site.test/caf%C3%A9"),
        ("link", '</a>; title="rel=canonical"', "canonical", None),
        ("link", '</f>; rel=alternate; type="application/rss+xml"', "sources", [("https://site.test/f", "feed")]),
        ("refresh", "0; URL='new'", "redirect", "https://site.test/docs/new"),
        ("refresh", "1,/new", "verdict", "redirect"),
        (
            "link",
            "</p/2>; rel=next, </s>; rel=preload",
            "links",
            ["https://site.test/docs/next", "https://site.test/p/2"],
        ),
        ("link", "</de>;rel=alternate;hreflang=de", "links", ["https://site.test/docs/next", "https://site.test/de"]),
        ("refresh", "0", "verdict", "retry"),
        ("refresh", "60", "verdict", "document"),
        ("refresh", "300", "verdict", "document"),
        ("refresh", "600;url=/later", "links", ["https://site.test/docs/next", "https://site.test/later"]),
        ("content-language", "de-AT", "language", "de-AT"),
    ],
)
def test_header_signals(name, value, field, expected):
    assert getattr(read(PAGE, (name, value)), field) == expected


def test_the_page_wins_over_its_headers_but_restrictions_add_up():
    page = b'<html lang="fr"><link rel=canonical href="/own"><meta name=robots content=noai><p>Bonjour'
    headers = ("content-language", "de"), ("link", "</other>; rel=canonical"), ("content-signal", "ai-train=no")
    parsed = read(page, *headers, content_signal="ai-train=no, search=no")
    assert (parsed.language, parsed.canonical) == ("fr", "https://site.test/own")
    assert parsed.opt_out == ["noai", "ai-train=no", "search=no"]


def read_json(body, folder):
    parse = {"parsers": {"application/json": "readers_own.from_json"}}
    return read(body, ("content-type", "Application/JSON; charset=utf-8"), parse=parse, folder=folder)


def test_a_users_parser(folder):
    result = {"text": "a <b>\n\nc\ud800", "title": "T", "links": ["x?a&copy", "mailto:a"], "metadata": {"n": 1}}
    parsed = read_json(json.dumps(result).encode(), folder)
    assert (parsed.verdict, parsed.title, parsed.blocks, parsed.metadata) == (
        "document",
        "T",
        ["a <b>", "c?"],
        {"n": "1"},
    )
    assert (parsed.links, parsed.content_type) == (["https://site.test/docs/x?a&copy"], "application/json")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"{", "JSONDecodeError"),
        (b"[]", "mapping"),
        (b'{"txt": 1}', "txt"),
        (b'{"links": "x"}', "links"),
        (b'{"text": "a", "markdown": "b"}', "both text and markdown"),
        (b"{}", "no text"),
    ],
)
def test_a_users_parser_fails_only_its_page(folder, body, reason):
    parsed = read_json(body, folder)
    assert parsed.verdict == "unreadable" and reason in parsed.reason


def test_a_users_parser_may_give_markdown(folder):
    markdown = "# Rivers\n\n- [Rhine](rhine)\0\n\n| River | km |\n|---|---|\n| Po | 652 |"
    parsed = read_json(json.dumps({"markdown": markdown, "links": ["po"]}).encode(), folder)
    assert (parsed.title, parsed.blocks) == ("Rivers", ["Rivers", "Rhine", "River\tkm", "Po\t652"])
    assert (parsed.anchors, parsed.links[1]) == (["Rhine", ""], "https://site.test/docs/po")


def test_no_page_is_blamed_for_a_package_that_a_users_parser_lacks(folder):
    with pytest.raises(CrawlError, match="a_package_that_is_not_installed"):
        read(parse={"parsers": {"text/html": "readers_own.lacking"}}, folder=folder)


def test_a_users_parser_goes_by_the_bytes(folder):
    options = {"parse": {"parsers": {"application/pdf": "readers_own.measure"}}, "folder": folder}
    assert read(b"%PDF-1.4\n", HTML, **options).blocks == [f"9 bytes at {URL}"]
    assert read(PAGE, ("content-type", "application/pdf"), **options).title == "Rivers"


def test_a_parser_that_is_no_function(folder):
    with pytest.raises(UsageError, match="constant"):
        read(parse={"parsers": {"text/csv": "readers_own.constant"}}, folder=folder)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from([b"", b"<html>", b"<rss>", b"\xff\xfe", b"<meta charset="]),
    st.binary(),
    st.sampled_from(["content-type", "content-encoding", "link", "refresh", "content-language", "content-signal"]),
    st.text(st.characters(max_codepoint=255)),
)
def test_no_content_trips_the_reader(start, rest, name, value):
    read(start + rest, HTML, (name, value))


def test_a_fault_of_the_program_is_raised_and_names_the_page(monkeypatch):
    monkeypatch.setattr("crawlround.parse.reader.language_of", None)
    with pytest.raises(TypeError, match=f"while reading {URL}"):
        read()


def test_a_fault_in_a_child_process_is_raised_too():
    faulty = Capture(URL, None, PAGE)
    with closing(ChildReader(Settings(seeds=[URL]))) as reader, pytest.raises(RuntimeError) as raised:
        reader.read(faulty)
    assert all(part in str(raised.value) for part in ("TypeError", "payload.py", f"while reading {URL}"))


@pytest.mark.parametrize("empty", ['<script src="a/b.js" />', "<title/>", "<textarea/>", '<iframe title="x"/>'])
def test_an_empty_element_in_xhtml_does_not_swallow_the_page(empty):
    page = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{empty}<p>The river</p><a href="/on">on</a></body></html>'
    parsed = read(page.encode(), ("content-type", "application/xhtml+xml"))
    assert (parsed.blocks[0], parsed.links) == ("The river", ["https://site.test/on"])


@pytest.mark.parametrize(("directive", "sources"), [("nofollow", 0), ("noindex", 1)])
def test_nofollow_covers_a_pages_feeds(directive, sources):
    page = f"<html><meta name=robots content={directive}><link rel=alternate type=application/rss+xml href=/f><p>News"
    assert len(read(page.encode(), HTML).sources) == sources
