"""What the browser makes of a page. All pages share one browser, which takes seconds to start."""

import pytest

from crawlround.causes import Cause
from tests.support.apps import JSON, SCRIPT, rendered, shell
from tests.support.web import response

TALL = "root.innerHTML = '<p style=\"height: 3000px\">The top.</p>';"
SHOWN = {
    "/timer": "say('At once.'); setTimeout(() => setTimeout(() => say('FOUND'), 300), 300)",
    "/interval": "let n = 0; setInterval(() => ++n == 5 && say('FOUND'), 100)",
    "/chain": "say('At once.'); (async () => { await fetch('/a'); await fetch('/b');"
    "say(await (await fetch('/word')).text()) })()",
    "/xhr": "const r = new XMLHttpRequest; r.onload = () => say(r.responseText); r.open('GET', '/word'); r.send()",
    "/module": "import('/moved.js').then(module => say(module.word))",
    "/post": "fetch('/echo', {method: 'POST', body: 'FOUND'}).then(r => r.text()).then(say)",
    "/worker": "new Worker('/worker.js').onmessage = event => say(event.data)",
    "/polls": "say('FOUND'); setInterval(() => fetch('/a?t=' + Date.now()), 20)",
    "/restless": "say('FOUND'); say(''); setInterval(() => root.lastChild.textContent = Math.random(), 5)",
    "/asks": "alert('Hello'); confirm('Sure?'); window.open('/popup'); say('FOUND')",
    "/reloads": "sessionStorage.again ? say('FOUND') : (sessionStorage.again = 1, location.reload())",
    "/lazy": TALL + "say(''); const spot = root.lastChild; spot.style.height = '10px'; say('The end.');"
    "root.lastChild.style.marginTop = '3000px';"
    "new IntersectionObserver(([seen]) => seen.isIntersecting &&"
    "fetch('/word').then(r => r.text()).then(say)).observe(spot)",
    "/pane": TALL
    + "root.style = 'height: 100vh; overflow: auto'; root.onscroll = () => { root.onscroll = null; say('FOUND') }",
}
OTHERS = {
    "/shadow": "root.innerHTML = '<x-card>slotted</x-card>'; root.firstChild.attachShadow({mode: 'open'}).innerHTML ="
    "'<style>p {}</style><p>Before <slot></slot> after, with <a href=/inner>a link</a>.</p>'",
    "/endless": TALL + "onscroll = () => { if (scrollY + innerHeight > document.body.scrollHeight - 50)"
    "{ say('more'); root.lastChild.style.height = '600px' } }",
    "/old/address": "history.replaceState(null, '', '/new/');root.innerHTML = '<p>Some text.</p><a href=next>Next</a>'",
    "/leaves": "location.replace('/elsewhere?a=1&b=2')",
    "/throws": "undefined.word",
    "/outage": "fetch('/down').then(r => r.json()).catch(() => say('Sorry, something went wrong.'))",
    "/no-such-data": "fetch('/missing').then(r => say('It says ' + r.status))",
}


@pytest.fixture(scope="module")
def results(web):
    sites = [web.site() for _ in range(4)]
    for site in sites:
        site.serve("/word", "FOUND", headers=JSON)
        site.serve("/down", "", 500)
        site.redirect("/moved.js", "/v2/module.js")
        site.serve("/v2/module.js", "export {word} from './word.js'", headers=SCRIPT)
        site.serve("/v2/word.js", "export const word = 'FOUND'", headers=SCRIPT)
        site.serve("/worker.js", "fetch('/word').then(r => r.text()).then(postMessage)", headers=SCRIPT)
        site.routes["/echo"] = lambda request: response(request.body)
    scripts = SHOWN | OTHERS
    urls = {path: sites[number % len(sites)].url(path) for number, path in enumerate(scripts)}
    found = rendered(web, {urls[path]: shell(script) for path, script in scripts.items()})
    assert not {"/popup", "/elsewhere?a=1&b=2", *scripts} & {path for site in sites for path in site.asked}
    return {path: found[url] for path, url in urls.items()}


@pytest.mark.parametrize("path", SHOWN)
def test_content_is_waited_for(results, path):
    assert "<p>FOUND</p>" in results[path]


def test_a_shadow_root_is_written_out_as_it_is_shown(results):
    assert '<p>Before <slot>slotted</slot> after, with <a href="/inner">a link</a>.</p>' in results["/shadow"]


def test_an_endless_page_is_scrolled_a_bounded_way(results):
    assert 5 <= results["/endless"].count(">more<") <= 20 and "cut short: it still grew" in results["/endless"]


def test_links_are_relative_to_the_address_that_the_script_set(results):
    assert '/new/">' in results["/old/address"].partition("<base href=")[2].partition("<title>")[0]


def test_a_script_that_leaves_is_a_redirect(results):
    assert 'http-equiv="refresh"' in results["/leaves"] and "/elsewhere?a=1&amp;b=2" in results["/leaves"]


def test_a_page_that_stays_empty_fails(results):
    assert (results["/throws"].result, results["/throws"].reason.cause) == ("failed", Cause.RENDER_FAILED)


def test_the_notice_of_an_outage_is_not_taken_for_the_page(results):
    assert results["/outage"].result == "retry" and "/down failed: HTTP 500" in results["/outage"].reason.message
    assert "It says 404" in results["/no-such-data"]
