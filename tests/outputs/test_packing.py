"""`export --out` packs a file as its name says."""

import bz2
import gzip
import io
import lzma

import pyarrow.parquet as pq
import zstandard

from crawlround.cli.main import main

UNPACK = {
    "gz": gzip.decompress,
    "ZST": lambda data: zstandard.open(io.BytesIO(data)).read(),
    "bz2": bz2.decompress,
    "xz": lzma.decompress,
}


def test_a_packed_export_holds_what_the_plain_one_does(web, new_crawl, tmp_path, capsys):
    site = web.site()
    site.page("/")
    export = ["export", str(new_crawl([site.url()]).run(1).file), "documents", "--out"]
    for form in ("jsonl", "csv", "parquet"):
        plain = tmp_path / f"pages.2026.{form}"
        assert main([*export, str(plain)]) == 0
        for ending, unpack in UNPACK.items():
            packed = tmp_path / f"{plain.name}.{ending}"
            assert main([*export, str(packed)]) == 0 and unpack(packed.read_bytes()) == plain.read_bytes()
    assert pq.read_table(plain)["url"].to_pylist() == [site.url()]
    assert main([*export, str(tmp_path / "pages.zip")]) == 2 and "End its name in .gz" in capsys.readouterr().err
