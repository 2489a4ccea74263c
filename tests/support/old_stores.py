"""`python -m tests.support.old_stores` writes the fixture of today's store format. Never remake a released one."""

import errno
import json
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from crawlround.housekeeping import compaction
from crawlround.store.checked_parquet import described
from crawlround.store.checksums import Listed, checksums_of
from crawlround.store.commits import FORMAT, SPARE, commit_path
from crawlround.store.parquet import read_rows, write_rows
from crawlround.store.schemas import HISTORY
from crawlround.upkeep.purge import purge
from tests.support.crawls import Crawl
from tests.support.upkeep import ALWAYS_DUE, exported
from tests.support.web import Web, html, prose, response

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORTS = ("urls", "documents", "links", "terms", "changes")

_PORT = 18_080  # it is part of the stored URLs
_MADE_AT = 1_735_689_600  # 2025-01-01, which is past on any machine
_STATED_ROOT = "/srv/crawls/example"


def _on_a_free_address(web, name):
    """The port is fixed, and other tests and processes have it on some addresses."""
    while True:
        try:
            return web.site(name, port=_PORT)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise


def serve(web):
    """The sites that the fixtures were crawled from."""
    kept, purged = _on_a_free_address(web, "kept.test"), _on_a_free_address(web, "purged.test")
    links = ["/steady", "/copy", "/moved", "/gone", "/private", "http://elsewhere.test/"]
    steady = response(html(prose("steady", 60)), headers={"ETag": '"1"'})
    kept.robots(f"User-agent: *\nDisallow: /private\nSitemap: {kept.url('/sitemap.xml')}\n")
    kept.serve("/sitemap.xml", f"<urlset><url><loc>{kept.url('/listed')}</loc></url></urlset>")
    kept.page("/", links, "Home", prose("home", 30))
    kept.routes["/steady"] = lambda request: response(status=304) if "if-none-match" in request.headers else steady
    kept.page("/copy", text=prose("steady", 60))
    kept.page("/listed", text=prose("listed", 30))
    kept.redirect("/moved", "/steady")
    purged.page("/", text=prose("purged", 30))
    return kept, purged


def make(target):
    """Rounds, a compaction, a replay and a purge, and a URL that still waits."""
    now, shift = time.time, time.time() - _MADE_AT
    with (
        tempfile.TemporaryDirectory() as folder,
        Web() as web,
        patch("time.time", lambda: now() - shift),
        patch.multiple(compaction, DUE_AT=3, _WORTH_AT=2),
    ):
        kept, purged = serve(web)
        crawl = Crawl(Path(folder), web, [kept.url(), purged.url()], recrawl=ALWAYS_DUE).run(2)
        kept.page("/listed", ["/waiting"], text=prose("listed again", 30))
        crawl.run(1).replay(3)
        purge(crawl.settings, purged.host)
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        for table in EXPORTS:
            (target / f"{table}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in exported(crawl.store, table)))
        _forget_this_machine(crawl.store)
        shutil.copytree(crawl.store.files.local, target / "store")


def _forget_this_machine(store):
    files, commit = store.files, store.latest()
    commit.figures = json.loads(json.dumps(commit.figures).replace(files.root, _STATED_ROOT))
    history = commit.tables["history"]
    for path in history:
        rows = [r | {"figures": r["figures"].replace(files.root, _STATED_ROOT)} for r in read_rows(files, [path])]
        history[path] = write_rows(files, path, HISTORY, rows)[path]
    commit.checksums |= checksums_of(files, list(history))
    commit.footers |= {
        path: described(files, Listed("", path, size, None), ()).footer for path, size in history.items()
    }
    files.remove(commit_path(commit.number))
    files.remove(SPARE)
    store.publish(commit)
    files.write("views.sql", files.read("views.sql").replace(files.root.encode(), _STATED_ROOT.encode()))
    files.remove("claims")


if __name__ == "__main__":
    make(FIXTURES / f"format{FORMAT}")
