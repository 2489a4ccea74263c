"""`keep` and `steps` on single pages. The steps are functions of this module."""

import datetime

import pytest
from pydantic import ValidationError

from crawlround.config.model import Settings
from crawlround.errors import CrawlError
from crawlround.parse.keep import Keeper
from crawlround.parse.removed_words import without_words, words_in
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.marks import stored_blocks
from tests.support.pages import URL, draft_of

PAGE = """<title>Berths</title><meta name=description content="Write to ann@harbour.test about a berth.">
<meta name=keywords content="berth, ann@harbour.test">
<script type="application/ld+json">{"@type": "Person", "email": "mailto:ann@harbour.test"}</script>
<main><h1 id=top>Berths</h1><p>Write to <a href="mailto:ann@harbour.test">ann@harbour.test</a> about a <b>berth</b>.
<h2 id=fees>Fees</h2><table><tr><th>Length<th>Fee<tr><td>10 m<td>$5 *</table><pre>moor --now</pre>
<dl><dt>Bollard<dd>A post for ropes.</dl>
<h2 id=annharbourtest>Ask ann@harbour.test</h2><ul><li>See <a href="../rules">the rules</a>.</ul></main>"""


def kept(html=PAGE, language=None, relevance=None, steps=(), **settings):
    parsed = draft_of(html)
    parsed.language, parsed.relevance = language, relevance
    settings = Settings(seeds=[URL], steps=[f"{__name__}:{step.__name__}" for step in steps], **settings)
    return parsed, Keeper(settings)(URL, parsed, finish(parsed, frozenset()))


def cause(**options):
    return getattr(kept(**options)[1], "cause", None)


@pytest.mark.parametrize(
    ("language", "wanted", "is_kept"),
    [
        ("en-GB", ["de", "EN"], True),
        ("pt", "pt_br", True),
        ("pt-PT", "pt-BR", False),
        ("nb", [False], True),
        ("de", "en", False),
        (None, "en", False),
    ],
)
def test_languages(language, wanted, is_kept):
    assert cause(language=language, keep={"languages": wanted}) == (None if is_kept else "other_language")


@pytest.mark.parametrize("written", ["English", "eng", "jp", "en, de", 5, ""])
def test_what_no_page_would_match_is_refused(written):
    with pytest.raises(ValidationError, match="code"):
        Settings(seeds=[URL], keep={"languages": [written]})


@pytest.mark.parametrize(("text", "words"), [("It's 5 km - no more.", 5), ("网络爬虫抓取网页", 4)])
def test_words_are_counted_in_any_script(text, words):
    assert [cause(html=f"<p>{text}", keep={"min_words": words + more}) for more in (0, 1)] == [None, "too_short"]


def test_relevance_counts_once_it_is_known():
    options = {"keep": {"min_relevance": 0.3}, "focus": {"about": "boats"}, "strategy": "bfs"}
    assert [cause(relevance=each, **options) for each in (None, 0.3, 0.2)] == [None, None, "off_topic"]


def drop(document):
    return None


def test_a_site_overrides_single_rules_and_all_steps():
    rules = {"language": "de", "steps": [drop], "keep": {"languages": "en", "min_words": 500}}
    own = [{}, {"keep": {"languages": []}}, {"keep": {"languages": "de", "min_words": 0}}]
    own.append(own[-1] | {"steps": []})
    assert [cause(sites={"site.test": site}, **rules) for site in own] == [
        "other_language",
        "too_short",
        "dropped_by_step",
        None,
    ]


def redact(document):
    document.markdown = document.markdown.replace("ann@harbour.test", "EMAIL")
    document.fields["first"] = document.text.split("\n\n")[1]
    return document


def test_what_a_step_removes_is_nowhere_and_the_rest_is_as_it_was():
    before, (parsed, edited) = kept()[1].text, kept(steps=[redact])
    assert "ann@" not in repr([edited.text, parsed.description, parsed.metadata, parsed.structured, parsed.keywords])
    assert (edited.text.text, edited.text.outline) == (before.text.replace("ann@harbour.test", "EMAIL"), before.outline)
    assert (parsed.description, edited.removed_words) == ("Write to … about a berth.", {"ann@harbour.test"})
    assert parsed.fields == {"first": "Write to EMAIL about a berth."}
    blocks = stored_blocks(edited.text.text, edited.text.outline, edited.text.marks)
    assert [block.anchor for block in blocks if block.level] == ["top", "fees", None]


def retitle(document):
    document.title = "Moorings"
    return document


def test_a_new_title_leaves_the_text_alone():
    before, (parsed, edited) = kept()[1].text, kept(steps=[retitle])
    assert (parsed.title, edited.text.text, edited.text.outline) == ("Moorings", before.text, before.outline)
    assert list(stored_blocks(before.text, before.outline, edited.text.marks)) == list(
        stored_blocks(before.text, before.outline, before.marks)
    )


def raises(document):
    return document.fields["price"]


def returns_text(document):
    return document.markdown


def sets_text(document):
    document.text = ""


def sets_no_markdown(document):
    document.markdown = None


def adds_a_date(document):
    document.fields["day"] = datetime.date(2026, 3, 2)
    return document


@pytest.mark.parametrize(
    ("step", "says"),
    [
        (raises, r"KeyError: 'price' \(.*test_keep.py, line \d+\)"),
        (returns_text, "must return the document"),
        (sets_text, "cannot set `text`, only markdown"),
        (sets_no_markdown, "`markdown` cannot be None"),
        (adds_a_date, "`fields` must hold only what JSON can"),
    ],
)
def test_a_faulty_step_is_named_with_the_page(step, says):
    with pytest.raises(CrawlError, match=f"{step.__name__} failed on {URL}: .*{says}"):
        kept(steps=[step])


@pytest.mark.parametrize("removed", ["Zanzibar", "Zanzibar's", "Zanzibar-based"])
def test_a_removed_word_is_masked_in_compounds_too(removed):
    said = "Zanzibar’s deal is Zanzibar-based, and that's Zanzibar"
    assert without_words(said, words_in(removed)) == "… deal is …, and that's …"
