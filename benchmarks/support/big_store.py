"""A large store, written directly in the store's format, as a long crawl of many sites would have left it.

A fifth of its URLs are fetched, with fifty links each, most of them within the site. Its ranks are drawn at random. The
real URLs are marked to go first, so the other hosts are never contacted. It has no `documents`, `links`, `outcomes`,
sketches or WARC files: a round adds to those without reading them.
"""

import os
import shutil
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.support.crawls import Crawl
from benchmarks.support.places import cached
from benchmarks.support.report import progress
from crawlround.config.loading import load
from crawlround.housekeeping.indexing import index_files
from crawlround.ids import text_id
from crawlround.rank.pagerank import DAMPING
from crawlround.rounds.in_process import locked_stages
from crawlround.state.commit import commit_work
from crawlround.state.rules import read_rules
from crawlround.store.commits import Kind, Store
from crawlround.store.parquet import write_table
from crawlround.store.schemas import SORTED, TABLES
from crawlround.store.sorted_files import write_sorted
from crawlround.store.tallies import counted, summed
from crawlround.web.urls import host_of
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan

LINKS = 50
URLS_FOR_A_HOST = 1000  # on average
DECADE = 3650 * 86400.0  # nothing comes due or expires while the store lies in the cache
_ROWS_AT_ONCE = 2**20
_STRIDE = 2_654_435_761  # a prime: steps of it visit every seq once


def big_store(size: int, real_urls: list[str]) -> Store:
    key = text_id(f"{real_urls}{TABLES}") % 2**32
    return Store(str(cached(f"stores/{size}-{key:08x}", partial(_build, size, real_urls)) / "crawl" / "store"))


def copy_store(store: Store, crawl: Crawl) -> None:
    """A store's files never change, so links to them will do."""
    assert store.files.local
    shutil.copytree(store.files.local / "tables", crawl.folder / "store" / "tables", copy_function=os.link)
    if store.files.exists("overview.json"):
        crawl.store.files.write("overview.json", store.files.read("overview.json"))
    crawl.store.publish(
        replace(store.latest(), applied=read_rules(load(crawl.file), crawl.store.files, [], []).applied)
    )


def _build(size: int, real_urls: list[str], folder: Path) -> None:
    progress(f"Making a store of {size:,} URLs. It is kept for the next time.")
    crawl = Crawl(folder / "crawl", real_urls[:1], "127.0.0.1:9", engine="embedded")
    with locked_stages(load(crawl.file)) as stages:
        context = stages.context(1)
        context.plan = Plan(Kind.REPLAY, 1, time.time(), size, {})
        _Maker(context, size, real_urls).write_all()
        context.write("next_tallies", summed(counted("state")))
        context.figures |= {"rank_drift": 0.0, "rank_floor": (1 - DAMPING) / size}
        began = time.monotonic()
        index_files(context)
        progress(f"Its index took {time.monotonic() - began:.0f} s.")
        began = time.monotonic()
        commit_work(context)
        progress(f"Its queue and commit took {time.monotonic() - began:.0f} s.")


class _Maker:
    """A URL's *place* is its number in the order of the hosts."""

    def __init__(self, context: StageContext, size: int, real_urls: list[str]) -> None:
        self._context, self._size, self._rng, self._now = context, size, np.random.default_rng(0), time.time()
        self._real: dict[str, list[str]] = defaultdict(list)
        for url in real_urls:
            self._real[host_of(url)].append(url)
        count = size // URLS_FOR_A_HOST
        shares = np.diff(np.sqrt(np.arange(count + 1) / count))
        sizes = {f"www.site{n}.test": int(urls) for n, urls in enumerate(shares * (size - len(real_urls)))}
        sizes["www.site0.test"] += size - len(real_urls) - sum(sizes.values())
        sizes |= {name: len(urls) for name, urls in self._real.items()}
        self._names = sorted(sizes, key=text_id)
        self._ids = np.array([text_id(name) for name in self._names])
        self._starts = np.cumsum([0, *(sizes[name] for name in self._names)])

    def write_all(self) -> None:
        cuts = np.unique([*np.searchsorted(self._starts, range(0, self._size, _ROWS_AT_ONCE)), len(self._names)])
        for first, end in pairwise(cuts.tolist()):
            self._write_hosts(first, end)
        calm = {"last_at": self._now - 86400, "paused_until": 0.0, "failures": 0, "crawl_delay": 0.0}
        domains = [name.removeprefix("www.") for name in self._names]
        self._write("hosts", 0, len(domains), host=self._ids, name=self._names, domain=domains, **calm)
        made_up = [name for name in self._names if name not in self._real]
        # Outside the range that the crawl may contact.
        addresses = [[f"127.78.{number // 250 % 250}.{number % 250 + 1}"] for number in range(len(made_up))]
        times = {"resolved_at": self._now, "expires_at": self._now + DECADE}
        self._write("dns", 0, len(made_up), name=made_up, addresses=addresses, **times)

    def _write_hosts(self, first: int, end: int) -> None:
        rng, place = self._rng, np.arange(self._starts[first], self._starts[end])
        site = np.repeat(np.arange(first, end), np.diff(self._starts[first : end + 1]))
        seq, hashes, is_real = self._seq(place), self._random_ids(len(place)), np.zeros(len(place), bool)
        homes = pa.array([f"http://{name}/story-" for name in self._names[first:end]]).take(site - first)
        urls, real_urls = pc.binary_join_element_wise(homes, pa.array(seq).cast(pa.string()), ".html", ""), []
        for number in (number for number in range(first, end) if self._names[number] in self._real):
            is_real[site == number] = True
            real_urls += self._real[self._names[number]]
        urls = pc.replace_with_mask(urls, pa.array(is_real), pa.array(real_urls, pa.string()))
        hashes[is_real] = [text_id(url) for url in real_urls]
        is_read, rows = (place % 5 == 0) & ~is_real, len(place)
        found_at = self._now - 86400 * (30 - 29 * seq / self._size).round(1)
        visited_at = found_at + 3600 * rng.random(rows)
        known = {
            "seq": seq,
            "hash": hashes,
            "host": self._ids[site],
            "depth": (1 + seq % 7).astype(np.int32),
            "delta": 0,
        }
        self._write("urls", first, rows, **known, url=urls, parent=seq // 5)
        rank = np.where(is_real, 1 - DAMPING, rng.lognormal(-0.5, 1, rows)) / self._size
        self._write("ranks", first, rows, **known, rank=rank.astype(np.float32))
        read = {"round": np.ones(rows, np.int32), "version": np.ones(rows, np.int32), "visited_at": visited_at}
        read["digest"] = self._random_ids(rows)
        self._write(
            "state",
            first,
            rows,
            **known,
            **{name: pa.array(values, mask=~is_read) for name, values in read.items()},
            status=pc.if_else(is_read, "fetched", "queued"),
            cause=pc.if_else(is_read, "ok", "waiting"),
            due=np.where(is_read, visited_at + DECADE, found_at),
            found_at=found_at,
            kept=is_read,
            refetch=pa.array(is_real, mask=~is_real),
            cash=rng.random(rows, np.float32) / 1000,
            walk=pa.array(self._random_ids(rows) >> 24, mask=is_read),
            seed=False,
            chain=0,
            failures=0,
        )
        pages = {name: values[is_read] for name, values in (read | known).items() if name != "delta"}
        count = len(pages["seq"])
        keys = {"exact": self._random_ids(count), "simhash": self._random_ids(count)}
        self._write("pages", first, count, **pages, **keys, verdict="document", fetched_at=pages["visited_at"])
        self._write("edges", first, count, source=pages["seq"], version=1, targets=self._links(site[is_read]))

    def _links(self, sites: np.ndarray) -> pa.ListArray:
        """Four in five stay on the site, and early pages draw the most."""
        luck = self._rng.random((len(sites), LINKS + 3)) ** 2  # about three draws repeat another
        places, near = (luck * self._size).astype(np.int64), slice(LINKS // 5, None)
        starts, ends = self._starts[sites, None], self._starts[sites + 1, None]
        places[:, near] = starts + (luck[:, near] * (ends - starts)).astype(np.int64)
        drawn = np.sort(self._seq(places), axis=1)
        is_kept = np.diff(drawn, axis=1, prepend=-1) > 0
        return pa.ListArray.from_arrays(np.append(0, np.cumsum(is_kept.sum(axis=1))).astype(np.int32), drawn[is_kept])

    def _seq(self, places: np.ndarray) -> np.ndarray:
        return places * _STRIDE % self._size

    def _random_ids(self, count: int) -> np.ndarray:
        return self._rng.integers(-(2**63), 2**63, count)

    def _write(self, table: str, part: int, rows: int, **values: object) -> None:
        """A column that is not given is null; one value stands for all rows."""
        columns = [
            pa.array(value, field.type)
            if isinstance(value := values.get(field.name), np.ndarray | list | pa.Array)
            else pa.repeat(pa.scalar(value, field.type), rows)
            for field in TABLES[table]
        ]
        files, made = self._context.files, pa.table(columns, schema=TABLES[table])
        path_of = f"tables/{table}/00000001-made/{part}-{{}}.parquet".format
        written = write_sorted(files, table, made, path_of) if table in SORTED else write_table(files, path_of(0), made)
        self._context.add([{table: written}])
