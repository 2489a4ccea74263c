"""`crawlround mcp`, through the SDK's own client."""

import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from crawlround.cli.main import main
from crawlround.cli.mcp import server_of
from crawlround.reports import agent_tools
from tests.support.crawls import Crawl
from tests.support.sinks import AT_ONCE, manual
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import prose

PUMP = """<title>Pump</title><main><h1>Pump</h1><h2 id="été">Summer</h2><p>Keep it shaded.</p>
    <h3 id="noon">At noon</h3><p>Let it rest.</p><h2 id="winter">Winter</h2><p>Drain the housing.</p></main>"""


@pytest.fixture(scope="module")
def site(web):
    site = web.site()
    site.serve("/pump", PUMP, headers={"Content-Type": "text/html; charset=utf-8", "Content-Signal": "ai-train=no"})
    site.serve("/long", manual("/long", [0] * 30, words=200))
    site.serve("/other", manual("/other"))
    site.serve("/shy", manual("/shy"), headers={"Content-Signal": "ai-input=no"})
    return site


@pytest.fixture(scope="module")
def crawl(web, site, tmp_path_factory):
    seeds = list(map(site.url, ["/pump", "/long", "/other", "/shy"]))
    return Crawl(tmp_path_factory.mktemp("mcp"), web, seeds, recrawl=AT_ONCE).run(1)


def ask(crawl, tool, **arguments):
    """The answer, or the text of its error."""

    async def call():
        async with Client(server_of(crawl.settings)) as client:
            return await client.call_tool(tool, arguments)

    result = asyncio.run(call())
    return result.content[0].text if result.is_error else result.structured_content


def pages(crawl, tool, key, **arguments):
    answers = [ask(crawl, tool, **arguments)]
    while following := answers[-1][f"next_{key}"]:
        answers.append(ask(crawl, tool, **arguments, **{key: following}))
    assert all("untrusted" in answer["notice"] for answer in answers)
    return answers


def test_answers_come_in_pages_and_without_what_refuses_ai_input(site, crawl, monkeypatch):
    found = [hit["link"] for page in pages(crawl, "search", "offset", query="section", limit=1) for hit in page["hits"]]
    assert sorted(link.partition("#")[0] for link in found) == [site.url("/long"), site.url("/other")]
    parts = [page["text"] for page in pages(crawl, "read", "offset", url=site.url("/long"))]
    assert len(parts) > 2 and all("".join(parts).count(prose(("/long", n, 0), 200)) == 1 for n in range(30))
    monkeypatch.setattr(agent_tools, "_CHANGES", 2)
    changes = [row["url"] for page in pages(crawl, "changes", "page", since="2001-01-01") for row in page["changes"]]
    assert sorted(changes) == list(map(site.url, ["/long", "/other", "/pump"]))
    assert ask(crawl, "changes", since="2090-01-01")["changes"] == []


def test_a_sentence_finds_its_page_though_no_page_has_what_it_quotes(site, crawl):
    assert ask(crawl, "search", query='housing "frost alarm"')["hits"] == []
    hits = ask(crawl, "search", query='It says "frost alarm". How do I drain the housing?')["hits"]
    assert hits[0]["link"] == site.url("/pump#winter")


def test_a_section_has_its_subsections(site, crawl):
    section = ask(crawl, "read", url=site.url("/pump#%C3%A9t%C3%A9"))["text"]
    assert section == "## Summer\n\nKeep it shaded.\n\n### At noon\n\nLet it rest."


def test_refusals_are_explained(site, crawl):
    for tool, arguments, message in [
        ("read", {"url": site.url("/shy#s0")}, "refuses to be given to AI (ai-input=no)"),
        ("read", {"url": site.url("/pump#spring")}, "has no section"),
        ("read", {"url": site.url("/nowhere")}, "not in the corpus"),
        ("read", {"url": "file:///notes.txt"}, "not an http(s) URL"),
        ("search", {"query": "?"}, "0 words"),
        ("search", {"query": "pump", "limit": 1000}, "less than or equal to 20"),
        ("changes", {"since": 99}, "newest commit"),
        ("changes", {"since": "soon"}, "neither a commit"),
        ("changes", {"page": "9:9"}, "expired"),
    ]:
        assert message in ask(crawl, tool, **arguments)


def test_a_running_server_sees_each_new_commit(site, crawl):
    async def session():
        command = ["-m", "crawlround", "mcp", str(crawl.file)]
        async with Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
            assert (await call("search", query="antifreeze"))["hits"] == []
            since = (await call("changes"))["next_since"]
            site.serve("/pump", PUMP.replace("the housing.", "the housing, or add antifreeze."))
            await asyncio.to_thread(crawl.run, 1)
            assert [hit["link"] for hit in (await call("search", query="antifreeze"))["hits"]] == [
                site.url("/pump#winter")
            ]
            assert [row["url"] for row in (await call("changes", since=since))["changes"]] == [site.url("/pump")]

    asyncio.run(session())


def test_a_page_that_begins_to_refuse_is_removed_and_a_redirect_names_its_target(web, new_crawl):
    site = web.site()
    site.serve("/pump", PUMP)
    site.redirect("/old", "/pump")
    crawl = new_crawl([site.url("/old")], recrawl=ALWAYS_DUE).run(1)
    assert f"Read {site.url('/pump')} instead" in ask(crawl, "read", url=site.url("/old"))
    since = crawl.latest.number
    site.serve("/pump", PUMP, headers={"X-Robots-Tag": "noai"})
    assert ask(crawl.run(1), "changes", since=since)["changes"] == [
        {"op": "removed", "url": site.url("/pump"), "title": None, "cause": "opted_out"}
    ]


def test_a_missing_extra_is_named(crawl, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    assert main(["mcp", str(crawl.file)]) == 2 and 'pip install ".[mcp]"' in capsys.readouterr().err
