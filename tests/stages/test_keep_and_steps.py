"""`keep` and `steps` in a crawl."""

import subprocess
import sys

from crawlround.reports.verify import verify
from crawlround.reports.why import why
from tests.support.upkeep import ALWAYS_DUE, files_that_hold
from tests.support.web import html, prose

STEPS = """
def redact(document):
    document.markdown = document.markdown.replace("ann@harbour.test", "{}")
    return None if document.title == "Draft" else document
"""


def run(crawl):
    """In a process of its own, which imports the steps afresh."""
    command = [sys.executable, "-B", "-m", "crawlround", "run", str(crawl.file)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_step_is_mended_edited_and_leaves_what_it_removes_only_in_the_archive(web, new_crawl):
    site = web.site()
    site.serve("/", html(f'{prose(1)} Write to <a href="/draft">ann@harbour.test</a>.'))
    site.serve("/draft", html(f'{prose(2)} <a href="/behind">Unpublished plans</a>', title="Draft"))
    site.page("/behind")
    crawl = new_crawl([site.url()], steps=["own.redact"])
    (crawl.folder / "own.py").write_text("def redact(document):\n    1 / 0\n")
    failed = run(crawl)
    assert failed.returncode == 1 and f"own.redact failed on {site.url()}: ZeroDivisionError" in failed.stderr
    for replacement in ("EMAIL", "the office"):
        (crawl.folder / "own.py").write_text(STEPS.format(replacement))
        assert run(crawl).returncode == 0
        assert crawl.documents.keys() == {site.url(), site.url("/behind")}
        assert crawl.documents[site.url()]["text"].endswith(f"Write to {replacement}.")
    assert sorted(site.asked) == ["/", "/behind", "/draft"] and list(verify(crawl.store)) == []
    for removed in ("ann@harbour", "Unpublished"):
        assert {path.name.partition(".")[2] for path in files_that_hold(crawl, removed)} == {"warc.gz"}
    answer = why(crawl.store, crawl.settings, site.url("/draft"))
    assert answer.cause == "dropped_by_step" and "own.redact" in answer.summary


def test_keep_applies_from_the_archive_and_an_error_notice_removes_nothing(web, new_crawl):
    site, paths = web.site(), [f"/{n}" for n in range(6)]
    site.page("/", paths, text=prose("short", 20))
    site.pages(*paths)
    crawl = new_crawl([site.url()]).run()
    assert crawl.configure(keep={"min_words": 30}).run().urls[site.url()]["cause"] == "too_short"
    assert len(crawl.documents) == len(paths) == len(site.asked) - 1
    for path in paths[:2]:
        site.serve(path, "<title>Database Error</title><h1>Error establishing a database connection</h1>")
    assert len(crawl.configure(recrawl=ALWAYS_DUE).run(1).documents) == len(paths)
