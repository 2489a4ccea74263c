"""Pages that need JavaScript, and the renderer run on them without a store."""

import json
import tempfile
import time
from pathlib import Path

from crawlround.config.model import Settings
from crawlround.fetch.model import FetchJob
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader
from crawlround.parse.text.assembly import finish
from crawlround.render.model import Page
from crawlround.render.renderer import render

SCRIPT = {"Content-Type": "text/javascript"}
JSON = {"Content-Type": "application/json"}
_APP = """
fetch('/api' + (location.hash.slice(1) || location.pathname)).then(answer => answer.json()).then(({text, links}) => {
  root.innerHTML = `<main><p>${text}</p></main><nav>${links.map(link => `<a href="${link}">more</a>`).join('')}</nav>`;
}, () => root.innerHTML = '<main><p>Sorry, something went wrong.</p></main>');
"""


def shell(script="", markup=""):
    """In `script`, `say(text)` adds a paragraph."""
    say = "const say = text => root.append(Object.assign(document.createElement('p'), {textContent: text}));"
    return f'<!DOCTYPE html><title>An app</title><body><div id="root"></div>{markup}<script>{say}{script}</script>'


def app(site, routes, headers=None):
    """Each path is a shell, whose text and links come from /api."""
    site.serve("/app.js", _APP, headers=SCRIPT)
    for path, links in routes.items():
        site.serve(path, shell(markup='<script src="/app.js"></script>'), headers=headers)
        content(site, path, site.text(path), links)


def content(site, path, text, links=()):
    site.serve(f"/api{path}", json.dumps({"text": text, "links": list(links)}), headers=JSON)


def as_read(url, html):
    """What `parse` makes of rendered HTML, and its text."""
    parsed = Reader(Settings(seeds=[url])).read(Capture(url, [], b"").as_rendered(html.encode()))
    return parsed, finish(parsed, frozenset()).text


def rendered(web, pages, job=None, **settings):
    """From a mapping of URLs to HTML, one of URLs to rendered HTML or refusals."""
    usual = {"seeds": list(pages), "agent": "testbot/1.0", "politeness": {"delay": 0}, "network": web.network}
    usual["render"] = {"timeout": 120}
    headers, batches = [("content-type", "text/html; charset=utf-8")], []
    waiting = [
        Page(url, position, lambda url=url, html=html: Capture(url, headers, html.encode()))
        for position, (url, html) in enumerate(pages.items())
    ]
    with tempfile.TemporaryDirectory() as spool:
        given = Settings.model_validate(usual | settings)
        render(waiting, FetchJob(given, "test", Path(spool), time.time() + 900, print, **job or {}), batches.append)
    results = {page.url: result for batch in batches for page, result in batch.pages}
    return {url: result.decode() if isinstance(result, bytes) else result for url, result in results.items()}
