"""The web that every mode crawls, and a crawl of it that needs all that must be shipped."""

from tests.support.crawls import Crawl
from tests.support.documents import pdf
from tests.support.web import html, prose, response

OWN_MODULES = {
    "house_words.py": 'UNWANTED = "/unwanted"\n',
    "house_rules.py": """
import importlib.util
import sys

import crawlround
from house_words import UNWANTED


def leave_out(url):
    return "not wanted here" if UNWANTED in url else None


def read_ledger(url, body):
    where = {"package": crawlround.__file__, "own": __file__, "airflow": bool(importlib.util.find_spec("airflow"))}
    return {"title": "A ledger", "text": body.decode(), "metadata": where | {"numpy": sys.modules["numpy"].__file__}}
""",
}


class Sample:
    """`mishaps[path]` is called once, while the first request for that path is waiting for its answer."""

    def __init__(self, web):
        self.web, self.mishaps = web, {}
        self.news, self.mirror = news, mirror = web.site("news.cluster.test", tls=True), web.site("mirror.cluster.test")
        story, others = prose("story", 500), ["/old", "/private", "/lost", "/unwanted", "/paper", "/ledger"]
        news.robots("User-agent: *\nDisallow: /private")
        self._eventful("/", ["/story", "/halfway", *others, mirror.url("/copy")])
        self._eventful("/halfway", ["/story", "/deeper"])
        news.page("/story", ["/deeper", "/further"], text=story)
        news.redirect("/old", "/new")
        news.page("/new", ["/further"])
        news.serve("/paper", pdf(prose("paper", 40), title="A paper"))
        news.serve("/ledger", prose("ledger", 40), headers={"Content-Type": "application/x-ledger"})
        mirror.page("/", ["/about", news.url("/story")])
        mirror.page("/about", ["/team"])
        mirror.page("/copy", text=story)

    def crawl(self, folder, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        for name, source in OWN_MODULES.items():
            (folder / name).write_text(source)
        (folder / "own-ca.pem").write_bytes(self.web.ca_file.read_bytes())
        return Crawl(
            folder,
            self.web,
            [self.news.url(), self.mirror.url()],
            schedule=None,
            network={"ca_file": "own-ca.pem"},
            scope={"filters": ["house_rules.leave_out"]},
            parse={"parsers": {"application/x-ledger": "house_rules.read_ledger"}},
            **settings,
        )

    def outcome(self, crawl):
        """Less the ledger's digest, which covers its parser's metadata: paths that differ between machines."""
        outcome = crawl.outcome()
        outcome["urls"][self.news.url("/ledger")].pop()
        return outcome

    def _eventful(self, path, links):
        def answer(request):
            self.mishaps.pop(path, lambda: None)()
            return response(html(prose(path), links))

        self.news.routes[path] = answer
