import pytest

from crawlround.parse.sniff import sniff
from crawlround.web.media_types import media_type
from tests.support import documents

BINARY, HTML = "application/octet-stream", "text/html"
PDF = documents.pdf("words")


@pytest.mark.parametrize(
    ("body", "declared", "family", "found"),
    [
        (b"\n<!DOCTYPE html><p>a", "application/pdf", "html", HTML),
        (b"\xef\xbb\xbf<!-- hello --><HTML>", "text/plain", "html", HTML),
        (b"<?xml version='1.0'?><html xmlns='x'>", "application/xml", "html", HTML),
        (b"<div>a</div>", "", "html", HTML),
        (b"<section>a</section>", "", "html", HTML),
        (b"Warning: x in y.php\n<!DOCTYPE html><p>a", BINARY, "html", HTML),
        (b"Start the file with <html> and go on", "text/plain", "text", "text/plain"),
        (b"just words <a href=x>x</a>", HTML, "html", HTML),
        (b"<p>" + bytes(500), HTML, "html", HTML),
        (b"<p>the format starts with %PDF-1.4 or so", HTML, "html", HTML),
        (b"<html><pre><rss version='2.0'>", HTML, "html", HTML),
        ("<html><p>a".encode("utf-16"), BINARY, "html", HTML),
        (b"<p align=center>A project\n# Title", "text/markdown", "text", "text/markdown"),
        (b"BMW makes cars", BINARY, "text", "text/plain"),
        ("plain".encode("utf-16"), "", "text", "text/plain"),
        (b"Write <urlset> first", "text/plain", "text", "text/plain"),
        (PDF, HTML, "other", "application/pdf"),
        (b"Warning: headers already sent\n" + PDF, HTML, "other", "application/pdf"),
        (documents.docx("a"), HTML, "other", "application/zip"),
        (documents.rtf("a"), HTML, "other", "application/rtf"),
        (documents.wav(), HTML, "other", ""),
        (b"<?xml version='1.0'?><svg/>", HTML, "other", "image/svg+xml"),
        (b"<?xml version='1.0'?><?mso-application progid='Word'?><w:wordDocument>", HTML, "other", HTML),
        (b"<?xml version='1.0'?><feedback>a</feedback>", "text/xml", "other", "text/xml"),
        (b"<?xml version='1.0'?><!-- <html> --><urlset>", HTML, "listing", HTML),
        (b"<br /><b>Notice</b>: x<?xml version='1.0'?><rss>", HTML, "listing", HTML),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bytes_before_labels(body, declared, family, found):
    assert sniff(body, declared) == (family, found)


@pytest.mark.parametrize("header", ["Text/HTML", " text/html;charset=a/b", "text/plain, text/html", '"text/html"'])
def test_media_type(header):
    assert media_type(header) == HTML
