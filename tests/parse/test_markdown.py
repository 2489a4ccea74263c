import re

import pytest
from markdown_it import MarkdownIt

from crawlround.parse.text.markdown import to_markdown
from tests.support.pages import text_of


def markdown_of(html):
    text = text_of(html)
    return to_markdown(text.text, text.outline)


def test_form():
    html = (
        "<h1>A</h1><p>snake_case<ol><li>b<ul><li>c</ul><li>d</ol><pre>e\n\nf</pre><table><tr><td>g<td>h<tr><td>i<td>j"
    )
    assert markdown_of(html) == (
        "# A\n\nsnake_case\n\n1. b\n   - c\n2. d\n\n```\ne\n\nf\n```\n\n| g | h |\n| --- | --- |\n| i | j |"
    )


@pytest.mark.parametrize(
    "html",
    [
        "<h3>a</h3><blockquote><p>b</p></blockquote><p>c</p>",
        "<ul><li>a<ol><li>b<ul><li>c</li></ul></li><li>d</li></ol></li><li>e</li></ul>",
        "<p># a</p><p>1. b</p><p>- c</p><p>&gt; d</p><p>---</p><p>*e* _f_ `g` [h](i) &lt;b&gt; &amp;lt; \\</p>",
        "<pre><code>```\n\n\n  a\n</code></pre><p>b</p>",
        "<table><thead><tr><th>a|b</th><th>c</th></tr></thead><tbody><tr><td></td><td>*</td></tr></tbody></table>",
    ],
)
def test_a_markdown_reader_gets_the_page_back(html):
    rendered = MarkdownIt("commonmark").enable("table").render(markdown_of(html))
    assert re.sub(r"\n(?=<)", "", rendered).strip() == re.sub(r"\n(?=<)", "", html)


def test_no_cell_is_lost_under_a_narrow_first_row():
    assert to_markdown("a\tb\n\nc\td\te", "tr") == "| a | b |  |\n| --- | --- | --- |\n| c | d | e |"
