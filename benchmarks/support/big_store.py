"""A large store, written directly in the store's format, as a long crawl of many sites would have left it.

A fifth of its URLs are fetched, with fifty links each, most of them within the site. The ranks have converged. The best
URLs that wait are real pages, so the next round fetches those; the other hosts are never contacted. It has no
`documents`, `links` or `outcomes`, and no WARC files: a round adds to those without reading them.
"""

import json
import os
import shutil
import time
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.support.crawls import Crawl
from benchmarks.support.graphs import true_rank
from benchmarks.support.places import cached
from benchmarks.support.report import progress
from crawlround.config.loading import load
from crawlround.dedup.sketch import BINS
from crawlround.ids import text_id
from crawlround.state.rules import read_rules
from crawlround.store.checksums import checksums_of
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import write_table
from crawlround.store.schemas import TABLES
from crawlround.web.urls import host_of

FETCHED_SHARE = 0.2
LINKS = 50
URLS_FOR_A_HOST = 1000  # on average
ROWS_IN_A_FILE = 500_000
DECADE = 3650 * 86400.0  # nothing comes due or expires while the store lies in the cache


@dataclass
class BigStore:
    folder: Path
    seeds: list[str]
    commit: dict

    def copy_to(self, crawl: Crawl) -> None:
        """A store's files never change, so links to them will do."""
        shutil.copytree(self.folder / "tables", crawl.folder / "store" / "tables", copy_function=os.link)
        applied = read_rules(load(crawl.file), crawl.store.files, [], []).applied
        commit = Commit(1, "replay", rounds=1, committed_at=time.time(), applied=applied, **self.commit)
        # Without them, the round would first read every table whole, as it does once after an upgrade.
        commit.checksums = checksums_of(crawl.store.files, [path for files in commit.tables.values() for path in files])
        crawl.store.publish(commit)


def big_store(size: int, real_urls: list[str]) -> BigStore:
    key = text_id(f"{real_urls}{TABLES}") % 2**32
    folder = cached(f"stores/{size}-{key:08x}", partial(_build, size, real_urls))
    return BigStore(folder, **json.loads((folder / "about.json").read_text()))


def _build(size: int, real_urls: list[str], folder: Path) -> None:
    progress(f"Making a store of {size:,} URLs. It is kept for the next time.")
    rng, now = np.random.default_rng(0), time.time()
    fetched, sites = int(size * FETCHED_SHARE), size // URLS_FOR_A_HOST
    site = (sites * rng.random(size) ** 2).astype(np.int32)
    site[:sites] = np.arange(sites)  # the seeds
    starts, targets = _links(site, fetched, rng)
    rank = true_rank(starts, targets, size).astype(np.float32)

    names = [f"www.site{number}.test" for number in range(sites)]
    seeds = [f"http://{name}/" for name in names] + [url for url in real_urls if url.endswith("/")]
    best_waiting = fetched + np.argsort(-rank[fetched:], kind="stable")[: len(real_urls)]
    given = dict(enumerate(seeds[:sites])) | dict(zip(best_waiting.tolist(), real_urls, strict=True))
    real_hosts = {name: sites + number for number, name in enumerate(dict.fromkeys(map(host_of, real_urls)))}
    site[best_waiting] = [real_hosts[host_of(url)] for url in real_urls]
    host_ids = np.array([text_id(name) for name in [*names, *real_hosts]])
    seed_ids = [text_id(url) for url in seeds]

    files, tables = Store(str(folder)).files, {}

    def write(table: str, part: int, rows: int, **values: object) -> None:
        """A column that is not given is null; one value stands for all rows."""
        columns = [
            pa.array(value, field.type)
            if isinstance(value := values.get(field.name), np.ndarray | list | pa.Array)
            else pa.repeat(pa.scalar(value, field.type), rows)
            for field in TABLES[table]
        ]
        path = f"tables/{table}/00000001-made/{part}.parquet"
        tables.setdefault(table, {}).update(write_table(files, path, pa.table(columns, schema=TABLES[table])))

    def random_ids(count: int) -> np.ndarray:
        return rng.integers(-(2**63), 2**63, count)

    bounds = sorted({*range(0, size, ROWS_IN_A_FILE), fetched, size})
    for part, (first, end) in enumerate(pairwise(bounds)):
        rows, seq = end - first, np.arange(first, end)
        urls = [
            given.get(number)
            or f"http://{names[host]}/section-{number % 37}/story-{number * 2654435761 % 2**40:x}.html"
            for number, host in zip(range(first, end), site[first:end].tolist(), strict=True)
        ]
        ids = np.fromiter(map(text_id, urls), np.int64, rows)
        is_seed = np.isin(ids, seed_ids)
        depth = np.where(is_seed, 0, 1 + np.log(1 + seq / sites) // 2).astype(np.int32)
        found_at = now - 86400 * (30 - 29 * seq / size).round(1)
        known = {"seq": seq, "hash": ids, "host": host_ids[site[first:end]], "depth": depth}
        write("urls", part, rows, **known, url=urls, parent=pa.array(seq // 5, mask=is_seed))
        known |= {"rank": rank[first:end], "seed": is_seed, "found_at": found_at, "chain": 0, "failures": 0}
        known["cash"] = rng.random(rows, np.float32) / 1000
        if first >= fetched:
            write("state", part, rows, **known, status="queued", due=found_at, walk=random_ids(rows) >> 24, kept=False)
            continue
        visited_at = found_at + 3600 * rng.random(rows)
        known |= {"round": 1, "version": 1, "digest": random_ids(rows)}
        write("state", part, rows, **known, status="fetched", due=visited_at + DECADE, visited_at=visited_at, kept=True)
        sketches = np.frombuffer(rng.bytes(rows * 2 * BINS), f"V{2 * BINS}").tolist()
        keys = {"exact": random_ids(rows), "simhash": random_ids(rows), "sketch": sketches}
        write("pages", part, rows, **known, **keys, place=seq, verdict="document", fetched_at=visited_at)
        own = targets[starts[first] : starts[end]].astype(np.int64)
        lists = pa.ListArray.from_arrays((starts[first : end + 1] - starts[first]).astype(np.int32), own)
        write("edges", part, rows, source=seq, version=1, targets=lists)

    domains = [name.removeprefix("www.") for name in names] + list(real_hosts)
    calm = {"last_at": now - 86400, "paused_until": 0.0, "failures": 0, "crawl_delay": 0.0}
    write("hosts", 0, len(host_ids), host=host_ids, name=[*names, *real_hosts], domain=domains, **calm)
    # Outside the range that the crawl may contact.
    addresses = [[f"127.78.{number // 250 % 250}.{number % 250 + 1}"] for number in range(sites)]
    write("dns", 0, sites, name=names, addresses=addresses, resolved_at=now, expires_at=now + DECADE)
    counts = {"fetched": fetched, "queued": size - fetched}
    commit = {"next_seq": size, "urls": counts, "documents": fetched, "next_due": now - 86400, "tables": tables}
    commit["figures"] = {"links": len(targets)}
    (folder / "about.json").write_text(json.dumps({"seeds": seeds, "commit": commit}))


def _links(site: np.ndarray, fetched: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Four in five stay on the site, and early pages draw the most. Returns `starts` and `targets`."""
    by_site, sizes = np.argsort(site, kind="stable").astype(np.int32), np.bincount(site)
    firsts = np.cumsum(sizes) - sizes
    degrees, targets = [[0]], []
    for first in range(0, fetched, 100_000):
        sources = np.arange(first, min(first + 100_000, fetched))[:, None]
        luck = rng.random((len(sources), LINKS + 3)) ** 2  # about three draws repeat another
        drawn = (luck * len(site)).astype(np.int32)
        near = slice(LINKS // 5, None)
        drawn[:, near] = by_site[firsts[site[sources]] + (luck[:, near] * sizes[site[sources]]).astype(np.int64)]
        drawn.sort(axis=1)
        is_kept = (np.diff(drawn, axis=1, prepend=-1) > 0) & (drawn != sources)
        degrees.append(is_kept.sum(axis=1))
        targets.append(drawn[is_kept])
    return np.cumsum(np.concatenate(degrees)), np.concatenate(targets)
