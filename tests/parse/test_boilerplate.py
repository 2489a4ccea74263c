import random

import pytest

from crawlround.parse.text.boilerplate import layout, learn
from tests.support.pages import draft_of, keys_of, text_of
from tests.support.web import prose

BANNER = prose("banner", 400)
STORY = [prose(f"story {n}", 60) for n in range(10)]


def page(*blocks):
    return "".join(f"<div>{block}</div>" for block in blocks)


def learned(pages, **rules):
    return learn([layout(draft_of(html, **rules)) for html in pages])


def edited(number):
    words = "\n".join(STORY).split(" ")
    for index in random.Random(number).sample(range(len(words)), 6):
        words[index] += "x"
    return " ".join(words).split("\n")


@pytest.mark.parametrize("words", [15, 60, 600])
@pytest.mark.parametrize("count", [3, 30])
def test_a_page_loses_the_boilerplate_however_short_it_is(words, count):
    pages = [page(BANNER, prose(n, words), "© 2024 The Makers") for n in range(count)]
    assert text_of(pages[1], learned(pages)).text == prose(1, words)


def test_a_headline_alone_makes_a_page():
    pages = [page(BANNER, f"<h1>Bolt M{n}</h1>") for n in range(9)]
    assert text_of(pages[1], learned(pages)).text == "Bolt M1"


@pytest.mark.parametrize(
    "copy",
    [
        lambda n: STORY,
        lambda n: [
            *STORY,
            f"Page generated on Friday, 1 March 2024 at 09:{n:02}:00 by the content server in our main hall",
        ],
        lambda n: [*STORY, f"Visitor number {n}"],
        lambda n: [*(f"<a href=/{k}>{prose((n, k), 5)}</a>" for k in range(20)), *STORY],
        lambda n: [prose(n, 50), f"<article>{page(*STORY)}</article>"],
        edited,
    ],
    ids=["exact", "timestamp", "counter", "navigation", "teaser", "edited"],
)
@pytest.mark.parametrize("others", [0, 4, 30])
def test_an_article_under_many_urls_keeps_its_text(copy, others):
    copies = [page(BANNER, *copy(n)) for n in range(18)]
    boilerplate = learned(copies + [page(BANNER, prose(f"other {n}")) for n in range(others)])
    for number, html in enumerate(copies):
        text = text_of(html, boilerplate).text
        assert all(paragraph in text for paragraph in (edited(number) if copy is edited else STORY))
        assert others < 30 or BANNER not in text


def test_pages_that_each_stand_under_several_urls_still_teach():
    pages = [page(BANNER, prose(n % 5), f"Served at 09:{n:02}") for n in range(25)]
    assert BANNER not in text_of(pages[0], learned(pages)).text


def test_unmarked_menus_go_and_what_few_pages_share_stays():
    pages = [page("<a href=/>Home</a>", prose(n), "A warning" if n < 4 else "") for n in range(30)]
    assert text_of(pages[0], learned(pages)).text == f"{prose(0)}\n\nA warning"


def test_repeated_subheadings_column_titles_and_code_stay():
    template = "<h2>Usage</h2><p>{0}<pre>import os</pre><table><tr><th>Name<th>Use<tr><td>{1}<td>x</table><h2>Follow us"
    pages = [template.format(prose(n), n) for n in range(9)]
    assert text_of(pages[0], learned(pages)).text == f"Usage\n\n{prose(0)}\n\nimport os\n\nName\tUse\n\n0\tx"


def test_a_page_is_never_left_empty_and_such_pages_are_not_copies():
    boilerplate = learned([page(BANNER, prose(n)) for n in range(9)])
    first, second = (page(BANNER, f"<img src={n}.jpg>") for n in range(2))
    assert text_of(first, boilerplate).text == BANNER
    assert keys_of(first, boilerplate).exact != keys_of(second, boilerplate).exact
    assert keys_of(first, boilerplate).sketch is None


def test_what_a_rule_keeps_is_never_boilerplate():
    pages = [page(BANNER, prose(n)) for n in range(9)]
    assert BANNER in text_of(pages[0], learned(pages), keep=["div"]).text
    assert learned(pages, keep=["div"]) == frozenset()


def test_order_does_not_matter():
    pages = [page(BANNER, prose(n % 7), f"<a href=/>{n % 3}</a>") for n in range(20)]
    assert learned(pages) == learned(reversed(pages)) != frozenset()
