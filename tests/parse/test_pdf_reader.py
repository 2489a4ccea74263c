"""PDFs through the whole reader, on a machine without Java: scans, limits and hostile files."""

import random
import zlib

import pytest

from crawlround.config.model import Settings
from crawlround.parse.model import Capture
from crawlround.parse.pdf import tesseract, worker
from crawlround.parse.pdf.model import Scans
from crawlround.parse.reader import Reader
from tests.support import pdfs
from tests.support.pdfs import filler, pdf, scan, text

URL = "https://site.test/file.pdf"
NOTICE = ["The towpath between the mill and the second bridge is closed", "until the wall has been repaired."]


@pytest.fixture(autouse=True)
def without_java(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))


def read(*bodies, **parse):
    with Reader(Settings(seeds=[URL], parse=parse)) as reader:
        found = [reader.read_with_tika(Capture(URL, [], body)) for body in bodies]
    return found if len(found) > 1 else found[0]


def test_metadata_needs_no_java_and_a_title_may_come_from_the_first_page():
    page = text("Canal handbook", y=60, size=20) + filler(1)
    facts = "/Title (Stated) /Author (Ada) /CreationDate (D:20240131120000+01'00')"
    stated, *others = read(*(pdf(page, info=info) for info in (facts, "", "/Title (Microsoft Word - x.doc)")))
    assert (stated.title, stated.metadata["dc:creator"], stated.published) == (
        "Stated",
        "Ada",
        "2024-01-31T11:00:00+00:00",
    )
    assert [parsed.title for parsed in others] == ["Canal handbook"] * 2


def test_a_scan_is_read_even_upside_down_and_keeps_its_place():
    drawn = text(NOTICE, size=14) + text(NOTICE * 3, y=300, size=14)
    parsed = read(scan(drawn, text("Signed, the keeper."), rotation=180))
    assert (parsed.cause, parsed.blocks[0], parsed.blocks[-1]) == ("ok", " ".join(NOTICE), "Signed, the keeper.")


@pytest.mark.parametrize(
    ("tag", "expected"), [("de-AT", "deu"), ("zh-TW", "chi_tra"), ("zh", None), ("fr", None), (None, None)]
)
def test_a_language_counts_only_if_it_is_installed(tag, expected):
    assert tesseract.language_for(tag, ["chi_tra", "deu", "eng"]) == expected


def test_without_the_engine_a_scan_waits_and_a_text_with_one_says_what_it_lacks(monkeypatch, tmp_path):
    whole, partly = scan(text(NOTICE)), scan(text(NOTICE), filler(1), filler(2))
    monkeypatch.setenv("PATH", str(tmp_path))
    found = read(whole, partly)
    assert [parsed.cause for parsed in found] == ["no_ocr", "cut_short"]
    assert all("tesseract-ocr" in parsed.reason for parsed in found)
    assert [parsed.cause for parsed in read(whole, partly, ocr="never")] == ["unreadable", "ok"]


def test_ocr_says_when_its_time_ran_out():
    reading = worker.Worker().read(scan(text(NOTICE), filler(1), copies=2), Scans(["eng"], None, 0))
    assert reading.blocks and reading.cut.startswith("OCR was cut after 0 of 2 scanned pages")


def test_pages_past_the_limit_are_cut(monkeypatch):
    monkeypatch.setattr(worker, "MAX_PAGES", 2)
    reading = worker.Worker().read(pdf(filler(1), filler(2), filler(3)), None)
    assert (reading.cut, reading.blocks[-1].page) == ("cut after 2 of 3 pages", 2)


def with_content(page):
    """A PDF whose page draws the form `picture`, which is the first of these objects."""
    return pdf("/picture Do", objects=page)


def endless():
    """Forms that each draw the next ten times."""
    form = "/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /next {} 0 R >> >>"
    return with_content([pdfs.stream("/next Do " * 10, form.format(101 + n)) for n in range(12)])


def bomb():
    """Its content unpacks to 4 GB."""
    packer = zlib.compressobj()
    start = packer.compress(bytes(2**24)) + packer.flush(zlib.Z_FULL_FLUSH)
    more = packer.compress(bytes(2**24)) + packer.flush(zlib.Z_FULL_FLUSH)
    twice = pdfs.stream(start + more * 255, "/Subtype /Form /BBox [0 0 9 9]")
    return with_content([twice.replace("/FlateDecode", "/FlateDecode /FlateDecode")])


def test_a_file_that_hangs_the_reader_fails_alone():
    hung, sound = read(endless(), pdf(filler(1)), tika_timeout=2)
    assert (hung.cause, sound.cause) == ("unreadable", "ok") and "more than 2 s" in hung.reason


@pytest.mark.slow
def test_a_file_that_takes_all_memory_fails_alone():
    greedy, sound = read(bomb(), pdf(filler(1)))
    assert (greedy.cause, sound.cause) == ("unreadable", "ok")


def test_odd_numbers_and_damaged_files_raise_nothing():
    drawn = text("Tolls", size=20) + filler(1, 130) + pdfs.table([["a", "1"], ["b", "2"]], 300, ruled=True)
    chance, odd = random.Random(1), ["0", "-1", "0.00001", "99999999999", "-3000", "1" + "0" * 38 + ".0"]
    bodies = []
    for _ in range(150):
        content = " ".join(chance.choice(odd) if w[0].isdigit() and chance.random() < 0.1 else w for w in drawn.split())
        body = bytearray(pdf(content, content, bookmarks=[("Tolls", 1)], info="/CreationDate (D:00010101+23)"))
        for _ in range(chance.choice([0, 3])):
            body[chance.randrange(9, len(body) - 9)] = chance.choice(b"019 /[<(R")
        bodies.append(bytes(body))
    assert {parsed.verdict for parsed in read(*bodies)} == {"document", "unreadable"}
