"""Small but valid documents in each main format."""

import io
import struct
import textwrap
import wave
import zipfile
import zlib
from xml.sax.saxutils import escape, quoteattr

OFFICE = "http://schemas.openxmlformats.org"
RELATION = f"{OFFICE}/officeDocument/2006/relationships"
OFFICE_TYPE = "application/vnd.openxmlformats-officedocument"
DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


def pdf(text, title=None, links=(), description=None, language=None, created=None):
    """`text` is Latin-1, with blank lines between paragraphs. `created` is like 20240131120000Z."""

    def string(value):
        return "(" + value.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)") + ")"

    lines = [line for paragraph in text.split("\n\n") for line in [*textwrap.wrap(paragraph, 90), "", ""]]
    height = max(792, 100 + 12 * len(lines))
    content = f"BT /F1 10 Tf 12 TL 50 {height - 50} Td " + " ".join(f"{string(line)} '" for line in lines) + " ET"
    annotations = " ".join(
        f"<< /Type /Annot /Subtype /Link /Rect [10 10 20 20] /A << /S /URI /URI {string(link)} >> >>" for link in links
    )
    facts = {"Title": title, "Subject": description, "CreationDate": created and f"D:{created}"}
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {f'/Lang {string(language)}' if language else ''} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 {height}] /Contents 4 0 R /Annots [{annotations}]"
        " /Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        "<< " + " ".join(f"/{name} {string(value)}" for name, value in facts.items() if value) + " >>",
    ]
    file, offsets = "%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        offsets.append(len(file))
        file += f"{number} 0 obj\n{body}\nendobj\n"
    table = "xref\n0 7\n0000000000 65535 f \n" + "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    trailer = f"trailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + trailer).encode("latin-1")


def archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, content in files.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            packed.writestr(zipfile.ZipInfo(name, (2024, 1, 1, 0, 0, 0)), content, method)
    return buffer.getvalue()


def _relations(*targets):
    """Each target is (type, address); their ids are r0, r1 and so on."""
    rows = "".join(
        f'<Relationship Id="r{number}" Type="{kind}" Target={quoteattr(target)}'
        + (' TargetMode="External"/>' if kind.endswith("hyperlink") else "/>")
        for number, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{rows}</Relationships>'


def _hyperlinks(links):
    return _relations(*((f"{RELATION}/hyperlink", link) for link in links))


def _office(title, parts, relations):
    """`parts` maps a name to (type, XML), the main part first."""
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{OFFICE_TYPE}.{kind}+xml"/>' for name, (kind, _) in parts.items()
    )
    package = "application/vnd.openxmlformats-package"
    files = {
        "[Content_Types].xml": f'<Types xmlns="{OFFICE}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{package}.relationships+xml"/>'
        f'<Override PartName="/docProps/core.xml" ContentType="{package}.core-properties+xml"/>{overrides}</Types>',
        "_rels/.rels": _relations(
            (f"{RELATION}/officeDocument", next(iter(parts))),
            (f"{OFFICE}/package/2006/relationships/metadata/core-properties", "docProps/core.xml"),
        ),
        "docProps/core.xml": f'<coreProperties xmlns="{OFFICE}/package/2006/metadata/core-properties" {DUBLIN_CORE}>'
        f"<dc:title>{escape(title or '')}</dc:title></coreProperties>",
    }
    return archive(files | {name: xml for name, (_, xml) in parts.items()} | relations)


def docx(text, title=None, links=()):
    body = "".join(f"<w:p><w:r><w:t>{escape(paragraph)}</w:t></w:r></w:p>" for paragraph in text.split("\n\n"))
    body += "".join(
        f'<w:p><w:hyperlink r:id="r{number}"><w:r><w:t>link</w:t></w:r></w:hyperlink></w:p>'
        for number in range(len(links))
    )
    document = (
        f'<w:document xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:r="{RELATION}">'
        f"<w:body>{body}</w:body></w:document>"
    )
    parts = {"word/document.xml": ("wordprocessingml.document.main", document)}
    return _office(title, parts, {"word/_rels/document.xml.rels": _hyperlinks(links)})


def xlsx(text, title=None, links=()):
    spaces = f'xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
    rows = "".join(
        f'<row r="{number}"><c r="A{number}" t="inlineStr"><is><t>{escape(cell)}</t></is></c></row>'
        for number, cell in enumerate(text.split("\n\n"), 1)
    )
    anchors = "".join(f'<hyperlink ref="A1" r:id="r{number}"/>' for number in range(len(links)))
    book = f'<workbook {spaces}><sheets><sheet name="Sheet" sheetId="1" r:id="r0"/></sheets></workbook>'
    sheet = f"<worksheet {spaces}><sheetData>{rows}</sheetData><hyperlinks>{anchors}</hyperlinks></worksheet>"
    parts = {
        "xl/workbook.xml": ("spreadsheetml.sheet.main", book),
        "xl/worksheets/sheet1.xml": ("spreadsheetml.worksheet", sheet),
    }
    relations = {
        "xl/_rels/workbook.xml.rels": _relations((f"{RELATION}/worksheet", "worksheets/sheet1.xml")),
        "xl/worksheets/_rels/sheet1.xml.rels": _hyperlinks(links),
    }
    return _office(title, parts, relations)


def pptx(text, title=None, links=()):
    spaces = f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATION}"'
    body = "".join(f"<a:p><a:r><a:t>{escape(paragraph)}</a:t></a:r></a:p>" for paragraph in text.split("\n\n"))
    body += "".join(
        f'<a:p><a:r><a:rPr><a:hlinkClick r:id="r{number}"/></a:rPr><a:t>link</a:t></a:r></a:p>'
        for number in range(len(links))
    )
    slide = (
        f"<p:sld {spaces}><p:cSld><p:spTree><p:nvGrpSpPr/><p:grpSpPr/><p:sp><p:nvSpPr>"
        '<p:cNvPr id="2" name="Text"/><p:cNvSpPr/><p:nvPr/></p:nvSpPr><p:spPr/>'
        f"<p:txBody><a:bodyPr/>{body}</p:txBody></p:sp></p:spTree></p:cSld></p:sld>"
    )
    deck = f'<p:presentation {spaces}><p:sldIdLst><p:sldId id="256" r:id="r0"/></p:sldIdLst></p:presentation>'
    parts = {
        "ppt/presentation.xml": ("presentationml.presentation.main", deck),
        "ppt/slides/slide1.xml": ("presentationml.slide", slide),
    }
    relations = {
        "ppt/_rels/presentation.xml.rels": _relations((f"{RELATION}/slide", "slides/slide1.xml")),
        "ppt/slides/_rels/slide1.xml.rels": _hyperlinks(links),
    }
    return _office(title, parts, relations)


def odt(text, title=None, links=()):
    kind = "application/vnd.oasis.opendocument.text"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "manifest")
    )
    body = "".join(f"<text:p>{escape(paragraph)}</text:p>" for paragraph in text.split("\n\n"))
    body += "".join(f"<text:p><text:a xlink:href={quoteattr(link)}>link</text:a></text:p>" for link in links)
    return archive(
        {
            "mimetype": kind,
            "meta.xml": f"<office:document-meta {spaces} {DUBLIN_CORE}><office:meta>"
            f"<dc:title>{escape(title or '')}</dc:title></office:meta></office:document-meta>",
            "content.xml": f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">'
            f"<office:body><office:text>{body}</office:text></office:body></office:document-content>",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}>"
            f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{kind}"/></manifest:manifest>',
        }
    )


def epub(text, title=None, links=()):
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n"))
    body += "".join(f"<p><a href={quoteattr(link)}>link</a></p>" for link in links)
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container version="1.0" '
            'xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
            "book.opf": f'<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata {DUBLIN_CORE}>'
            f"<dc:title>{escape(title or '')}</dc:title></metadata>"
            '<manifest><item id="one" href="one.xhtml" media-type="application/xhtml+xml"/></manifest>'
            '<spine><itemref idref="one"/></spine></package>',
            "one.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><head/><body>{body}</body></html>',
        }
    )


def rtf(text, title=None, links=()):
    body = "".join(f"{paragraph}\\par\n" for paragraph in text.split("\n\n"))
    body += "".join(rf'{{\field{{\*\fldinst HYPERLINK "{link}"}}{{\fldrslt link}}}}\par' for link in links)
    return rf"{{\rtf1\ansi{{\info{{\title {title or ''}}}}}{body}}}".encode("cp1252")


def png(width=3, height=2, comment="made for a test"):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
        + chunk(b"tEXt", b"Comment\0" + comment.encode("latin-1"))
        + chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
        + chunk(b"IEND", b"")
    )


def mp3(title, album):
    """Silence behind an ID3 tag, which must stay under 128 bytes."""
    tag = b"".join(
        name + struct.pack(">IHB", len(value) + 1, 0, 0) + value.encode("latin-1")
        for name, value in ((b"TIT2", title), (b"TALB", album))
    )
    return b"ID3\3\0\0" + struct.pack(">I", len(tag)) + tag + (b"\xff\xfb\x90\0" + bytes(413)) * 20


def wav(rate=8000):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    return buffer.getvalue()


def jpeg(comment):
    """One grey pixel."""

    def segment(marker, data):
        return bytes([0xFF, marker]) + struct.pack(">H", len(data) + 2) + data

    one_code = b"\1" + bytes(16)
    return (
        b"\xff\xd8"
        + segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0")
        + segment(0xFE, comment.encode())
        + segment(0xDB, b"\0" + b"\1" * 64)
        + segment(0xC0, b"\x08\0\1\0\1\1\1\x11\0")
        + segment(0xC4, b"\x00" + one_code + b"\x10" + one_code)
        + segment(0xDA, b"\1\1\0\0\x3f\0")
        + b"\x3f\xff\xd9"
    )
