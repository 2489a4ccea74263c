"""What looks like boilerplate and is content, and the other way round."""

import random

import pytest

from crawlround.config.model import Content
from crawlround.parse.html.page import read_html
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.boilerplate import layout, learn
from crawlround.parse.text.markdown import to_markdown
from tests.support.pages import URL, draft_of, text_of
from tests.support.web import prose

MENU = "".join(f'<li class=entry><a href="/{n}">Section number {n}</a></li>' for n in range(50))
# Markup alone judges a small page, and the model one with a long menu.
PAGES = {
    "main": "<main><h1>Rope {n}</h1><p>{own}</p></main>{part}",
    "in main": "<main><h1>Rope {n}</h1><p>{own}</p>{part}</main>",
    "no main": "<div class=text><h1>Rope {n}</h1><p>{own}</p></div>{part}",
    "scored": f"<nav><ul>{MENU}</ul></nav><main><h1>Rope {{n}}</h1><div class=text><p>{{own}}</p></div></main>{{part}}",
}
COOKIES = "We use cookies to count our visitors, and to remember what each of them has chosen."


def site_text(page, part):
    """Of one page of a site whose pages all have this part."""
    drafts = [draft_of(PAGES[page].format(n=n, own=prose(n, 60), part=part)) for n in range(4)]
    return finish(drafts[0], learn(list(map(layout, drafts)))).text


def markdown(html, **rules):
    text = text_of(html, **rules)
    return to_markdown(text.text, text.outline, text.marks, URL)


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize(
    ("part", "wanted"),
    [
        ("<aside><p>€19.90</p><p>In stock</p><button>Add to cart</button></aside>", "€19.90\n\nIn stock"),
        ("<div class=sidebar><div><h3>Buy</h3><span class=price>1.010,50 €</span></div></div>", "1.010,50 €"),
        ("<div id=sidebar><ul><li><a href=/a>All ropes</a></ul><div><p>Hemp<p>Price: 240 kr</div></div>", "240 kr"),
        ("<div class=x7Qa><div><span>$19.90</span></div><button>Add to cart</button></div>", "$19.90"),
        ("<aside class=safety-warning><p>Not for climbing.</p></aside>", "Not for climbing."),
        ("<aside role=note><p>Not for climbing.</p></aside>", "Not for climbing."),
        ("<aside aria-label=Caution><p>Not for climbing.</p></aside>", "Not for climbing."),
        ("<aside><p><b>Warning:</b> not for climbing.</p></aside>", "not for climbing."),
        ("<aside><h3>Warning</h3><p>Not for climbing.</p></aside>", "Warning\n\nNot for climbing."),
        (
            "<div class=fees><table><tr><th>Size<th>Fee<tr><td>Short<td>$12<tr><td>Long<td>$30</table></div>",
            "Long\t$30",
        ),
        ("<aside><table><tr><td>Short<td>£12<tr><td>Long<td>£30</table></aside>", "Long\t£30"),
    ],
)
def test_prices_and_warnings_stay_even_if_all_pages_have_them(page, part, wanted):
    assert wanted in site_text(page, part)


@pytest.mark.parametrize("page", ["main", "no main", "scored"])
@pytest.mark.parametrize(
    "part",
    [
        "<aside><div><a href=/oar>Ash oar</a><p>€49</p></div><div><a href=/net>Net</a><p>€49</p></div></aside>",
        "<aside><div><h4><a href=/oar>Ash oar</a></h4><p>€49</p></div></aside>",
        "<aside><p>Subscribe for €49 a year</p></aside>",
        "<aside><h3>Your basket</h3><p>€49</p></aside>",
        "<div class='related-products'><p>Ash oar<p>€49</div>",
        "<footer><p>Share capital €49</p></footer>",
    ],
)
def test_the_prices_of_other_things_go(page, part):
    assert "€49" not in site_text(page, part)


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize(
    "notice",
    [
        "<div id=cookie-banner><h2>Your privacy</h2><p>{}</p><button>Accept all</button></div>",
        "<div id=onetrust-consent-sdk><p>{}</p><button>OK</button></div>",
        "<div class=x7Qa><h2>Your privacy</h2><div><p>{}</p><div><button>Got it</button></div></div></div>",
        "<div class=x7Qa><p>{} <a href=#>I agree</a></p></div>",
        "<div role=dialog><p>{}</p><button>Allow</button></div>",
    ],
)
def test_a_consent_notice_is_never_text(page, notice):
    html = PAGES[page].format(n=1, own=prose(1, 60), part=notice.format(COOKIES))
    for favour in ("balance", "recall"):
        assert read_html(html, URL, Content(), "bot", favour=favour).blocks == ["Rope 1", prose(1, 60)]
    assert draft_of(notice.format(COOKIES * 3)).blocks == []
    assert draft_of(f"{notice.format(COOKIES * 3)}<div id=root></div><script>a</script>").verdict == "shell"


@pytest.mark.parametrize(
    "page",
    [
        "<title>Cookie notice</title><div id=cookie-notice><h1>Cookie notice</h1><p>{}</p></div>",
        "<main><h1>Legal</h1><div class=cookie-info><p>{}</p></div></main>",
        "<title>Cookies</title><h1>Cookies</h1><div><p>{}</p><p><a href=/r>How to reject them</a></div>",
        "<h1>Legal</h1><p>{}</p><p>Write to us if you do not agree.",
        "<div class=cookie-consent><h1>Boats</h1><p>{}</p></div>",
        "<title>Privacy</title><main><h1>Privacy</h1><p>{}</p><button>Accept all</button></main>",
    ],
)
def test_a_page_about_cookies_keeps_its_text(page):
    assert COOKIES * 2 in draft_of(page.format(COOKIES * 2)).blocks


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            '<div style="white-space: pre-wrap">boat:\n  name: Tern\n\n  crew:  2</div>',
            "boat:\n  name: Tern\n\n  crew:  2",
        ),
        ('<div style="white-space:break-spaces">\n  one\ntwo\n\n\nthree \n</div>', "one\ntwo\n\nthree"),
        ('<p style="white-space: pre-line">one   two\n   three</p>', "one two\nthree"),
        ('<div style="white-space:pre-wrap"><p>one\n<b>two</b>\n<i>  three</i></p></div>', "one\ntwo\n  three"),
        ('<p>See <span class="whitespace-pre-wrap">one\ntwo</span> and\nmore', "See one\ntwo and more"),
        ('<div style="white-space:pre-wrap"><p style="white-space:normal">one\ntwo</p></div>', "one two"),
        ('<table style="white-space:pre-wrap"><tr><td>one\n\ttwo<td>three</table>', "one two\tthree"),
    ],
)
def test_a_style_keeps_lines(markup, text):
    assert text_of(markup).text == text


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize(
    ("button", "text"),
    [
        ("<span>get</span><span>/pet</span>", "get /pet"),
        ("<b>POST</b><div><a href=#p>/pet/<wbr>{id}</a></div><div>Renames it</div>", "POST /pet/{id} Renames it"),
        ("<strong>404 </strong><div><p>No such pet</p></div>", "404 No such pet"),
    ],
)
def test_a_call_in_a_button_is_text(page, button, text):
    assert site_text(page, f"<div class=a><button>{button}</button><button>Try it out</button></div>").endswith(text)


SIGNATURE = (
    "<table class=memname><tr><td class=memname>int moor </td>\n<td>(</td>\n<td class=paramtype>Boat *&#160;</td>"
    "<td class=paramname><em>boat</em>, </td></tr>\n<tr><td class=paramkey></td><td></td>"
    "<td class=paramtype>int</td><td class=paramname><em>lines</em></td></tr><tr><td></td><td>)</td></tr></table>"
)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (SIGNATURE, "```\nint moor (Boat * boat, int lines )\n```"),
        (
            "<table class=memberdecls><tr class=memitem:a1><td class=memItemLeft>void<td class=memItemRight>cast ()"
            "<tr class=memdesc:a1><td>&#160;<td>Casts off.</table>",
            "void cast ()\n\nCasts off.",
        ),
        (
            "<div class=admonitionblock><table><tr><td class=icon><div class=title>Note</div><td>Row.</table></div>",
            "Note\n\nRow.",
        ),
        (
            "<div class='admonitionblock tip'><table><tr><td class=icon><i class='fa icon-tip' title=Tip></i>"
            "<td class=content>Row.</table></div>",
            "Tip\n\nRow.",
        ),
        (
            "<div class=note><table><tr><td rowspan=2><img alt=[Note] src=n.png><th>Note<tr><td><p>Row.</table></div>",
            "Note\n\nRow.",
        ),
        ("<div class=note><table><tr><th>A<th>B<tr><td>1<td>2</table></div>", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
    ],
)
def test_tables_that_only_lay_out_a_signature_or_a_note(markup, expected):
    assert markdown(f"<main>{markup}</main>") == expected


@pytest.mark.parametrize("tag", ["aside", "div"])
def test_a_warning_within_a_scored_article_stays(tag):
    part = f"<{tag} class='callout callout-danger'><p>Never alone!</p></{tag}></main>"
    assert (
        "Never alone!" in draft_of(PAGES["scored"].replace("</main>", "").format(n=1, own=prose(1), part=part)).blocks
    )


def test_a_sites_announcement_goes_by_repetition():
    assert "Sale" not in site_text("main", "<div class='alert alert-info'>Sale ends soon</div>")


def test_a_manuals_sidebar_amid_a_section_is_text():
    box = f"<div class=sidebar><h4>Knots</h4><p>{prose(2, 30)}</p></div>"
    page = f"<meta name=generator content='DocBook XSL'><div class=sidebar>{prose(0, 30)}</div><h2>Ropes</h2>"
    assert markdown(f"{page}<p>{prose(1)}</p>{box}") == f"## Ropes\n\n{prose(1)}\n\n**Knots**\n\n{prose(2, 30)}"


def test_a_banner_goes_though_only_some_pages_show_it():
    banner = "<a href=/><img src=top.gif alt=Ropes></a><div>Strong. Light.</div>"
    drafts = [draft_of(f"{banner * (n < 4)}<h2>Rope {n}</h2><p>{prose(n)}") for n in range(10)]
    text = finish(drafts[0], learn(list(map(layout, drafts))))
    assert to_markdown(text.text, text.outline, text.marks, URL) == f"## Rope 0\n\n{prose(0)}"


def test_a_dropped_line_takes_its_logo_along_and_a_dropped_caption_leaves_its_picture():
    figure = "<img src=knot.png alt=Knot><p class=x>Photo: Ann</p>"
    page = f"<div><img src=top.png alt=Top><p class=x>Build 7</div><h2>Rope</h2><p>{prose(1)}</p>{figure}<p>{prose(2)}"
    found = markdown(page, drop=[".x"])
    assert "top.png" in markdown(page) and "top.png" not in found and "knot.png" in found and "Photo" not in found


@pytest.mark.parametrize("seed", range(3))
def test_dropping_one_thing_never_brings_another_back(seed):
    chance = random.Random(seed)
    forms = ["<p class={}>{}.</p>", "<div class={}><a href=/a>{}</a></div>", "<div class={}><h2>{}</h2></div>"]
    forms += ["<nav class={}>{}</nav>", "<div class=b>so <span class={}>{}</span></div>", "<li class={}>{}"]
    for _ in range(40):
        words = (" ".join([f"w{n}"] * chance.choice([1, 4, 50])) for n in range(chance.choice([3, 10, 45])))
        page = "".join(chance.choice(forms).format(chance.choice(["a", "b", "x", "footer"]), each) for each in words)
        before, after = (set(text_of(page, drop=drop).text.replace(".", " ").split()) for drop in ([], [".x"]))
        assert after <= before, page
