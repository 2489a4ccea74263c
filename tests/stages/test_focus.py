"""Crawls that a topic steers."""

import pytest

from crawlround.errors import UsageError
from crawlround.frontier.focus.topic import ON_TOPIC
from crawlround.ids import text_id
from crawlround.reports.verify import verify
from crawlround.reports.why import why
from crawlround.upkeep.purge import purge
from tests.support.upkeep import exported
from tests.support.web import html, prose

TRAINS, BOATS = {"about": "railways and trains"}, {"about": "boats and harbours"}
WORDS = {"/trains": "The train runs on the railway.", "/boats": "The boat lies in the harbour."}
OTHERS = [f"/{number}" for number in range(12)]
MODEL = """
def embed(texts):
    kinds = (("train", "railway", "tram"), ("boat", "harbour"))
    rows = [[sum(word in text.lower() for word in kind) for kind in kinds] for text in texts]
    return [row + [float(not any(row) and len(text) % 16 == n) for n in range(16)] for row, text in zip(rows, texts)]
"""


@pytest.fixture
def site(web):
    """The page on trains lies behind one that is off topic, at the end of a long list."""
    site = web.site()
    anchors = {path: prose(path, 2) for path in OTHERS} | {"/boats": "Next", "/x": "By train", "/y": "Trams"}
    links = "".join(f"<a href={path}>{anchor}</a> " for path, anchor in anchors.items())
    site.serve("/", f"<main><p>{site.text('/')}</main><nav>{links}</nav>")
    site.pages(*OTHERS, "/y")
    site.page("/x", ["/moved"])
    site.redirect("/moved", "/trains")
    for path, words in WORDS.items():
        site.page(path, text=f"{words} {prose(path, 40)}")
    return site


def on_topic(crawl, site):
    rows = exported(crawl.store, "documents")
    return [row["url"].removeprefix(site.url("")) for row in rows if row["relevance"] >= ON_TOPIC]


def test_a_small_budget_goes_to_the_topic_through_a_page_that_is_off_it(site, new_crawl):
    crawl = new_crawl([site.url()], focus=TRAINS, budget={"pages": 6}).run()
    assert (site.asked[1], on_topic(crawl, site), len(crawl.documents)) == ("/x", ["/trains"], 6)
    assert [commit.figures["on_topic"] for commit in crawl.commits][:3] == [0, 0, 0.5]
    assert all(0 <= row["relevance"] <= 1 for row in exported(crawl.store, "urls"))
    assert why(crawl.store, crawl.settings, site.url("/trains")).relevance >= ON_TOPIC


def test_a_topic_can_be_added_changed_and_removed_with_no_request(site, new_crawl):
    crawl = new_crawl([site.url()]).run()
    since = crawl.latest.number
    site.log.clear()
    assert on_topic(crawl.configure(focus=TRAINS).run(), site) == ["/trains"]
    assert on_topic(crawl.configure(focus=BOATS).run(), site) == ["/boats"]
    assert (crawl.latest.kind, list(verify(crawl.store))) == ("scope", [])
    assert {row["relevance"] for row in crawl.configure(focus=None).run().urls.values()} == {None}
    assert (site.log, exported(crawl.store, "changes", since=since), crawl.rows("meanings")) == ([], [], [])


def test_the_corpus_follows_the_topic(site, new_crawl):
    crawl = new_crawl([site.url()], focus=TRAINS, keep={"min_relevance": ON_TOPIC}).run()
    assert list(crawl.documents) == [site.url("/trains")]
    site.log.clear()
    assert (list(crawl.configure(focus=BOATS).run().documents), site.log) == ([site.url("/boats")], [])


def test_an_example_outside_the_scope_is_read_but_neither_kept_nor_followed(web, site, new_crawl):
    other = web.site()
    other.redirect("/example", "/example/")
    other.serve("/example/", html(WORDS["/trains"], ["/more"]))
    crawl = new_crawl([site.url()], focus={"examples": [other.url("/example"), other.url("/dead")]}).run()
    assert (on_topic(crawl, site), sorted(other.asked)) == (["/trains"], ["/dead", "/example", "/example/"])
    assert "1 of the 2 URLs in focus.examples gave no page" in crawl.commits[0].figures["warnings"][-1]


def test_a_crawl_whose_examples_all_fail_stops_until_it_has_a_topic(site, new_crawl):
    crawl = new_crawl([site.url()], focus={"examples": [site.url("/dead")]})
    with pytest.raises(UsageError, match=r"gave a page \(HTTP 404\), so the crawl has no topic"):
        crawl.run()
    assert site.asked == ["/dead"]
    assert on_topic(crawl.configure(focus={"examples": [site.url("/trains")]}).run(), site) == ["/trains"]


def crawl_with_a_model(site, new_crawl, **settings):
    crawl = new_crawl([site.url()], focus=TRAINS, embedding={"model": "own.embed"}, budget={"pages": 8}, **settings)
    (crawl.folder / "own.py").write_text(MODEL)
    return crawl.run(3)


def test_a_model_knows_words_that_the_topic_lacks_and_embeds_each_url_once(site, new_crawl):
    embedded = [row["hash"] for row in crawl_with_a_model(site, new_crawl).rows("url_vectors")]
    assert (site.asked[1:3], len(embedded)) == (["/x", "/y"], len(set(embedded)))


def test_damaged_caches_of_the_focus_are_made_again(site, new_crawl):
    crawl = new_crawl([site.url()], focus=TRAINS)
    (crawl.folder / "toy.py").write_text(MODEL)
    crawl.configure(embedding={"model": "toy.embed"}).run(1)
    for table in ("topic", "url_vectors"):
        crawl.store.files.write(crawl.latest.paths(table)[0], b"torn")
    assert on_topic(crawl.run(), site) == ["/trains"]
    assert list(verify(crawl.store)) == []


def test_a_purge_leaves_nothing_of_what_the_hosts_pages_meant(web, site, new_crawl):
    other = web.site()
    other.page("/", text=f"{WORDS['/trains']} {prose('other', 40)}")
    crawl = new_crawl([site.url(), other.url()], focus=TRAINS).run(1)
    purge(crawl.settings, other.host)
    assert {row["host"] for row in crawl.rows("meanings")} == {text_id(site.host)}
    assert on_topic(crawl.run(), site) == ["/trains"]


@pytest.mark.slow
def test_both_engines_score_alike(site, new_crawl):
    one, other = (crawl_with_a_model(site, new_crawl, engine=engine).urls for engine in ("embedded", "spark"))
    assert {url: row["relevance"] for url, row in one.items()} == {url: row["relevance"] for url, row in other.items()}
