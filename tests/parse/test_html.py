import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlround.config.model import Content
from crawlround.parse.html.page import read_html
from crawlround.parse.text import kinds
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.boilerplate import layout
from crawlround.parse.text.markdown import to_markdown
from tests.support.pages import SITE, URL, draft_of, fingerprint_of
from tests.support.web import prose

ARTICLE, OTHER = prose("article", 80), prose("other", 300)
MENU = "".join(f'<li><a href="/{n}">Section number {n}</a></li>' for n in range(60))


@pytest.mark.parametrize(
    ("html", "blocks", "block_kinds"),
    [
        ("<h2>A</h2><p>b\n  c&nbsp;d</p>e<div>f</div>g", ["A", "b c d", "e", "f", "g"], "2pppp"),
        ("<p>un<i>break</i>able <b>and</b> <b>apart</b>", ["unbreakable and apart"], "p"),
        ("<div><i>a</i> <i>b</i></div>", ["a b"], "p"),
        ("one<br>two<br> <br>three", ["one\ntwo", "three"], "pp"),
        ("<h1>one<br>two</h1>", ["one two"], "1"),
        ("<pre>\nif a:\n\n    <b>b</b><br>c\n</pre>", ["if a:\n\n    b\nc"], "c"),
        ("<ul><li>a<ol><li><p>b<p>c</ol><li>d</ul>e", ["a", "b", "c", "d", "e"], "umpup"),
        ("<blockquote><p>a<p>b</blockquote>c", ["a", "b", "c"], "qqp"),
        ("<dl><dt>a<dd>b<dt><div>c</div><div>d</div></dl>", ["a", "b", "c", "d"], "dpdd"),
        ("<table><tr><th>a<th>b<tr><td><td><p>c</table><table><tr><td>d<td>e</table>", ["a\tb", "\tc", "d\te"], "trt"),
        ("<table><tr><td>menu<td><h1>a</h1><p>b</table>", ["menu", "a", "b"], "p1p"),
        ("<font><span><p>a</p><p>b</p></span></font><my-card><div>c</div>d</my-card>", ["a", "b", "c", "d"], "pppp"),
        ("<p>a<script>x</script><style>x</style><svg><path/></svg><!-- x --><template>x</template>", ["a"], "p"),
        ("<p>a<span hidden>x</span><span style='display: none'>x</span><iframe><p>x</iframe>", ["a"], "p"),
        ("<h1>a<a href='#a'>¶</a></h1><select><option>x</select>", ["a"], "1"),
        ("<p>a\0b&#0;n\ud800", ["ab\ufffdn?"], "p"),
        ("", [], ""),
    ],
)
def test_blocks(html, blocks, block_kinds):
    parsed = draft_of(html)
    assert (parsed.blocks, kinds.plain(parsed.block_kinds)) == (blocks, block_kinds)


@pytest.mark.parametrize(
    "boilerplate",
    [
        "<nav>{}</nav>",
        "<footer>{}</footer>",
        "<aside>{}</aside>",
        "<header>{}</header>",
        "<noscript>{}</noscript>",
        "<div role='navigation'>{}</div>",
        "<site-menu role='navigation'><ul><li>{}</ul></site-menu>",
        "<div class='x site-footer'>{}</div>",
        "<div id='sidebar'>{}</div>",
        "<div class='cookieBanner'>{}</div>",
        "<div class='ad-slot'>{}</div>",
        "<div hidden>{}</div>",
    ],
)
@pytest.mark.parametrize("article", ["<p>{}</p>", "<main><p>{}</p></main>"])
def test_marked_boilerplate_is_left_out_but_its_links_stay(boilerplate, article):
    parts = "<body>", boilerplate.format("Buy now"), article.format(ARTICLE), boilerplate.format("<a href='/x'>Go</a>")
    parsed = draft_of("".join(parts))
    assert parsed.blocks == [ARTICLE]
    assert f"{SITE}/x" in parsed.links


@pytest.mark.parametrize(
    "page",
    [
        "<footer>{other}</footer><p>{article}</p>",
        "<div class='footer'>{other}</div><p>{article}</p>",
        "<div class='sidebar-left'>{other}</div><article>{article}</article>",
        "<aside><article>{other}</article></aside><div>{article}</div>",
        "<div><a href='/'>{other}</a></div><div role='main'>{article}</div>",
    ],
)
def test_boilerplate_longer_than_the_article_is_left_out(page):
    assert draft_of(page.format(other=OTHER, article=ARTICLE)).blocks == [ARTICLE]


@pytest.mark.parametrize(
    "page",
    [
        "<form>{}</form>",
        "<header>{}</header>",
        "<nav>{}",
        "<div class='sidebar-layout'>{}</div>",
        "<div class='sidebar-left'>{}</div>",
        "<div class='nav-open'><main>{}</main></div>",
        "<div class='sidebar-right'><h1>Headline</h1>{}</div><article>A comment</article>",
        "<div hidden>{}</div>",
        "<main></main>{}",
        "<main><header>{}</header></main>",
        "<main><aside class='footnote' role='note'>{}</aside></main>",
        "<section id='navigation'>{}</section>",
        "<div id='keyboard-navigation'>{}</div>",
        "<div class='menu'>{}</div>",
        "<table><tr><td class='sidebar'>Links<td>{}</table>",
    ],
)
def test_an_article_survives_its_wrapper(page):
    html = f"<p>Welcome</p><nav><ul>{MENU}</ul></nav>" + page.format(f"<p>{ARTICLE}</p>")
    parsed = draft_of(html)
    assert ARTICLE in parsed.blocks
    assert "Section number 1" not in parsed.blocks


def test_unmarked_menus_around_prose_are_left_out():
    line = "<a href=/a>Imprint</a> | <a href=/b>Contact</a> | <a href=/c>Privacy</a>"
    parsed = draft_of(f"<ul>{MENU}</ul><p><b>Note</b></p><p>{ARTICLE}</p><div>{line}</div>")
    assert parsed.blocks == ["Note", ARTICLE]


@pytest.mark.parametrize("page", ["<ul>{menu}</ul><p>An index.", "<p>{other}<h2>Contents</h2><ul>{menu}</ul>"])
def test_lists_of_links_that_are_content_stay(page):
    assert "Section number 1" in draft_of(page.format(menu=MENU, other=OTHER)).blocks


def test_an_index_loses_only_the_links_above_its_headline():
    menu = "<a href=/a>Imprint</a> | <a href=/b>Contact</a> | <a href=/c>Privacy</a>"
    index = f"<title>Contents - Manual</title><div>{menu}</div><h2>Contents</h2><ul>{MENU}</ul>"
    assert draft_of(index).blocks == ["Contents", *(f"Section number {n}" for n in range(60))]
    headed_late = f"<title>Manual</title><ul>{MENU}</ul><h2>Contact</h2><p>By post."
    assert "Section number 1" in draft_of(headed_late).blocks


def test_a_page_of_nothing_but_boilerplate_keeps_it():
    assert draft_of("<nav>Contents</nav>").blocks == ["Contents"]


def test_boilerplate_stays_on_request():
    assert read_html("<nav>a</nav><p>b", URL, Content(), "bot", boilerplate=False).blocks == ["a", "b"]


@pytest.mark.parametrize(
    ("html", "rules", "blocks", "paths"),
    [
        ("<a href=/a>a</a>[<nav><a href=/b>b</a></nav>]c", {"between": ("[", "]")}, ["b"], ["/b"]),
        ("a[b]c[d]e", {"between": ("[", "]")}, ["b", "d"], []),
        ("a|b|c", {"between": ("|", "|")}, ["b"], []),
        ("<table>[<tr><td>a<td>b]</table>", {"between": ("[", "]")}, ["a\tb"], []),
        ("<a href=/a>a</a> ] [ b", {"between": ("[", "]")}, ["a ] [ b"], ["/a"]),
        ("<a href=/a>a</a><aside>b<p class=x>c</aside><p class=x>d", {"keep": [".x", "aside"]}, list("bcd"), ["/a"]),
        ("<p>a<nav>b</nav>", {"keep": [".absent"]}, ["a"], []),
        ("<p>a<a class=x href=/a>b</a><div class=x><p class=x>c</div>", {"drop": [".x"]}, ["a"], ["/a"]),
        ("<div>a<p>b</div>c", {"keep": ["div"], "drop": ["p"]}, ["a"], []),
    ],
)
def test_site_rules(html, rules, blocks, paths):
    parsed = draft_of(f"<title>T</title>{html}", **rules)
    assert (parsed.title, parsed.blocks, parsed.links) == ("T", blocks, [SITE + path for path in paths])


NOTICE = "<h1>Sorry</h1><p>Please enable JavaScript. " + "This site does not work in a browser without it. " * 6


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("<div id=root></div><script src=a.js></script>", "shell"),
        ("<script src=a.js></script>", "shell"),
        ("<noscript>You need to enable JavaScript to run this app.</noscript><div></div><script>a</script>", "shell"),
        ("<div id=x>Loading…</div><script>a</script>", "shell"),
        ("<p>Please enable JavaScript to continue.<script>a</script>", "shell"),
        (f"<nav>{MENU}</nav><div id=app></div><script>a</script>", "shell"),
        (f"<nav>{MENU}</nav><main></main><footer>© The Makers</footer><script>a</script>", "shell"),
        (f"<nav>{MENU}</nav><div id=react-root></div><script>a</script>", "shell"),
        ("<div id=app>Wird geladen…</div><script>a</script>", "shell"),
        ("<div id=app><p>加载中...</div><script>a</script>", "shell"),
        (f"<noscript>{NOTICE}</noscript><div></div><script>a</script>", "shell"),
        (f"<div id=root></div>{NOTICE}<script>a</script>", "shell"),
        (f"{NOTICE}<script>a</script>", "document"),
        ("<main><img src=a.jpg></main><script>a</script>", "document"),
        ("<p>Yes<script>a</script>", "document"),
        ("<img src=a.jpg><script>a</script>", "document"),
        ("<p>Loading…", "document"),
        (f"<div id=root></div><p>{ARTICLE}<script>a</script>", "document"),
        (f"<div id=root></div><noscript>{OTHER}</noscript><script>a</script>", "document"),
    ],
)
def test_shells(body, verdict):
    assert draft_of(f"<title>App</title><body>{body}").verdict == verdict


_TAGS = "p div a b br pre li ol table tr td h1 nav main svg select font frameset template dt script title noscript"
_PIECES = [form.format(tag) for tag in _TAGS.split() for form in ("<{}>", "</{}>", "<{} href=# hidden role=main>")]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*_PIECES, "\n\n", "<i style=font-weight:bold>"]) | st.text(max_size=5), max_size=40))
def test_any_markup_gives_a_sound_draft(pieces):
    parsed = draft_of("".join(pieces))
    text = finish(parsed, frozenset())
    assert len(parsed.blocks) == len(parsed.block_kinds)
    assert all(block.strip() for block in parsed.blocks)
    assert "\0" not in text.text + "".join(parsed.anchors) + (parsed.title or "")
    assert len(text.outline) == (len(text.text.split("\n\n")) if text.text else 0)
    assert bool(to_markdown(text.text, text.outline)) == bool(text.text)
    assert all(-(2**63) <= key < 2**63 for key in [*fingerprint_of(parsed)[:2], *layout(parsed)[0]])
