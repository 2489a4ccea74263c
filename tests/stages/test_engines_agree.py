"""Both engines do each step from copies of one store, at one instant. So even their times must be equal."""

import shutil
import time
from contextlib import contextmanager

import pytest

from crawlround.config.model import DAY
from crawlround.pipeline import STAGES
from crawlround.rounds.in_process import locked_stages
from crawlround.stages.pagerank import stage as pagerank
from crawlround.stages.request import RoundRequest
from crawlround.store.parquet import read_rows
from crawlround.store.schemas import TABLES
from crawlround.work.plan import Work
from tests.support.crawls import spark_session
from tests.support.documents import pdf
from tests.support.engines import PRODUCTION_PLANS, QUICK_PLANS
from tests.support.web import html, prose, response

pytestmark = pytest.mark.slow

FETCHING = [name for name, stage in STAGES.items() if stage.sends_requests]
COMPUTING = [name for name in STAGES if name not in ("generate", *FETCHING)]
VARYING = ("figures",)  # how long the stages took


@pytest.fixture
def production_plans():
    conf = spark_session().conf
    for key in QUICK_PLANS:
        conf.unset(key)
    for key, value in PRODUCTION_PLANS.items():
        conf.set(key, value)
    yield
    for key in PRODUCTION_PLANS:
        conf.unset(key)
    for key, value in QUICK_PLANS.items():
        conf.set(key, value)


def comparable(rows):
    def plain(value):
        return float(f"{value:.15g}") if isinstance(value, float) else value

    return sorted(([(name, plain(row[name])) for name in row if name not in VARYING] for row in rows), key=repr)


def contents(crawl):
    """The committed tables, and those of the work in hand."""
    found = {table: comparable(crawl.rows(table)) for table in TABLES}
    for stage, marker in Work(crawl.store, crawl.latest.number + 1).markers().items():
        for table, paths in marker.tables.items():
            if table not in TABLES:
                found[f"{table} of {stage}"] = comparable(read_rows(crawl.store.files, paths))
    commit = crawl.latest
    return found | {"commit": (commit.number, commit.urls, commit.documents, commit.next_due, commit.held)}


class Lockstep:
    def __init__(self, crawl):
        self.crawl, self.ahead = crawl, 0

    def round(self, **request):
        commit = self._on_both(lambda stages: stages.generate(RoundRequest(**request))).commit
        with self._holding("embedded", lambda real=time.time: real() + self.ahead) as stages:
            for name in FETCHING:
                stages.run(name, commit)
        self._on_both(lambda stages: [stages.run(name, commit) for name in COMPUTING])

    def _on_both(self, step):
        """What Spark has written is what the crawl goes on with."""
        store, before, now = self.crawl.store.files.local, self.crawl.folder / "before", time.time() + self.ahead
        store.mkdir(exist_ok=True)
        shutil.copytree(store, before)
        with self._holding("embedded", lambda: now) as stages:
            step(stages)
        expected = contents(self.crawl)
        shutil.rmtree(store)
        before.rename(store)
        with self._holding("spark", lambda: now) as stages:
            result = step(stages)
        found = contents(self.crawl)
        for name in expected.keys() | found.keys():
            assert found.get(name) == expected.get(name), name
        return result

    @contextmanager
    def _holding(self, engine, clock):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time", clock)
            with locked_stages(self.crawl.configure(engine=engine).settings) as stages:
                yield stages


def test_both_engines_write_the_same_rows(web, new_crawl, production_plans, monkeypatch):
    news, mirror, late = web.site("news.agree.test", tls=True), web.site("mirror.agree.test"), web.site("late.test")
    story = prose("story", 500)
    news.robots("User-agent: *\nDisallow: /private")
    linked = ["/story", "/old", "/private", "/lost", "/paper", "/tagged", "/broken"]
    news.page("/", [*linked, mirror.url("/copy"), late.url("/x")])
    news.page("/story", ["/", "/a/a/a/more/more/more/more/", "/list?a=1&b=2&c=3"], text=story)
    news.redirect("/old", "/new")
    news.page("/new", ["/story"], title="搜索引擎", head='<link rel=alternate type="application/rss+xml" href="/f">')
    news.serve("/paper", pdf(prose("paper", 40), title="A paper"))
    news.serve("/broken", status=500)
    news.routes["/tagged"] = lambda request: (
        response("", 304) if "if-none-match" in request.headers else response(html(prose(1)), 200, {"ETag": '"1"'})
    )
    lone = f"<url><loc>{news.url('/lone')}</loc><lastmod>2020-01-02</lastmod></url>"
    news.serve("/sitemap.xml", f"<urlset>{lone}</urlset>")
    news.page("/lone")
    mirror.page("/", ["/drop"])
    mirror.page("/drop")
    mirror.page("/copy", text=story.partition(". ")[2] + " " + story.partition(". ")[0] + ".")
    late.pages("/", "/x")

    limits = {"round": {"per_domain": 50}, "budget": {"per_site": 50}, "fetch": {"tasks": 2}}
    crawl = new_crawl([news.url(), mirror.url()], store="it's [a] store", **limits).run(1)
    both = Lockstep(crawl)
    crawl.configure(rank={"driver_edges": 0}, focus={"about": "stories and papers"}, strategy="focus")
    both.round()

    news.page("/lone", text=prose("edited"))
    news.serve("/paper", status=404)
    seeds = [news.url(), mirror.url(), late.url()]
    crawl.configure(seeds=seeds, scope={"exclude": ["/drop"]}, strategy="large-site")
    crawl.configure(rank={"driver_edges": 1000, "max_drift": 1})
    both.ahead = 30 * DAY
    both.round()

    monkeypatch.setattr(pagerank, "LARGE_GRAPH", 0)
    both.round(replay_rounds=[2])

    assert set(crawl.statuses.values()) >= {"fetched", "duplicate", "redirected", "blocked", "gone", "skipped"}
    assert len({row["due"] for row in crawl.rows("state")}) > 5
    assert any(row["title"] == "A paper" for row in crawl.rows("documents"))
