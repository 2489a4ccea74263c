"""A crawl that is run as a user runs it: from a crawl file, by the `crawlround` command."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml

from benchmarks.support.measure import Cost, measure
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import read_table
from crawlround.store.schemas import TABLES

ENGINES = ("embedded", "spark")
STAGES = ("generate", "fetch", "parse", "dedup", "pagerank", "merge")  # dns_prefetch runs beside them
LOOPBACK = "127.77.0.0/16"


def address(number: int) -> str:
    return f"127.77.{number // 250}.{number % 250 + 1}"


class Crawl:
    """`dns` is the benchmark's own name server, so that no stray link can lead off this machine."""

    def __init__(self, folder: Path, seeds: list[str], dns: str, **settings: Any) -> None:
        folder.mkdir(parents=True)
        self.folder, self.file = folder, folder / "bench.yaml"
        network = {"allow_private": [LOOPBACK], "dns": [dns]} | settings.pop("network", {})
        usual = {"seeds": "seeds.txt", "store": "store", "schedule": None, "politeness": {"delay": 0}}
        (folder / "seeds.txt").write_text("\n".join(seeds) + "\n")
        self.file.write_text(yaml.safe_dump(usual | settings | {"network": network}))
        self.store = Store(str(folder / "store"))

    def run(self, *options: object) -> Cost:
        command = Path(sys.executable).with_name("crawlround")
        return measure([command, "run", self.file, *options], self.folder / "run.log")

    def rounds(self) -> list[Commit]:
        return [commit for commit in map(self.store.commit, self.store.numbers()) if commit.kind == "round"]

    def table(self, name: str, *columns: str) -> pa.Table:
        return read_table(self.store.files, self.store.latest().paths(name), TABLES[name], list(columns))

    def fetched(self) -> list[str]:
        """The pages that were archived, round by round, in the order of the fetch lists."""
        outcomes = self.table("outcomes", "round", "position", "url", "kind", "result")
        rows = outcomes.sort_by([("round", "ascending"), ("position", "ascending")]).to_pylist()
        return [row["url"] for row in rows if row["kind"] == "page" and row["result"] == "ok"]

    def seconds(self) -> Counter[str]:
        """By stage, over all rounds."""
        total: Counter[str] = Counter()
        for commit in self.rounds():
            total.update(commit.figures["seconds"])
        return total

    def stage_rows(self, cost: Cost) -> dict[str, str]:
        seconds = self.seconds()
        rows = {f"  {stage}, s": f"{seconds[stage]:.2f}" for stage in STAGES}
        return rows | {"  outside the stages, s": f"{cost.wall - sum(seconds[stage] for stage in STAGES):.2f}"}
