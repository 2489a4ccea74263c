import gzip
import io
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlround.web.codings import decode

PAGE = b"<html><p>" + b" ".join(b"%x" % n for n in random.Random(1).choices(range(10**6), k=60_000))
LIMIT = 2**20
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "deflate ": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=2),
    "zstd": zstandard.compress,
}


@pytest.mark.parametrize("label", ["gzip", "X-Gzip", "deflate", "br", "zstd", "gzip, gzip", "identity,br"])
@pytest.mark.parametrize("coding", PACKERS)
def test_any_coding_under_any_label(coding, label):
    assert decode(PACKERS[coding](PAGE), label, LIMIT) == (PAGE, False)


@pytest.mark.parametrize("label", [None, "", "none", "UTF-8", "gzip", "deflate", "br", "zstd"])
def test_a_body_that_was_never_packed_stays(label):
    starts = [
        b"<!DOCTYPE html>",
        b"User-agent: *\n",
        b"\xef\xbb\xbf",
        b"%PDF-1.4\0",
        *(b"%c" % n for n in range(9, 14)),
    ]
    for body in [b"", *starts, *(start + PAGE for start in starts), *(b"%c" % n + PAGE for n in range(32, 127))]:
        assert decode(body, label, LIMIT) == (body, False), body[:20]


@pytest.mark.parametrize("inner", PACKERS)
@pytest.mark.parametrize("outer", PACKERS)
def test_stacked_codings(inner, outer):
    assert decode(PACKERS[outer](PACKERS[inner](PAGE)), f"{inner}, {outer}", LIMIT) == (PAGE, False)


def test_untidy_gzip_and_zstd():
    packed, named = gzip.compress(PAGE), io.BytesIO()
    with gzip.GzipFile("page.html", "wb", fileobj=named) as file:
        file.write(PAGE)
    for body in (
        named.getvalue(),
        gzip.compress(packed),
        packed[:-8],
        packed[:-8] + bytes(8),
        packed + b"\n<!-- cached -->",
        gzip.compress(PAGE[:999]) + gzip.compress(PAGE[999:]),
        zstandard.compress(PAGE[:999]) + zstandard.compress(PAGE[999:]),
    ):
        assert decode(body, None, LIMIT) == (PAGE, False)


@pytest.mark.parametrize("coding", PACKERS)
def test_a_stream_that_breaks_off_gives_its_beginning(coding):
    packed = PACKERS[coding](PAGE)
    content, cut = decode(packed[: len(packed) // 2], coding, LIMIT)
    assert cut and len(content) > len(PAGE) // 4 and PAGE.startswith(content)


@pytest.mark.parametrize("coding", PACKERS)
def test_empty_content_and_the_exact_limit(coding):
    assert decode(PACKERS[coding](b""), coding, LIMIT) == (b"", False)
    assert decode(PACKERS[coding](PAGE), coding, len(PAGE)) == (PAGE, False)
    assert decode(PACKERS[coding](PAGE), coding, len(PAGE) - 1) == (PAGE[:-1], True)


@pytest.mark.parametrize("coding", PACKERS)
def test_a_bomb_is_cut_in_bounded_memory(coding):
    bomb = PACKERS[coding](bytes(64 * 2**20))
    tracemalloc.start()
    result = decode(bomb, coding, LIMIT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result == (bytes(LIMIT), True)
    assert peak < 24 * 2**20


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from([b"", b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"x\x9c"]), st.binary(), st.sampled_from([*PACKERS]))
def test_never_raises(start, rest, label):
    assert len(decode(start + rest, label, 50)[0]) <= 50
