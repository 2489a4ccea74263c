"""What lies behind a press or a scroll. All pages share one browser, which takes seconds to start."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.apps import JSON, as_read, rendered, shell
from tests.support.web import response

# `line(n)` is a sentence that can be found again. `show` draws the main content.
HELPERS = """
const line = n => `This is entry number ${n}, which has enough words in it to be read as a sentence.`;
const lines = (from, to) => Array.from({length: to - from}, (_, n) => `<p>${line(from + n)}</p>`).join('');
const links = from => [from, from + 1].map(n => `<p><a href="/item/${n}">${line(n)}</a></p>`).join('');
const show = html => root.innerHTML = `<main><h1>A page</h1>${html}</main>`;
const add = html => list.insertAdjacentHTML('beforeend', html);
const rows = (top, height, row) => { const first = Math.floor(top / 50);
  return Array.from({length: Math.min(60 - first, Math.ceil(height / 50) + 1)}, (_, n) => row(first + n, n)) };
let n = 0;
"""
MORE = "show(`<div id=list>${lines(0, 2)}</div><button id=b>%s</button>`); n = 2;"
ASKING = (
    MORE % "Load more" + "b.onclick = async () => { const {to} = await (await %s).json(); add(lines(n, to)); n = to };"
)
PANE = 'show(\'<div id=pane style="height:300px;overflow:auto"><div id=list style="position:relative;height:3000px">\')'
# Each page's script, and how many entries it has in all.
WHOLE = {
    "/german": (MORE % "Weitere 2 Artikel laden" + "b.onclick = () => n < 6 && add(lines(n, n += 2))", 6),
    "/japanese": (MORE % "もっと見る" + "b.onclick = () => n < 6 && setTimeout(() => add(lines(n, n += 2)), 700)", 6),
    "/many-requests": (ASKING % "fetch(`/more?from=${n}&last=50&before=${1700000000 + n}`)", 50),
    "/graphql": (ASKING % "fetch(`/more?from=${n}&last=4`, {method: 'POST', body: '{\"query\": \"{ a }\"}'})", 4),
    "/redrawn": (
        "const draw = () => { n += 2; show(`${lines(0, n)}<p>Showing ${n} of 6</p>${n < 6 ? '<a href=#>Show more</a>'"
        " : ''}`); root.querySelector('a')?.addEventListener('click', draw) }; draw()",
        6,
    ),
    "/says-it-folds": (
        MORE % "Load more" + "b.ariaExpanded = false; b.onclick = () => n < 6 && add(lines(n, n += 2))",
        6,
    ),
    "/plain-element": (
        "show(`<div id=list></div><div id=b style=cursor:pointer>Load more</div>`); add(lines(0, n = 2));"
        "b.addEventListener('click', () => n < 6 && add(lines(n, n += 2)))",
        6,
    ),
    "/small-pane": (
        "show('<div id=list style=height:99px;width:300px;overflow:auto>'); add(lines(0, n = 4));"
        "list.onscroll = () => n < 16 && add(lines(n, n += 4))",
        16,
    ),
    "/replaced": (MORE % "Older posts" + "b.onclick = () => n < 6 && (list.innerHTML = lines(n, n += 2))", 6),
    "/tabs": (
        "const draw = (at, open) => { show(`<div role=tablist>${[0, 1, 2].map(n => `<button role=tab aria-selected="
        "${n == at} onclick=root.draw(${n})>Label ${2 * n}</button>`).join('')}</div><div role=tabpanel>"
        "${lines(2 * at, 2 * at + 1)}<h3><button aria-expanded=${!!open} onclick=root.draw(${at},1)>Label ${2 * at + 1}"
        "</button></h3>${open ? lines(2 * at + 1, 2 * at + 2) : ''}</div>`) }; (root.draw = draw)(1)",
        6,
    ),
    "/bare-tabs": (
        "show(`<div>${[0, 1, 2].map(n => `<span role=tab aria-selected=${!n}>Label ${n} </span>`).join('')}</div>"
        "<div id=list>${lines(0, 1)}</div>`); root.querySelectorAll('span').forEach((tab, n, all) => tab.onmousedown ="
        "() => { all.forEach(each => each.ariaSelected = each == tab); list.innerHTML = lines(n, n + 1) })",
        3,
    ),
    "/one-at-a-time": (
        "(root.draw = at => show([0, 1, 2].map(n => `<h2><button aria-expanded=${n == at} onclick=root.draw(${n})>"
        "Label ${n}</button></h2>${n == at ? lines(n, n + 1) : ''}`).join('')))()",
        3,
    ),
    "/fetched-folds": (
        "show([0, 1, 2].map(n => `<h2><button aria-expanded=false aria-controls=p${n}>Label ${n}</button></h2>"
        "<div id=p${n} hidden></div>`).join('') + '<details id=d><summary>Label 3</summary></details>');"
        "root.querySelectorAll('button').forEach((b, n) => b.onclick = async () => { const p = window['p' + n];"
        "p.hidden = false; p.textContent = 'Loading…'; await fetch('/more?from=0&last=' + n); p.innerHTML = line(n) });"
        "d.ontoggle = () => d.insertAdjacentHTML('beforeend', lines(3, 4))",
        4,
    ),
    "/shadow": (
        "show('<x-fold></x-fold>' + lines(1, 2));"
        "const inner = root.querySelector('x-fold').attachShadow({mode: 'open'});"
        "inner.innerHTML = '<h2><button aria-expanded=false>Label 0</button></h2><div></div>';"
        "inner.querySelector('button').onclick = () => inner.lastChild.innerHTML = lines(0, 1)",
        2,
    ),
    "/window": (
        "show('<div id=list style=\"box-sizing:border-box;height:3000px\">'); (onscroll = () => { list.style.paddingTop"
        "= Math.floor(scrollY / 50) * 50 + 'px'; list.innerHTML = rows(scrollY, innerHeight, n =>"
        "`<p style='height:50px;margin:0'>${line(n)}</p>`).join('') })()",
        60,
    ),
    "/recycled": (
        PANE + "; list.innerHTML = '<div style=position:absolute;height:50px><p></p></div>'.repeat(7); (pane.onscroll ="
        "() => rows(pane.scrollTop, 300, n => { const row = list.children[n % 7]; row.style.top = n * 50 + 'px';"
        "row.firstChild.textContent = line(n) }))()",
        60,
    ),
    "/late-rows": (
        PANE + "; const draw = text => list.innerHTML = rows(pane.scrollTop, 300, n => `<p style='position:absolute;"
        "margin:0;top:${n * 50}px'>${text(n)}</p>`).join(''); draw(line); pane.onscroll = () => { draw(() => '…');"
        "clearTimeout(n); n = setTimeout(draw, 150, line) }",
        60,
    ),
    "/named": (
        "show(`<b class=pick>A</b><b class=pick>B</b><div id=list>${lines(0, 1)}</div><div id=rest></div>"
        "<i id=b>Go on</i>`); root.querySelectorAll('b').forEach((b, n) => b.onclick = () => list.innerHTML ="
        "lines(n + 1, n + 2)); n = 3; b.onclick = () => n < 6 && (rest.innerHTML += lines(n, ++n))",
        6,
    ),
}
PAGER = "(root.draw = at => show(links(2 * at) + `<nav class=pagination>%s</nav>`))(0)"
OTHERS = {
    "/next": PAGER
    % "<button ${at == 2 ? 'disabled' : ''} onclick=root.draw(${at + 1}) aria-label='Next page'></button>",
    "/numbers": PAGER % "${[0, 1, 2].map(n => `<button onclick=root.draw(${n})>${n + 1}</button>`).join('')}",
    "/goes": MORE % "Load more" + "b.onclick = () => location = '/page/2'",
    "/routes": MORE % "Show all"
    + "b.onclick = () => { history.pushState(0, '', '/all/'); root.innerHTML = '<h1>Other</h1>' + lines(7, 9) }",
    "/endless": MORE % "Load more" + "b.onclick = () => add(lines(n, ++n))",
    "/fails": ASKING % "fetch('/down')",
    "/breaks": MORE % "Load more" + "b.onclick = () => Array.prototype.filter = null",
    "/unexpanded": WHOLE["/german"][0],
    "/same-rows": PANE + "; (pane.onscroll = () => list.innerHTML = rows(pane.scrollTop, 300, n =>"
    "`<p style='position:absolute;margin:0;top:${n * 50}px'>${line(n >> 1)}</p>`).join(''))()",
}


def more(request):
    query = dict(parse_qsl(urlsplit(request.path).query))
    return response(json.dumps({"to": min(int(query.get("from", 0)) + 2, int(query.get("last", 0)))}), headers=JSON)


@pytest.fixture(scope="module")
def pages(web):
    scripts = {path: script for path, (script, _) in WHOLE.items()} | OTHERS
    rules = {"/named": {"click": [".pick", "#b"]}, "/unexpanded": {"expand": False}}
    shared = [web.site(), web.site()]
    sites = {path: web.site() if path in rules else shared[n % 2] for n, path in enumerate(scripts)}
    for site in sites.values():
        site.fallback = more
        site.serve("/down", "", 500)
    own = {sites[path].host: {"render": rule} for path, rule in rules.items()}
    found = rendered(web, {sites[path].url(path): shell(HELPERS + scripts[path]) for path in scripts}, sites=own)
    return {path: as_read(site.url(path), found[site.url(path)]) for path, site in sites.items()}


def entries(text):
    return [int(number) for number in re.findall(r"entry number (\d+)", text)]


@pytest.mark.parametrize("path", WHOLE)
def test_every_entry_is_read_once_and_in_order(pages, path):
    parsed, text = pages[path]
    assert (entries(text), parsed.reason) == (list(range(WHOLE[path][1])), None)
    assert "Loading" not in text and "Showing 2" not in text


@pytest.mark.parametrize("path", ["/tabs", "/bare-tabs", "/one-at-a-time", "/fetched-folds", "/shadow"])
def test_each_panel_stands_under_its_label(pages, path):
    labels = re.findall(r"Label (\d)\s+This is entry number \1", pages[path][1])
    assert len(labels) == pages[path][1].count("Label") == WHOLE[path][1] - (path == "/shadow")


def test_rows_that_say_the_same_are_all_kept(pages):
    assert entries(pages["/same-rows"][1]) == [n // 2 for n in range(60)]


@pytest.mark.parametrize("path", ["/next", "/numbers"])
def test_a_pager_gives_its_links_and_leaves_the_text_alone(pages, path):
    parsed, text = pages[path]
    assert [urlsplit(link).path for link in parsed.links] == [f"/item/{n}" for n in range(6)]
    assert (entries(text), parsed.reason) == ([0, 1], None)


@pytest.mark.parametrize(("path", "target"), [("/goes", "/page/2"), ("/routes", "/all/")])
def test_a_press_that_leads_to_another_page_gives_a_link(pages, path, target):
    parsed, text = pages[path]
    assert (parsed.verdict, entries(text)) == ("document", [0, 1])
    assert [urlsplit(link).path for link in parsed.links] == [target]


@pytest.mark.parametrize(
    ("path", "count", "reason"), [("/endless", 102, "100 presses"), ("/fails", 2, "request"), ("/breaks", 2, "stopped")]
)
def test_a_page_that_is_cut_short_keeps_what_it_has_and_says_so(pages, path, count, reason):
    parsed, text = pages[path]
    assert entries(text) == list(range(count)) and reason in parsed.reason


def test_expanding_can_be_switched_off(pages):
    assert entries(pages["/unexpanded"][1]) == [0, 1]
