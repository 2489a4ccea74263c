"""A crawl of the scripted web, run in this process, and its store read back without the product's readers."""

import json
from functools import cache

import yaml

from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.pipeline import STAGES
from crawlround.rounds.in_process import locked_stages, replay, run_rounds
from crawlround.stages.request import RoundRequest
from crawlround.store.commits import Store
from crawlround.store.parquet import read_rows
from crawlround.store.schemas import SORTED, WITH_DELTAS
from tests.support.engines import ALL_ON_SPARK, QUICK_PLANS

LATER_STAGES = tuple(STAGES)[1:]


@cache
def spark_session():
    """One for the whole test run; engines join it."""
    from crawlround.engines.spark import SparkEngine
    from crawlround.engines.spark_settings import spark_conf
    from crawlround.store.fs.local import LocalFiles

    conf = spark_conf(Settings(seeds=["http://unused.test/"]), None, "local[2]", urls=0)
    conf |= ALL_ON_SPARK | QUICK_PLANS | {"spark.master": "local[2]", "spark.driver.memory": "2g"}
    return SparkEngine(LocalFiles("."), "tests", conf).session


class Crawl:
    def __init__(self, folder, web, seeds, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.file = folder, folder / "crawl.yaml"
        self._written = {"seeds": seeds, "store": "store", "politeness": {"delay": 0}, "network": web.network}
        self.configure(**settings)

    def configure(self, **settings):
        for key, value in settings.items():
            self._written[key] = self._written.get(key, {}) | value if isinstance(value, dict) else value
        self.file.write_text(yaml.safe_dump(self._written))
        self.settings = load(self.file)
        self.store = Store.of(self.settings)
        return self

    def run(self, rounds=None, **options):
        if self.settings.engine == "spark":
            spark_session()
        self.commits = run_rounds(self.settings, rounds=rounds, **options)
        return self

    def run_with(self, engine, *rounds):
        """To the end, with `engine` for only these rounds. On Spark, each one takes many seconds."""
        for number in range(1, max(rounds) + 1):
            assert self.configure(engine=engine if number in rounds else "embedded").run(1).commits
        return self.configure(engine="embedded").run()

    def replay(self, *rounds, **request):
        return replay(self.settings, RoundRequest(replay_rounds=list(rounds), **request))

    def carry_out(self, request, stages=LATER_STAGES):
        """As a DAG run would."""
        with locked_stages(self.settings) as locked:
            decision = locked.generate(request)
            for stage in stages if decision.commit else ():
                locked.run(stage, decision.commit)
        return decision

    @property
    def latest(self):
        return self.store.latest()

    def rows(self, table):
        """Of a table with deltas, the live ones."""
        rows = list(read_rows(self.store.files, self.latest.paths(table)))
        if table not in WITH_DELTAS:
            return rows
        by_age = sorted(rows, key=lambda row: row["delta"] or 0)
        live = {tuple(map(row.get, SORTED[table])): row for row in by_age}
        return [{name: row[name] for name in WITH_DELTAS[table].names} for row in live.values()]

    @property
    def urls(self):
        """Rows of `state` by URL, with URLs in place of the numbers of parents and originals."""
        listed = {row["seq"]: row for row in self.rows("urls")}
        by_hash = {row["hash"]: row["url"] for row in listed.values()}
        ranks = {row["seq"]: row["rank"] for row in self.rows("ranks")}
        found = {}
        for row in sorted(self.rows("state"), key=lambda row: row["seq"]):
            own = listed[row["seq"]]
            parent = own["parent"] if row["nearer_parent"] is None else row["nearer_parent"]
            row["parent"] = own["via"] if parent is None else listed[parent]["url"]
            row["rank"] = ranks.get(row["seq"])
            row["duplicate_of"] = by_hash.get(row["duplicate_of"])
            assert own["url"] not in found
            found[own["url"]] = row
        return found

    @property
    def statuses(self):
        return {url: row["status"] for url, row in self.urls.items()}

    @property
    def documents(self):
        """In the order of discovery. That of the files follows the URLs' hashes, and so the test site's port."""
        live = {(row["hash"], row["version"]): row["seq"] for row in self.rows("state") if row["kept"]}
        rows = [row for row in self.rows("documents") if (row["hash"], row["version"]) in live]
        assert len(rows) == len(live)
        rows.sort(key=lambda row: live[row["hash"], row["version"]])
        return {row["url"]: row | {"metadata": json.loads(row["metadata"])} for row in rows}

    def outcome(self):
        """What two crawls of one web must agree on, however they were run and disturbed."""
        kept = ("seq", "status", "reason", "depth", "parent", "duplicate_of", "kept", "digest")
        return {
            "urls": {url: [row[name] for name in kept] for url, row in self.urls.items()},
            "ranks": {url: row["rank"] and round(row["rank"], 6) for url, row in self.urls.items()},
            "documents": {url: (row["title"], row["text"], row["simhash"]) for url, row in self.documents.items()},
        }
