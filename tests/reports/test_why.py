import pytest

from crawlround.causes import Cause
from crawlround.reports import mentions
from crawlround.reports.advice import NEXT_STEPS
from crawlround.reports.why import why
from tests.support.crawls import Crawl


@pytest.fixture(scope="module")
def crawl(web, tmp_path_factory):
    site = web.site("www.harbour.test")
    site.robots("User-agent: other\nDisallow: /\n\nUser-agent: *\nDisallow: /p\nDisallow: /private/\nAllow: /pier")
    site.page("/", ["/docs/", "/private/plans", "/lost", "/guide/index.html", "/list?b=2&a=1", "http://other.test/a/"])
    site.serve("/docs/", "<p>The harbour's papers.</p><a rel=nofollow href=/secret/>A secret</a>")
    site.pages("/guide/index.html", "/list?b=2&a=1")
    crawl = Crawl(tmp_path_factory.mktemp("why"), web, [site.url()]).run()
    crawl.site = site
    return crawl


@pytest.mark.parametrize("left_out", [["http://"], ["www."], ["/$"], ["http://", "www.", "/$"]])
def test_the_answer_is_about_the_form_that_the_crawl_knows(crawl, left_out):
    known = typed = crawl.site.url("/docs/")
    for part in left_out:
        typed = typed.removesuffix("/") if part == "/$" else typed.replace(part, "")
    answer = why(crawl.store, crawl.settings, typed)
    assert (answer.url, answer.in_corpus, answer.next_step, len(answer.fetches)) == (known, True, None, 1)


@pytest.mark.parametrize(
    ("typed", "exact", "cause"),
    [
        ("{bare}/guide", "{site}/guide/index.html", "ok"),
        ("{site}/docs/index.html", "{site}/docs/", "ok"),
        ("{bare}/list?a=1&b=2", "{site}/list?b=2&a=1", "ok"),
        ("{bare}/list?a=1", "{site}/list?a=1", None),
        ("{bare}/secret", "{site}/secret/", "nofollow"),
        ("www.other.test/a", "http://other.test/a/", "out_of_scope"),
        ("{bare}/private/other(.*", "{site}/private/other(.*", None),
    ],
)
def test_a_loose_form_gets_the_exact_forms_answer(crawl, typed, exact, cause):
    forms = {"site": crawl.site.url(""), "bare": crawl.site.url("").removeprefix("http://www.")}
    loose, strict = (why(crawl.store, crawl.settings, url.format(**forms)) for url in (typed, exact))
    assert (strict.url, strict.cause) == (exact.format(**forms), cause)
    assert vars(loose) | {"notes": []} == vars(strict)


@pytest.mark.parametrize(
    ("path", "step"),
    [
        ("/private/plans", "robots.txt says `Disallow: /private/`. Only the site's owner"),
        ("/pumps", "robots.txt says `Disallow: /p`. Only the site's owner"),
        ("/pier", "Add it to the seeds"),
        ("/lost", "If it is back"),
    ],
)
def test_the_next_step_is_a_true_one(crawl, path, step):
    assert why(crawl.store, crawl.settings, crawl.site.url(path)).next_step.startswith(step)


def test_every_cause_has_been_thought_about():
    assert set(NEXT_STEPS) == set(Cause)


def test_a_skipped_url_that_robots_txt_forbids_is_not_to_be_added(web, new_crawl):
    site, links = web.site(), [f"/private/find?a={number}&b=2&c=3" for number in range(2)]
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/", links)
    crawl = new_crawl([site.url()], traps={"max_variants": 1}).run()
    answer = why(crawl.store, crawl.settings, site.url(links[1]))
    assert (answer.cause, answer.robots_line) == ("trap", "Disallow: /private")


def test_the_search_of_a_large_crawls_links_is_bounded_and_starts_with_the_urls_own_host(web, new_crawl, monkeypatch):
    first, later = web.site(), web.site()
    first.serve("/", "<p>The first site.</p><a rel=nofollow href=/hidden>A</a> <a href=http://far.test/>B</a>")
    later.page("/", ["http://far.test/near"])
    crawl = new_crawl([first.url()]).run().configure(seeds=[first.url(), later.url()]).run()
    strangers = [first.url("/hidden"), "http://far.test/near", "http://far.test/"]
    whole = [why(crawl.store, crawl.settings, url) for url in strangers]
    assert [(each.linked_from, each.notes) for each in whole] == [([site.url()], []) for site in (first, later, first)]

    monkeypatch.setattr(mentions, "MOST_BYTES", 1)
    own, newest, missed = (why(crawl.store, crawl.settings, url) for url in strangers)
    assert (own.cause, newest.linked_from, missed.status) == ("nofollow", [later.url()], "unknown")
    assert "no crawled page" not in missed.summary and "Only a part" in missed.notes[0]


@pytest.mark.parametrize(
    ("link", "scope"),
    [("/photo.jpg", {}), ("/out", {"include": ["/in"]}), ("/out", {"exclude": ["/out"]}), ("/deep", {"max_depth": 0})],
)
def test_a_link_that_any_rule_left_unfollowed_is_found(web, new_crawl, link, scope):
    site = web.site()
    site.page("/", [link])
    crawl = new_crawl([site.url()], scope=scope, fetch={"skip_types": ["image/jpeg"]}).run()
    assert why(crawl.store, crawl.settings, site.url(link)).linked_from == [site.url()]


def test_links_that_were_all_followed_are_not_searched(web, new_crawl, monkeypatch):
    site = web.site()
    site.page("/", ["/followed", "http://far.test/"])
    crawl = new_crawl([site.url()]).run(1)
    monkeypatch.setattr(mentions, "MOST_BYTES", 1)
    answer = why(crawl.store, crawl.settings, site.url("/unseen"))
    assert (answer.summary, answer.notes) == ("Never seen: no crawled page links to it.", [])
