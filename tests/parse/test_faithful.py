"""The text says what the page says, and the Markdown shows it."""

import random
import re

import pytest

from crawlround.config.model import Content
from crawlround.parse.html.page import read_html
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.markdown import to_markdown
from tests.support.pages import SITE, URL, text_of
from tests.support.web import prose

KATEX = (
    '<span class="katex"><span class="katex-mathml"><math><semantics><mi>v</mi>'
    '<annotation encoding="application/x-tex">v^2</annotation></semantics></math></span>'
    '<span class="katex-html" aria-hidden="true">v2</span></span>'
)
TABS = (
    '<div role="tablist"><button role="tab" aria-controls="a">Sail</button><button role="tab" aria-controls="b">Oar'
    '</button></div><div role="tabpanel" id="a">Hoist it.</div><div role="tabpanel" id="b" hidden>Pull it.</div>'
)
CASES = {
    "exponent": ("<p>10<sup>6</sup> m<sup>-2</sup> of H<sub>2</sub>O, 1<sup>st</sup>", "10^6 m^-2 of H2O, 1st"),
    "footnote": ("<p>In 1998<sup><a href=#n>3</a></sup>.", f"In 1998\\[[3]({URL}#n)]."),
    "footnote that is only a link": ("<p>In 1990<a href=#n role=doc-noteref>1</a>.", f"In 1990[\\[1\\]]({URL}#n)."),
    "raised footnote in a link": ("<p>In 1990<a href=#n><sup>1</sup></a>.", f"In 1990[\\[1\\]]({URL}#n)."),
    "marked footnote in a sup": ("<p>So<sup><a href=#n role=doc-noteref>3</a></sup>.", f"So\\[[3]({URL}#n)]."),
    "exponent in a link": ("<p><a href=/x>10<sup>6</sup> litres</a>", "[10^6 litres]"),
    "exponent and a correction in code": ("<pre>2<sup>31</sup>-1 <del>50</del> 40</pre>", "2^31-1 ~~50~~ 40"),
    "cents": ("<p>$19<span class=price-cents>99</span> or $5.<span class=cents>50</span>", "$19.99 or $5.50"),
    "cells by role": ("<div role=row><span role=cell>10</span><span role=cell>20</span></div>", "10 20"),
    "phrases shown as blocks": (
        "<p><span style=display:block>one</span><span style=display:block>two</span>",
        "one two",
    ),
    "lines shown as blocks": ("<pre><i style=display:block>a = 1</i><i style=display:block>b</i></pre>", "a = 1\nb"),
    "mathjax 3": ("<p>So <mjx-container class=MathJax><math><mi>x</mi></math></mjx-container> is", "So $x$ is"),
    "cross": ('<table><tr><th>A<th>B<tr><td>Wifi<td><svg class="lucide lucide-x"></svg></table>', "| Wifi | ✗ |"),
    "section named like boilerplate": (
        "<div class=section id=pagination><h2>Pages</h2><p>By cursor</div>",
        "By cursor",
    ),
    "attribution": ("<blockquote><p>Be brief.</p><footer>Ann Lee</footer></blockquote>", "> Ann Lee"),
    "tabs without roles": (
        "<ul class='nav nav-tabs'><li><a data-toggle=tab href=#a>Sail</a><li><a data-toggle=tab href=#b>Oar</a></ul>"
        "<div class=tab-pane id=a>Hoist it.</div><div class=tab-pane id=b>Pull it.</div>",
        "**Sail**\n\nHoist it.\n\n**Oar**\n\nPull it.",
    ),
    "katex": (f"<p>So {KATEX} grows.", "So $v^2$ grows."),
    "mathml": ("<p>Take <math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>.", r"Take $\frac{a}{2}$."),
    "struck": ("<p>Now <del>9</del> 7", "Now ~~9~~ 7"),
    "ticks": (
        "<ul><li><input type=checkbox checked> Oars<li><input type=checkbox> Sail</ul>",
        "- [x] Oars\n- [ ] Sail",
    ),
    "icon": ('<table><tr><th>A<th>B<tr><td>Wifi<td><i class="fa fa-check"></i></table>', "| Wifi | ✓ |"),
    "line numbers": (
        "<pre class=language-sh><span class=lineno>1</span>ls\n<span class=lineno>2</span>cd",
        "sh\nls\ncd\n",
    ),
    "titled code with line numbers": (
        "<table class=highlighttable><tr><th colspan=2>a.sh<tr><td class=linenos>1 2<td><pre>ls\ncd</table>",
        "a.sh\n\n```\nls\ncd\n```",
    ),
    "a table named like line numbers": ("<table class=lineno><tr><th>A<th>B<tr><td>x<td>y</table>", "| x | y |"),
    "Doxygen's code": (
        "<div class=fragment><div class=line><span class=lineno> 1</span>if (a)</div>\n<div class=line>  b();</div>\n"
        "<div class=ttc><div class=ttname>b</div></div></div><div class=fragment><p>A slide's point</div>",
        "```\nif (a)\n  b();\n```\n\nA slide's point",
    ),
    "MediaWiki's lines above an article": (
        "<p>Oars.</p><div id=siteSub class=noprint>From Wiki</div><a class=mw-jump-link href=#n>Jump</a><p>Sails.",
        "Oars.\n\nSails.",
    ),
    "Doxygen's permalink": ("<h2><span class=permalink><a href=#f>◆&nbsp;</a></span>free()</h2><p>Frees", "## free()"),
    "copy button": ("<pre><button>Copy</button><div>ls</div><div>cd</div></pre>", "```\nls\ncd\n```"),
    "edit link": ("<h2>Knots<span class=mw-editsection>[<a href=/e>edit</a>]</span></h2><p>Tie", "## Knots\n\nTie"),
    "spans": ("<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2</table>", "| x | 1 |\n| x | 2 |"),
    "list in a cell": ("<table><tr><th>A<th>B<tr><td>x<td><ul><li>1<li>2</ul></table>", "| x | 1; 2 |"),
    "list numbers": ("<ol start=4><li>Row<li value=9>Rest</ol>", "4. Row\n9. Rest"),
    "tabs": (TABS, "**Sail**\n\nHoist it.\n\n**Oar**\n\nPull it."),
    "closed details": ("<details><summary>Dogs?</summary><p>On a lead.</details>", "Dogs?\n\nOn a lead."),
    "accordion": ("<button aria-expanded=false>Dogs?</button><div hidden>On a lead.</div>", "Dogs?\n\nOn a lead."),
    "warning": ("<aside class=warning><p>Mind the boom.</aside>", "Mind the boom."),
    "class that only holds a word": ("<h2 class=anchorWithStickyNavbar>Keels</h2><p>Deep", "## Keels"),
    "inline": ("<p><a href=../x>A</a> <code>b_c</code> <b>d</b> <em>e</em>", f"[A]({SITE}/x) `b_c` **d** *e*"),
    "picture": ("<p>See<figure><img src=/k.png alt='A keel'></figure><p>it", f"![A keel]({SITE}/k.png)"),
}


@pytest.mark.parametrize("case", CASES)
def test_markdown(case):
    markup, expected = CASES[case]
    text = text_of(f"<nav><a href=/>Home</a></nav><main><h1>Boats</h1><p>{prose(1, 40)}</p>{markup}</main>")
    assert expected in to_markdown(text.text, text.outline, text.marks, URL)


def test_a_picture_without_an_address_does_not_get_the_pages():
    text = text_of(f"<main><p>{prose(1)}</p><img src='data:,' alt=Boat></main>")
    assert URL not in to_markdown(text.text, text.outline, text.marks, URL)


def test_streamed_content_takes_its_placeholders_place():
    early = '<main><h1>Times</h1><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>The end.</main>'
    assert text_of(f'{early}<div hidden id="S:0"><p>At noon.</div>').text == "Times\n\nAt noon.\n\nThe end."


def test_a_headline_above_the_main_part_stays():
    page = f"<nav>Menu</nav><header><h1>Dues</h1><p>They rise.</header><main><p>{prose(1)}</main>"
    assert text_of(page).text.startswith("Dues\n\nThey rise.")


NAMES = ["", "card", "sidebar", "ad-slot", "related", "comments", "promo-box", "css-1x2ad", "footer", "share-buttons"]
AROUND_BLOCKS = ["<div{}>|</div>", "<section{}>|</section>", "<aside{}>|</aside>", "<blockquote{}>|</blockquote>"]
AROUND_BLOCKS += ["<details{}>|</details>", "<form{}>|</form>", "<ul{}><li>|</li></ul>", "<div hidden{}>|</div>"]
AROUND_BLOCKS += ["<table{}><tr><td>|</td><td>|</td></tr></table>", "<dl{}><dt>|</dt><dd>|</dd></dl>"]
AROUND_WORDS = ["<p{}>|</p>", "<h2{}>|</h2>", "<pre{}>|</pre>", "<div{}>|<br>|</div>", "<p{}><a href=/a>|</a></p>"]
AROUND_WORDS += ["<p{}>| <b>|</b> <code>|</code></p>", "<p{}>|<sup>|</sup></p>", "<p{}><del>|</del> <i>|</i></p>"]


def random_content(chance, words, depth):
    is_leaf = not depth or chance.random() < 0.3
    form = chance.choice(AROUND_WORDS if is_leaf else AROUND_BLOCKS).format(f' class="{chance.choice(NAMES)}"')

    def inside(_):
        if is_leaf:
            words.extend(fresh := [f"w{len(words) + number}x" for number in range(chance.choice([1, 3, 30]))])
            return " ".join(fresh)
        return "".join(random_content(chance, words, depth - 1) for _ in range(chance.randint(1, 3)))

    return re.sub(r"\|", inside, form)


@pytest.mark.parametrize("seed", range(4))
def test_under_recall_no_word_of_the_main_part_is_lost_or_joined_to_another(seed):
    chance = random.Random(seed)
    for _ in range(100):
        words = []
        content = "".join(random_content(chance, words, 3) for _ in range(chance.randint(1, 8)))
        page = f"<nav><a href=/>Home</a></nav><main><h1>Boats</h1>{content}</main><footer>Imprint</footer>"
        text = finish(read_html(page, URL, Content(), "bot", favour="recall"), frozenset()).text
        assert re.findall(r"\w+", text) == ["Boats", *words], page
