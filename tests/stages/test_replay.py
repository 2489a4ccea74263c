import pytest

from crawlround.errors import UsageError
from crawlround.stages.request import RoundRequest
from tests.support.web import prose

SOON = {"after": 0.001, "adaptive": False}
MARKERS = {"content": {"between": ["<!--(-->", "<!--)-->"]}}


def framed(site, path, seed):
    site.serve(path, f'<p>{prose(f"{seed} lead")}</p><a href="/extra">x</a><!--(--><p>{prose(seed)}</p><!--)-->')


def test_replay_changes_only_versions_that_are_still_the_newest(web, new_crawl):
    site = web.site()
    framed(site, "/once", "once")
    framed(site, "/twice", "first")
    crawl = new_crawl([site.url("/twice"), site.url("/once")], recrawl=SOON, scope={"max_depth": 0}).run(1)
    framed(site, "/twice", "second")
    crawl.configure(round={"size": 1}).run(1)
    before, requests = crawl.documents, len(site.log)
    commit = crawl.configure(sites={site.host: MARKERS}).replay(1)
    assert (commit.kind, commit.number, commit.rounds, len(site.log)) == ("replay", 3, 2, requests)
    assert crawl.documents[site.url("/once")]["text"] == prose("once")
    assert crawl.documents[site.url("/once")]["fetched_at"] == before[site.url("/once")]["fetched_at"]
    assert crawl.documents[site.url("/twice")] == before[site.url("/twice")]
    assert commit.figures["changes"] == {"changed": 1}


def test_links_that_a_replay_finds_join_the_next_round(web, new_crawl):
    site = web.site()
    framed(site, "/", "home")
    site.page("/extra")
    crawl = new_crawl([site.url()], sites={site.host: MARKERS}).run()
    crawl.configure(sites={site.host: {"content": {}}}).replay(1)
    assert (site.asked, crawl.statuses[site.url("/extra")]) == (["/"], "queued")
    assert site.url("/extra") in crawl.run().documents


def test_replaying_everything_under_the_same_settings_changes_nothing(web, new_crawl):
    site = web.site()
    site.page("/", ["/a", "/copy", "/old", "/lost"])
    site.page("/a", ["/late-copy"])
    for path in ("/copy", "/late-copy"):
        site.page(path, text=site.text("/a"))
    site.redirect("/old", "/new")
    site.page("/new", ["/"])
    crawl = new_crawl([site.url()]).run()
    before, dues = crawl.outcome(), [row["due"] for row in crawl.urls.values()]
    assert crawl.replay(replay_since=0).figures["replayed"] == [1, 2, 3]
    assert (crawl.outcome(), [row["due"] for row in crawl.urls.values()]) == (before, dues)


def test_replay_of_chosen_hosts(web, new_crawl):
    chosen, other = web.site(), web.site()
    for site in (chosen, other):
        framed(site, "/", site.host)
    crawl = new_crawl([chosen.url(), other.url()]).run(1)
    crawl.configure(sites={chosen.host: MARKERS, other.host: MARKERS}).replay(replay_hosts=[chosen.host])
    assert [crawl.documents[site.url()]["text"] == prose(site.host) for site in (chosen, other)] == [True, False]


def test_logical_dates_choose_between_crawling_replaying_and_skipping(web, new_crawl):
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a", ["/b"])
    crawl = new_crawl([site.url()], backfill={"missing": "skip"})

    def action(run, date, **more):
        return crawl.carry_out(RoundRequest(run=run, logical_date=date, **more)).action

    assert action("first", 100.0, replay_if_crawled=True) == "crawl"
    assert action("its sequel", 100.0) == "crawl"
    assert action("gap", 50.0, replay_if_crawled=True, backfill=True) == "nothing"
    assert action("again", 100.0, replay_if_crawled=True, backfill=True) == "replay"
    assert (crawl.latest.figures["replayed"], site.asked) == ([1, 2], ["/", "/a"])


def test_a_replay_first_commits_what_an_interrupted_round_fetched(web, new_crawl):
    site = web.site()
    site.page("/", ["/a"])
    site.page("/a")
    crawl = new_crawl([site.url()]).run(1)
    crawl.carry_out(RoundRequest(), ["fetch"])
    assert (crawl.replay(1).rounds, len(crawl.documents), site.asked) == (2, 2, ["/", "/a"])


def test_a_missing_warc_file_is_named_and_its_pages_stay(web, new_crawl):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()]).run()
    warc = crawl.documents[site.url()]["warc"]
    crawl.store.files.remove(warc)
    assert warc in crawl.replay(1).figures["warnings"][0]
    assert list(crawl.documents) == [site.url()]
    with pytest.raises(UsageError, match="no round 7"):
        crawl.replay(7)
