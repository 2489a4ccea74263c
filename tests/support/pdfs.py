"""Draws PDFs for tests. Places are in points from the top left of a page of 600 by 800."""

import textwrap
import zlib

import pypdfium2

from tests.support.web import prose

FONTS = {"plain": "Times-Roman", "bold": "Times-Bold", "italic": "Times-Italic", "code": "Courier"}


def string(text):
    return "(" + text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)") + ")"


def text(lines, x=60, y=100, size=10, font="plain"):
    """`lines` is one line, or a list."""
    lines = [lines] if isinstance(lines, str) else lines
    steps = (f"1 0 0 1 {x} {800 - y - 1.2 * size * n} Tm {string(line)} Tj" for n, line in enumerate(lines))
    return f"BT /{font} {size} Tf {' '.join(steps)} ET\n"


def filler(seed, y=100, x=60, words=60, width=100):
    return text(textwrap.wrap(prose(seed, words), width), x, y)


def table(rows, y=200, ruled=False, xs=(60, 200, 300, 400, 500), bold_head=True):
    """A cell may be a list of lines. None widens the cell before it."""
    drawn = ""
    for number, row in enumerate(rows):
        height = 6 + 12 * max(len(cell) if isinstance(cell, list) else 1 for cell in row)
        starts = [at for at, cell in enumerate(row) if cell is not None]
        for at, end in zip(starts, [*starts[1:], len(row)], strict=True):
            drawn += text(row[at], xs[at] + 4, y + 12, font="bold" if bold_head and not number else "plain")
            drawn += f"{xs[at]} {800 - y - height} {xs[end] - xs[at]} {height} re S\n" * ruled
        y += height
    return drawn


def stream(data, entries=""):
    packed = zlib.compress(data if isinstance(data, bytes) else data.encode("cp1252")).hex()
    entries += f" /Filter [/ASCIIHexDecode /FlateDecode] /Length {len(packed) + 1}"
    return f"<< {entries} >>\nstream\n{packed}>\nendstream"


def pdf(*pages, catalog="", page="", info="", objects=(), bookmarks=()):
    """`objects` are numbered from 100, and the pages from 10. A bookmark is a title and a page, from 1."""
    fonts = " ".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding /WinAnsiEncoding >>"
        for name, font in FONTS.items()
    )
    found = {
        1: f"<< /Type /Catalog /Pages 2 0 R /Outlines 4 0 R {catalog} >>",
        2: f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{10 + n} 0 R' for n in range(len(pages)))}] >>",
        3: f"<< {info} >>",
        4: f"<< {'/First 200 0 R' * bool(bookmarks)} >>",
    }
    for n, content in enumerate(pages):
        found[10 + n] = (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {50 + n} 0 R {page}"
            f" /Resources << /Font << {fonts} >> /XObject << /picture 100 0 R >> >> >>"
        )
        found[50 + n] = stream(content)
    found |= dict(enumerate(objects, 100))
    for n, (title, number) in enumerate(bookmarks):
        following = f"/Next {201 + n} 0 R" * (n + 1 < len(bookmarks))
        found[200 + n] = f"<< /Title {string(title)} /Parent 4 0 R /Dest [{9 + number} 0 R /Fit] {following} >>"
    file, index = "%PDF-1.7\n", "xref\n0 1\n0000000000 65535 f \n"
    for number in sorted(found):
        index += f"{number} 1\n{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{found[number]}\nendobj\n"
    trailer = f"trailer\n<< /Size {max(found) + 1} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + index + trailer).encode("cp1252")


def scan(content, *more_pages, rotation=0, copies=1):
    """A picture of a page with this content, and after it pages with text."""
    bitmap = pypdfium2.PdfDocument(pdf(content))[0].render(2.5, rotation=rotation, grayscale=True)
    entries = f"/Subtype /Image /Width {bitmap.width} /Height {bitmap.height} /ColorSpace /DeviceGray"
    picture = stream(bitmap.to_numpy().tobytes(), f"{entries} /BitsPerComponent 8")
    return pdf(*["600 0 0 800 0 0 cm /picture Do"] * copies, *more_pages, objects=[picture])
