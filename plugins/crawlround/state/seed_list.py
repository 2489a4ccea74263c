"""A crawl's seeds, from all their sources. A long list is read once, and then from a cache for as long as it stays."""

import io
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_128_hexdigest

from crawlround.config.model import Settings
from crawlround.config.round_settings import round_settings
from crawlround.config.seeds import parse_seed, read_seeds
from crawlround.engines.startup import keep_pandas_out
from crawlround.errors import UsageError
from crawlround.frontier.roots import Roots
from crawlround.ids import text_id
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_rows
from crawlround.web.urls import normalise
from crawlround.work.context import StageContext
from crawlround.work.tables import SCHEMAS

CACHE = "cache/seeds"
LONG_LIST = 100_000  # characters
_LAYOUT = 1  # of the cache. Raise it too when a release reads the same list differently.


@dataclass
class SeedList:
    id: int
    warnings: list[str]
    new_extra_seeds: list[str]
    roots: Roots
    table: bytes  # the Parquet file of `seeds`
    key: str | None  # of all that it was read from; None for a list that is too short to be cached
    is_cached: bool = False

    @cached_property
    def urls(self) -> list[str]:
        return pq.ParquetFile(io.BytesIO(self.table)).read(["url"], use_threads=False)["url"].to_pylist()

    def hand_on(self, context: StageContext) -> None:
        """To the later stages, and to later rounds."""
        files, path = context.files, context.attempt.path("seeds", 0)
        files.write(path, self.table)
        context.put("seeds", {path: len(self.table)})
        if self.key is None:
            return
        roots = self.roots.to_bytes()
        context.add_rows("roots", [{"roots": roots}])
        if not self.is_cached and not self.new_extra_seeds:
            body = b"".join([json.dumps([self.id, self.warnings, len(roots)]).encode(), b"\n", roots, self.table])
            files.write(CACHE, _seal(self.key, body) + body)


def read_seed_list(settings: Settings, files: Files, added_seeds: list[str], extra_seeds: list[str]) -> SeedList:
    """`added_seeds` are the files of that table."""
    keep_pandas_out()  # this may run before there is an engine
    added = list(read_rows(files, added_seeds))
    stored = {row["url"] for row in added if row["alias_of"] is None}
    extra = [url for url in dict.fromkeys(map(_extra_seed, extra_seeds)) if url not in stored]
    key = _key(settings, added, extra)
    if key and (cached := _from_the_cache(files, key)):
        return cached
    listed = read_seeds(settings)
    if key and key != _key(settings, added, extra):  # the file was edited just now
        key = None
    seeds = list(dict.fromkeys([*listed.urls, *sorted(stored), *extra]))
    table = io.BytesIO()
    columns = [pa.array(seeds, pa.string()), pa.array(map(text_id, seeds), pa.int64(), size=len(seeds))]
    pq.write_table(pa.table(columns, SCHEMAS["seeds"]), table, compression="zstd", use_dictionary=False)
    roots = Roots.of(settings, seeds, _aliases(added, seeds))
    return SeedList(text_id(json.dumps(sorted(seeds))), listed.warnings, extra, roots, table.getvalue(), key)


def planned_roots(context: StageContext) -> Roots:
    """As `generate` read them."""
    for row in read_rows(context.files, context.paths("roots")):
        return Roots.from_bytes(row["roots"])
    seeds = [row["url"] for row in read_rows(context.files, context.paths("seeds"), ["url"])]
    added = list(read_rows(context.files, context.paths("added_seeds")))
    return Roots.of(context.settings, seeds, _aliases(added, seeds))


def _key(settings: Settings, added: list[dict[str, Any]], extra: list[str]) -> str | None:
    content = json.dumps(settings.seeds).encode()
    if isinstance(settings.seeds, str):
        with suppress(OSError):  # `read_seeds` explains it
            content += Path(settings.seeds).read_bytes()
    if len(content) < LONG_LIST:
        return None
    others = [_LAYOUT, round_settings(settings), sorted(map(json.dumps, added)), extra]
    return xxh3_128_hexdigest(content) + xxh3_128_hexdigest(json.dumps(others, sort_keys=True).encode())


def _seal(key: str, body: bytes) -> bytes:
    return f"{key} {xxh3_128_hexdigest(body)}\n".encode()


def _from_the_cache(files: Files, key: str) -> SeedList | None:
    try:
        seal, _, body = files.read(CACHE).partition(b"\n")
    except FileNotFoundError:
        return None
    if seal + b"\n" != _seal(key, body):
        return None
    head, _, rest = body.partition(b"\n")
    identity, warnings, size = json.loads(head)
    return SeedList(identity, warnings, [], Roots.from_bytes(rest[:size]), rest[size:], key, is_cached=True)


def _aliases(added: list[dict[str, Any]], seeds: list[str]) -> list[tuple[str, str]]:
    current = set(seeds) if any(row["alias_of"] for row in added) else set()
    return [(row["url"], row["alias_of"]) for row in added if row["alias_of"] in current]


def _extra_seed(text: str) -> str:
    url = normalise(text) or parse_seed(text)
    if url is None:
        raise UsageError(f"The extra seed {text!r} is not an http or https URL.")
    return url
