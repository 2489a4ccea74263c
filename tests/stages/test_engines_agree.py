import time

from crawlround.reports.overview import load_overview
from crawlround.store.schemas import TABLES
from tests.support.documents import pdf
from tests.support.web import html, prose, response

# What follows the clock, or names a file.
VARYING = {
    *("due", "found_at", "visited_at", "fetched_at", "last_at", "paused_until", "resolved_at", "expires_at"),
    *("written_at", "started_at", "committed_at", "figures", "warc", "warc_offset", "warc_length", "size"),
    *("held_since", "lapsed_at"),
}


def comparable(crawl, table):
    def plain(name, value):
        return value is None if name in VARYING else value

    return sorted(([(name, plain(name, value)) for name, value in row.items()] for row in crawl.rows(table)), key=repr)


def test_both_engines_write_the_same_rows(web, new_crawl):
    news, mirror, late = web.site("news.agree.test", tls=True), web.site("mirror.agree.test"), web.site("late.test")
    story = prose("story", 500)

    def build():
        news.robots("User-agent: *\nDisallow: /private")
        news.page(
            "/", ["/story", "/old", "/private", "/lost", "/paper", "/tagged", mirror.url("/copy"), late.url("/x")]
        )
        news.page("/story", ["/", "/a/a/a/more/more/more/more/", "/list?a=1&b=2&c=3"], text=story)
        news.redirect("/old", "/new")
        news.page(
            "/new", ["/story"], title="搜索引擎", head='<link rel=alternate type="application/rss+xml" href="/f">'
        )
        news.serve("/paper", pdf(prose("paper", 40), title="A paper"))
        news.routes["/tagged"] = lambda request: (
            response("", 304) if "if-none-match" in request.headers else response(html(prose(1)), 200, {"ETag": '"1"'})
        )
        news.serve(
            "/sitemap.xml", f"<urlset><url><loc>{news.url('/lone')}</loc><lastmod>2020-01-02</lastmod></url></urlset>"
        )
        news.page("/lone")
        mirror.page("/", ["/drop"])
        mirror.page("/drop")
        mirror.page("/copy", text=story.partition(". ")[2] + " " + story.partition(". ")[0] + ".")
        late.pages("/", "/x")

    crawls = []
    for engine in ("embedded", "spark"):
        build()
        limits = {"round": {"per_domain": 50}, "budget": {"per_site": 50}, "fetch": {"tasks": 2}}
        crawl = new_crawl([news.url(), mirror.url()], engine=engine, store="it's [a] store", **limits).run(2)
        news.page("/lone", text=prose("edited"))
        news.serve("/paper", status=404)
        seeds = [news.url(), mirror.url(), late.url()]
        crawl.configure(seeds=seeds, scope={"exclude": ["/drop"]}, recrawl={"after": 0.001}, strategy="large-site")
        time.sleep(0.01)
        crawl.run(1).replay(replay_since=0)
        crawls.append(crawl)
    embedded, spark = crawls
    assert set(embedded.statuses.values()) >= {"fetched", "duplicate", "redirected", "blocked", "gone", "skipped"}
    assert any(row["title"] == "A paper" for row in spark.rows("documents"))
    assert load_overview(spark.store.files)["pages"] == load_overview(embedded.store.files)["pages"]
    for table in TABLES:
        assert comparable(spark, table) == comparable(embedded, table), table
