"""Each main format, through a real Tika."""

import gzip
import io
import socket
import zipfile

import pytest

from crawlround.config.model import Settings
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader
from crawlround.parse.text.assembly import assemble
from crawlround.parse.text.markdown import to_markdown
from crawlround.parse.tika import client as tika_client
from crawlround.parse.tika.server import TikaServer
from tests.support import documents, pdfs

URL, LINK = "https://site.test/get?id=1", "https://other.test/x?a=1"
PARAGRAPHS = ["Rivers & lakes of the north", "A second thought, café included"]
FORMATS = {
    "pdf": "application/pdf",
    "docx": f"{documents.OFFICE_TYPE}.wordprocessingml.document",
    "pptx": f"{documents.OFFICE_TYPE}.presentationml.presentation",
    "xlsx": f"{documents.OFFICE_TYPE}.spreadsheetml.sheet",
    "odt": "application/vnd.oasis.opendocument.text",
    "rtf": "application/rtf",
    "epub": "application/epub+zip",
}


@pytest.fixture(scope="module")
def read():
    server = TikaServer()

    def read(body, content_type="application/octet-stream", *headers, truncated=False, folder=None, **parse):
        with Reader(Settings(seeds=[URL], folder=folder, parse={"tika_url": server.url, **parse})) as reader:
            capture = Capture(URL, [("content-type", content_type), *headers], body, truncated)
            assert reader.read(capture) is None
            return reader.read_with_tika(capture)

    yield read
    server.stop()


@pytest.mark.parametrize("label", ["", "text/html", "text/plain", "application/msword"])
@pytest.mark.parametrize("name", FORMATS)
def test_formats_whatever_the_server_calls_them(read, name, label):
    parsed = read(getattr(documents, name)("\n\n".join(PARAGRAPHS), "The title", [LINK]), label)
    assert (parsed.verdict, parsed.content_type, parsed.title) == ("document", FORMATS[name], "The title")
    assert [block for block in parsed.blocks if block in PARAGRAPHS] == PARAGRAPHS
    assert parsed.links == [LINK]


@pytest.mark.parametrize("name", ["pdf", "docx", "rtf"])
def test_padding_before_a_download(read, name):
    assert read(b"\xef\xbb\xbf\r\n" + getattr(documents, name)("words"), "text/html").blocks == ["words"]


def test_tika_fetches_nothing(read, tmp_path):
    (tmp_path / "private").write_text("private words")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        entities = f'<!ENTITY a SYSTEM "{address}/a"><!ENTITY b SYSTEM "file://{tmp_path}/private">'
        body = f'<?xml version="1.0"?><!DOCTYPE note SYSTEM "{address}/dtd" [{entities}]><note>open &a;&b;</note>'
        assert read(body.encode(), "application/xml").blocks == ["open"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_what_a_document_says_of_itself(read):
    body = documents.pdf("words", links=["near.html"], description="About", language="sv-SE", created="20240131120000Z")
    headers = ("content-encoding", "gzip"), ("content-language", "en"), ("x-robots-tag", "noindex")
    parsed = read(gzip.compress(body), "application/pdf", *headers)
    assert (parsed.description, parsed.language, parsed.published) == ("About", "sv-SE", "2024-01-31T12:00:00+00:00")
    assert (parsed.verdict, parsed.blocks, parsed.links) == ("noindex", ["words"], ["https://site.test/near.html"])


@pytest.mark.parametrize(
    ("body", "content_type", "fact"),
    [
        (documents.png(width=77), "image/png", "77"),
        (documents.jpeg("A heron"), "image/jpeg", "A heron"),
        (documents.mp3("A song", "An album"), "audio/mpeg", "An album"),
        (documents.wav(11025), "audio/vnd.wave", "11025"),
    ],
    ids=["png", "jpeg", "mp3", "wav"],
)
def test_media_are_documents_with_the_same_metadata_each_time(read, body, content_type, fact):
    parsed = read(body, "text/html")
    assert (parsed.verdict, parsed.content_type) == ("document", content_type)
    assert fact in parsed.metadata.values()
    assert read(body, "text/html") == parsed
    assert not [name for name in parsed.metadata if "TIKA" in name or "Modified" in name]


def test_audio_that_was_cut_keeps_its_metadata(read):
    parsed = read(documents.mp3("A song", "An album")[:5000], truncated=True)
    assert (parsed.verdict, parsed.title) == ("document", "A song") and "cut short" in parsed.reason


def test_attachments_give_their_text_but_no_links_into_the_archive(read):
    parsed = read(documents.archive({"a.pdf": documents.pdf("inner words", links=["b.pdf", LINK])}))
    assert "inner words" in parsed.blocks and parsed.links == [LINK]
    assert read(documents.epub("words", links=["two.xhtml"])).links == []


@pytest.mark.parametrize(
    ("body", "truncated", "reason"),
    [
        (b"%PDF-1.4\nnonsense\n%%EOF", False, "broken document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), False, "broken document"),
        (documents.pdf(""), False, "no text"),
        (bytes(range(256)), False, "no text"),
        (documents.rtf("some words")[:-8], True, "incomplete"),
    ],
    ids=["pdf", "doc", "blank", "noise", "rtf"],
)
def test_unreadable_documents(read, body, truncated, reason):
    parsed = read(body, truncated=truncated)
    assert parsed.verdict == "unreadable" and reason in parsed.reason
    assert read(body, truncated=truncated) == parsed


def test_text_past_the_limit_is_cut(read, monkeypatch):
    monkeypatch.setattr(tika_client, "MAX_TEXT", 500)
    parsed = read(documents.rtf("word " * 2000))
    assert parsed.verdict == "document" and "cut" in parsed.reason and 100 < len("".join(parsed.blocks)) <= 500


def test_html_through_tika(read):
    page = (
        "<html><meta charset=koi8-r><title>Река</title><meta name=robots content=nofollow>"
        "<nav><a href=/menu>Menu</a></nav><h1>Заголовок</h1>"
        "<div>один</div><div>два</div><p>три</p><script>hidden</script>"
    )
    parsed = read(page.encode("koi8-r"), "text/html", html="tika")
    assert (parsed.title, " ".join(parsed.blocks), parsed.charset) == ("Река", "Заголовок один два три", "koi8-r")
    assert (parsed.links, parsed.nofollow, parsed.metadata["dc:title"]) == (["https://site.test/menu"], [0], "Река")


def test_a_users_parser_for_a_type_that_only_tika_can_tell(read, tmp_path):
    (tmp_path / "word_parser.py").write_text("def parse(url, body):\n    return {'text': 'mine'}")
    parsed = read(documents.docx("words"), parsers={FORMATS["docx"]: "word_parser.parse"}, folder=str(tmp_path))
    assert (parsed.blocks, parsed.content_type) == (["mine"], FORMATS["docx"])


def test_a_pdf_has_tikas_metadata_and_attachments_after_its_own_text(read):
    attached = "<< /Type /Filespec /F (tolls.txt) /EF << /F 101 0 R >> >>", pdfs.stream("The toll is two pence.")
    catalog = "/Names << /EmbeddedFiles << /Names [(tolls.txt) 100 0 R] >> >>"
    page = pdfs.text("Tolls", y=60, size=20) + pdfs.text("They are in the attachment.")
    parsed = read(pdfs.pdf(page, catalog=catalog, objects=attached))
    assert parsed.blocks == ["Tolls", "They are in the attachment.", "The toll is two pence."]
    assert (parsed.cause, parsed.block_kinds[0], len(parsed.marks)) == ("ok", "1", 3)
    assert read(pdfs.pdf(page)).metadata["pdf:PDFVersion"] == "1.7"
    assert read(pdfs.pdf(page), pdf="tika").block_kinds == "pp"


def test_tika_takes_over_a_pdf_that_the_layout_reader_cannot_open(read):
    parsed = read(pdfs.pdf(pdfs.text("Still here.")).replace(b"/Count 1", b"/Count 2"))
    assert (parsed.verdict, parsed.blocks) == ("document", ["Still here."])


def with_parts(package, edits):
    """`edits` gives, for a part's name, a function of its XML."""
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    return documents.archive(parts | {name: edit(parts.get(name)) for name, edit in edits.items()})


def markdown(parsed):
    text = assemble(parsed, ())
    return to_markdown(text.text, text.outline, text.marks)


def test_words_lists_and_merged_cells(read):
    def paragraph(text, depth=None):
        item = f'<w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        return f"<w:p>{item * (depth is not None)}<w:r><w:t>{text}</w:t></w:r></w:p>"

    def row(*cells):
        cell = '<w:tc><w:tcPr><w:gridSpan w:val="{}"/></w:tcPr>{}</w:tc>'
        return f"<w:tr>{''.join(cell.format(span, paragraph(text)) for text, span in cells)}</w:tr>"

    body = paragraph("Moor", 0) + paragraph("Bow", 1) + paragraph("Pay", 0)
    body += (
        f"<w:tbl><w:tblPr/><w:tblGrid/>{row(('Lock', 1), ('Rise', 1), ('Toll', 1))}{row(('All', 2), ('9', 1))}</w:tbl>"
    )
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="%1."/></w:lvl>'
    numbering = (
        f'<w:numbering xmlns:w="{documents.OFFICE}/wordprocessingml/2006/main"><w:abstractNum w:abstractNumId="0">'
        f"{level.format(0, 'decimal')}{level.format(1, 'bullet')}</w:abstractNum>"
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    kind = f'PartName="/word/numbering.xml" ContentType="{documents.OFFICE_TYPE}.wordprocessingml.numbering+xml"'
    relation = f'<Relationship Id="n" Type="{documents.RELATION}/numbering" Target="numbering.xml"/>'
    edits = {
        "[Content_Types].xml": lambda xml: xml.replace("</Types>", f"<Override {kind}/></Types>"),
        "word/_rels/document.xml.rels": lambda xml: xml.replace("</Relationships>", f"{relation}</Relationships>"),
        "word/document.xml": lambda xml: xml.replace(paragraph("x"), body),
        "word/numbering.xml": lambda _: numbering,
    }
    items, table = "1. Moor\n   - Bow\n2. Pay", "| Lock | Rise | Toll |\n| --- | --- | --- |\n| All |  | 9 |"
    assert markdown(read(with_parts(documents.docx("x"), edits))) == f"{items}\n\n{table}"


@pytest.mark.parametrize(("kind", "expected"), [('type="title"', "## Plans"), ('idx="1"', "- Plans")])
def test_a_slides_title_and_bullets(read, kind, expected):
    edits = {"ppt/slides/slide1.xml": lambda xml: xml.replace("<p:nvPr/>", f"<p:nvPr><p:ph {kind}/></p:nvPr>")}
    assert markdown(read(with_parts(documents.pptx("Plans"), edits))) == expected
