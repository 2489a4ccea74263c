import pytest

from crawlround.config.model import Settings
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader

SITE, LINK = "https://site.test", "https://other.test/x?a=1"
CODE = "for boat in fleet:\n    boat.moor()"


def read(body, content_type="text/plain", path="/docs/file"):
    capture = Capture(SITE + path, [("content-type", content_type)], body if isinstance(body, bytes) else body.encode())
    return Reader(Settings(seeds=[SITE])).read(capture)  # None if it needed Tika


@pytest.mark.parametrize(
    ("content_type", "path"),
    [
        ("text/markdown", "/docs/a"),
        ("text/plain", "/docs/a.MD"),
        ("", "/docs/a.md?raw"),
        ("text/plain", "/docs/llms.txt"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markdown_keeps_its_form(content_type, path, line_end):
    text = f"# Mooring\n\nSee [knots](../knots.md) or {LINK}.\n\n```python\n{CODE}\n```\n\n- one\n- two\n"
    parsed = read("\ufeff" + text.replace("\n", line_end), content_type, path)
    assert parsed.blocks == ["Mooring", f"See knots or {LINK}.", CODE, "one", "two"]
    assert (parsed.title, parsed.headline) == ("Mooring", "Mooring")
    assert parsed.links == [f"{SITE}/knots.md", LINK]


@pytest.mark.parametrize(
    ("text", "content_type", "title"),
    [
        ('---\ntitle: "Tides: a guide"\n---\n# Start\n', "text/markdown", "Tides: a guide"),
        ("No heading here\n\nat all", "text/markdown", "No heading here"),
        ("\n   Apache License\n   Version 2.0\n", "text/plain", "Apache License"),
        ("word " * 50, "text/plain", "file"),
        ('{"a": 1}', "application/json", "file"),
    ],
)
def test_titles(text, content_type, title):
    assert read(text, content_type).title == title


def test_markup_inside_markdown_does_not_speak_for_the_file():
    parsed = read('Text\n\n<meta http-equiv=refresh content="0;url=/away"><script>x()</script>', "text/markdown")
    assert (parsed.verdict, parsed.blocks) == ("document", ["Text"])


def test_links_in_plain_text():
    text = f"See {LINK}, (or https://other.test/A_(b)).\n\n<{LINK}> and http://[nowhere]/ and [more](more.txt)"
    assert read(text).links == [f"{SITE}/docs/more.txt", LINK, "https://other.test/A_(b)"]
    assert read(text, "text/javascript").links == []


def test_rows_form_feeds_and_indentation():
    assert read(b"a,b\r\n1,2\r\n", "text/csv").blocks == ["a,b", "1,2"]
    assert read(b"one\n\x0c\ntwo").blocks == ["one", "two"]
    assert read(f"Run:\n\n{CODE}\n").blocks == ["Run:", CODE]
    assert read(" \n\n").verdict == "unreadable"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Сегодня <b> хорошая погода", "koi8-r", "text/plain; charset=koi8-r"),
        ("BMW façade", "utf-8", ""),
        ("From: a reader", "utf-8", "text/plain"),
        ("\ufeffWide façade", "utf-16-le", "application/pdf"),
    ],
)
def test_charsets(text, codec, label):
    parsed = read(f"{text}\r\n\r\nnext\nline".encode(codec), label)
    assert parsed.blocks == [text.lstrip("\ufeff"), "next\nline"]
    assert (parsed.charset, parsed.content_type) == (codec, "text/plain")


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("Put a <title> in.\n\nOr a <script>.\n\nDone", ["Put a <title> in.", "Or a <script>.", "Done"]),
        ("A List<String>, <b>bold</b><br>next <Icon />", ["A List<String>, bold\nnext"]),
        ("Said[^1].\n\n[^1]: Smith", ["Said[1].", "[1]", "Smith"]),
        ("From $5-$10", ["From $5-$10"]),
        (r"Half is $\frac{a}{b}$", [r"Half is \frac{a}{b}"]),
    ],
)
def test_markdown_loses_nothing_that_only_looks_like_markup(text, blocks):
    assert read(text, "text/markdown").blocks == blocks
